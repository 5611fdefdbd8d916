"""The repository that the crew makes its worktrees from, and taking the work back out."""

import contextlib
import fcntl
import itertools
import os
from collections.abc import Iterator
from pathlib import Path

from school_actions.crew import copy
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.repo.history import check_out_repository
from school_actions.repo.trees import Trees
from school_actions.workspace.context import RunContext


@contextlib.contextmanager
def slot(ctx: RunContext) -> Iterator[Path]:
    """The first folder that no other run uses. Orca remembers every repository it has seen, so paths are reused."""
    root = places.cache(ctx.environ) / "crew"
    root.mkdir(exist_ok=True, mode=0o700)
    for number in itertools.count(1):
        with (root / f"{number}.lock").open("a") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                continue
            yield root / str(number)
            return


def make_project(trees: Trees, tree: str, folder: Path) -> Path:
    """A repository of one commit, with an `origin` of its own: FirstMate needs one, and must not have the real one."""
    places.remove(folder)
    project, origin = folder / "school-task", folder / "origin.git"
    check_out_repository(trees, tree, project)
    git = Git(project, copy.ALONE)
    git.run("clone", "--quiet", "--bare", "--template=", ".", str(origin))
    git.run("remote", "add", "--fetch", "--master", "main", "origin", str(origin))
    return project


def export(trees: Trees, seen: str, project: Path, worktree: Path, task: str) -> str:
    """The student's tree, with its objects in our own git directory, where no clean-up of the crew's can lose them.

    The files count, committed or not. Only if they show no work is the task's branch fetched: the worktree may be
    gone, or back on the commit that it started from.
    """
    if os.path.lexists(worktree / ".git") and trees.changes(seen, left := trees.capture(worktree, seen)):
        return left
    ref = f"refs/crew/{task}"
    fetch = ("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", str(project))
    return seen if trees.git.attempt(*fetch, f"+refs/heads/fm/{task}:{ref}").returncode else trees.tree_of(ref)
