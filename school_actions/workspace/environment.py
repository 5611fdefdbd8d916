"""A repository that is set up, from which copies are made that are ready to run."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from school_actions.core.records.gate import Reason
from school_actions.host import places
from school_actions.repo import history
from school_actions.repo.trees import Change
from school_actions.workspace import disk
from school_actions.workspace.command_env import Activate, CommandEnv, Dependencies, check_out
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace


@dataclass(frozen=True)
class Environment:
    ctx: RunContext
    projects: list[Project] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    shell: CommandEnv = field(default_factory=CommandEnv)
    activations: Sequence[Activate] = ()
    changes: Sequence[Change] = ()  # from the base to the candidate
    base_code: str | None = None  # the tree that has the candidate's tests on the base's code

    @contextlib.contextmanager
    def workspace(self, tree: str) -> Iterator[Workspace]:
        """Make a fresh copy of any tree, whose imports resolve to that copy. Several may be open at once."""
        with disk.checked(self.ctx), places.scratch(self.ctx.scratch) as folder:
            copy = check_out(self.ctx, tree, folder, self._dependencies(tree))
            activated = [
                (project, activate(copy)) for project, activate in zip(self.projects, self.activations, strict=True)
            ]
            history.exclude(copy.folder, copy.generated)
            yield Workspace(self.ctx, copy, self.shell, activated)

    def _dependencies(self, tree: str) -> Dependencies:
        """Tell whose dependencies a tree runs with: the base's, if it has none of the candidate's changes."""
        entries = self.ctx.trees.entries(tree) if self.changes else {}
        if all(entries.get(change.path) == change.old for change in self.changes):
            return "base"
        return "both" if tree == self.base_code else "candidate"


def bare(ctx: RunContext) -> Environment:
    """Return an environment with no set-up and no projects: only the sandbox."""
    return Environment(ctx)
