"""What the runners of Node, Go and Rust share: a folder of tools, a folder for results, and edits to the copy."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from school_actions.core import limits
from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.project.environment import Project, Workspace
from school_actions.project.runners.base import Ending, Plan, cut_short
from school_actions.project.runners.journal import JOURNAL_BYTES
from school_actions.project.runners.watch import Watch
from school_actions.sandbox.base import Mount

_SOURCE_BYTES = 8 * limits.MIB
# Takes itself off PATH, and leaves all but `test` to the real program.
_STAND_IN = """#!/bin/sh
kit=${0%/*}
PATH=$(IFS=:; for part in $PATH; do [ "$part" = "$kit" ] || printf %s: "$part"; done)
export PATH="${PATH%:}"
[ "$1" = test ] || exec "${0##*/}" "$@"
shift
"""


@dataclass
class Kit:
    workspace: Workspace
    project: Project
    plan: Plan
    tools: Path
    out: Path
    _watch: Watch | None = None  # of the latest command
    _spent: float = 0

    @property
    def tools_inside(self) -> str:
        return self.workspace.site.sandbox.place(self.tools, "/opt/kit")

    @property
    def out_inside(self) -> str:
        return self.workspace.site.sandbox.place(self.out, "/opt/out")

    def run(self, script: str) -> Finished:
        """All the runs of a kit share the project's time limit."""
        self._watch = Watch(self.out, self.plan)
        finished = self.workspace.run(
            ["sh", "-c", script],
            seconds=max(1, self.project.seconds - self._spent),
            project=self.project,
            mounts=[Mount(self.tools, self.tools_inside), Mount(self.out, self.out_inside, writable=True)],
            stop=self._watch,
        )
        self._spent += finished.seconds
        return finished

    def intercept(self, program: str, shell: str) -> tuple[Finished, bytes | None]:
        """Run the test command with `shell` in place of each `PROGRAM test`. Also returns what that printed."""
        log = self.out / "log"
        self.out.chmod(0o700)
        places.remove(log)
        log.unlink(missing_ok=True)
        # It succeeds whatever happens, so that `a && b` goes on to b.
        (self.tools / program).write_text(f"{_STAND_IN}{{\n{shell}\n}} >> '{self.out_inside}/log' 2>&1\nexit 0\n")
        (self.tools / program).chmod(0o755)
        finished = self.run(f"export PATH='{self.tools_inside}':\"$PATH\"\n{self.project.test}")
        return finished, places.read_untrusted(log, JOURNAL_BYTES)

    def cut_short(self, finished: Finished) -> tuple[Ending, str] | None:
        if self._watch and self._watch.stalled:
            return "stalled", f"the tests hung: nothing happened for {self.plan.patience:.0f} s"
        if self._watch and self._watch.flooded:
            return "flood", "the tests printed output without end"
        return cut_short(finished)


@contextlib.contextmanager
def open_kit(workspace: Workspace, project: Project, plan: Plan) -> Iterator[Kit]:
    with places.scratch(workspace.site.scratch) as folder:
        for name in ("kit", "out"):
            (folder / name).mkdir()
        yield Kit(workspace, project, plan, folder / "kit", folder / "out")


def _within(workspace: Workspace, path: str) -> Path | None:
    """The file on the host, unless a link or `..` would lead out of the copy."""
    file = workspace.folder.resolve() / path
    return file if os.path.realpath(file) == str(file) and file.is_relative_to(workspace.folder.resolve()) else None


def read(workspace: Workspace, path: str, limit: int = _SOURCE_BYTES) -> bytes | None:
    file = _within(workspace, path)
    data = places.read_untrusted(file, limit) if file else None
    return data if data is not None and len(data) <= limit else None


def write(workspace: Workspace, path: str, data: bytes | None) -> None:
    """Replace a file of the copy, or with None remove it."""
    if file := _within(workspace, path):
        with contextlib.suppress(OSError):  # the run then shows the lack
            mode = file.stat().st_mode & 0o777 if file.exists() else 0o644
            file.unlink(missing_ok=True)
            if data is not None:
                file.write_bytes(data)
                file.chmod(mode)


def tracked(workspace: Workspace, project: Project) -> list[str]:
    """The project's files in this copy's tree, from the repository's root."""
    prefix = f"{project.path}/" if project.path else ""
    return [path for path in workspace.site.trees.entries(workspace.copy.tree) if path.startswith(prefix)]


def event(line: bytes | str) -> dict[str, Any]:
    """A line of JSON from a log that also holds plain text."""
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
