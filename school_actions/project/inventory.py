"""Keeping the list of a base's tests, so that the next attempt on that base need not run it to learn them."""

import json
from dataclasses import asdict
from pathlib import Path

from school_actions import __version__
from school_actions.host import places
from school_actions.languages.running.base import Result, TestRun
from school_actions.workspace.layers import digest
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_KEPT = 50  # lists, the newest


def file_for(workspace: Workspace, project: Project) -> Path:
    """Name the list by all that decides it. The read-only mounts are the toolchain and each filling of the cache."""
    ctx, arounds = workspace.ctx, [workspace.shell, *(around for _, around in workspace.activated)]
    mounts = [mount.source for around in arounds for mount in around.mounts if not mount.writable]
    key = digest(__version__, ctx.trees.user_git_dir, workspace.copy.tree, asdict(project), ctx.sandbox.name, mounts)
    return places.cache(ctx.environ) / "inventories" / f"{key}.json"


def recall(file: Path) -> TestRun | None:
    """Return the tests as listed and not run: how they fared may no longer be true."""
    try:
        listed = json.loads(file.read_bytes())
        return TestRun({str(test): Result("skipped", path) for test, path in listed.items()}, recalled=True)
    except (OSError, ValueError, AttributeError):
        return None


def keep(file: Path, run: TestRun) -> None:
    """Keep a list only if it is whole: what kept a file from loading may pass."""
    if run.problem or run.tampered or run.complaint or any(one.whole and one.bad for one in run.results.values()):
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    with places.locked(file.parent / "lock"):
        for old in sorted(file.parent.glob("*.json"), key=lambda each: each.stat().st_mtime)[:-_KEPT]:
            old.unlink()
        file.write_text(json.dumps({test: one.path for test, one in run.results.items() if not one.whole}))
