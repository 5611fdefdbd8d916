"""The files that `school init` writes."""

import json
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from school_actions.adopt.toolkit import Toolkit
from school_actions.core import workflows
from school_actions.core.config.root import PATH, Config
from school_actions.core.errors import InputError
from school_actions.core.text import lenient, one_line
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.project.discovery import discover
from school_actions.repo.source import Source
from school_actions.repo.trees import Trees
from school_actions.sandbox.unconfined import Unconfined
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import Project, SetupFailed

WAKE = "school-review-wake"
CALLERS = (
    "school.yml",
    "school-gate.yml",
    "school-gate-wake.yml",
    "school-cycle.yml",
    "school-timer.yml",
    f"{WAKE}.yml",
)
WriteResult = Literal["written", "unchanged", "kept", "updated"]


@dataclass(frozen=True)
class Detected:
    projects: list[Project]
    problem: str = ""

    @property
    def words(self) -> str:
        found = [f"{p.language}{' in ' + p.path if p.path else ''}, tested by `{p.test}`" for p in self.projects]
        return f"Found {'; '.join(found)}." if found else f"No test command was found. {self.problem}"


def detect(user: Git) -> Detected:
    """Find the projects in the working tree, which may have no commit yet. It reads files and runs nothing."""
    with places.scratch() as scratch:
        trees = Trees(user, scratch / "git")
        empty = trees.git.text("mktree")
        tree = trees.working_tree() if user.find_commit("HEAD") else trees.capture(user.folder, empty)
        try:
            return Detected(
                discover(RunContext(trees, tree, tree, Config(), Unconfined(""), scratch, {}), Source(trees, tree))
            )
        except SetupFailed as error:
            return Detected([], f"{error.reason.message} {error.reason.remedy}")


def toolkit_in(root: Path) -> Toolkit | None:
    """Return what the repository's workflows call already."""
    for path in _own_workflows(root):
        if found := Toolkit.called_by(path.read_bytes().decode(errors="replace")):
            return found
    return None


def repoint(root: Path, toolkit: Toolkit) -> list[str]:
    """Make the workflows that are there call `toolkit`, changing nothing else in them. Returns those that changed."""
    texts = {path: os.fsdecode(path.read_bytes()) for path in _own_workflows(root)}
    earlier = {Toolkit.released(), *filter(None, map(Toolkit.called_by, texts.values()))}
    changed = []
    for path, before in texts.items():
        after = before
        for old in earlier:
            after = toolkit.replacing(old, after)
        if after != before:
            path.write_bytes(os.fsencode(after))
            changed.append(path.relative_to(root).as_posix())
    return changed


def _own_workflows(root: Path) -> list[Path]:
    folder = root.resolve() / ".github/workflows"
    found = [*folder.glob("school.yml"), *sorted(folder.glob("school-*.yml"))]
    return [root / path.relative_to(root.resolve()) for path in found if path.is_file() and path.resolve() == path]


def ci_patterns(paths: Iterable[str], read: Callable[[str], str]) -> list[str]:
    """The repository's own workflows that may run on a pull request, as `workflow_run` must name them."""
    names = workflows.ci_workflows(paths, read, ("pull_request", "push"))
    return [re.sub(r"([*?+\[\]!\\])", r"\\\1", name) for name in names]


def contents(root: Path, detected: Detected, toolkit: Toolkit) -> dict[str, str]:
    def shipped(name: str) -> str:
        return toolkit.replacing(Toolkit.released(), places.shipped(f"config/{name}").read_text(encoding="utf-8"))

    only = detected.projects[0] if len(detected.projects) == 1 else None
    hint = f"{detected.words} To choose otherwise:" if detected.projects else "No test command was found. Name it here:"
    config = shipped("starter/school.yml") % {
        "detected": one_line(hint, 300),
        "test": json.dumps(only.test if only else "make test"),
    }
    files = {f".github/workflows/{name}": shipped(f"workflows/{name}") for name in CALLERS}
    own = [path.relative_to(root).as_posix() for path in root.glob(f"{workflows.FOLDER}*") if path.is_file()]
    heard = ci_patterns(own, lambda path: lenient((root / path).read_bytes()))
    caller, listed = f"{workflows.FOLDER}school.yml", [WAKE, *(json.dumps(name, ensure_ascii=False) for name in heard)]
    files[caller] = files[caller].replace(f"[{WAKE}]", f"[{', '.join(listed)}]")
    act = {".actrc": shipped("starter/actrc"), ".github/school-event.json": shipped("starter/event.json")}
    return {**files, PATH: config, **act}


def write(root: Path, files: dict[str, str], force: bool) -> dict[str, WriteResult]:
    """Write the files, never through a link. One that differs is kept unless `force` is set."""
    results: dict[str, WriteResult] = {}
    if (root / PATH).with_suffix(".yaml").exists() and not (root / PATH).exists():  # ours would silently shadow it
        raise InputError(f"The config must be named {PATH}. Rename .github/school.yaml, and run this again.")
    for name in files:
        if not (root / name).parent.resolve().is_relative_to(root.resolve()):
            raise InputError(f"The folder of {name} is a link out of the repository. Make it a real folder.")
    for name, text in files.items():
        path = root / name
        if path.is_file() and path.read_bytes().replace(b"\r\n", b"\n") == text.encode():
            results[name] = "unchanged"
        elif (path.exists() or path.is_symlink()) and not force:
            results[name] = "kept"
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            path.write_text(text, encoding="utf-8")
            results[name] = "written"
    return results
