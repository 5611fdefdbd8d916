"""A repository that is set up, from which copies are made that are ready to run."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from school_actions.core.records.gate import Reason
from school_actions.host import places
from school_actions.repo import history
from school_actions.workspace.command_env import CommandEnv, check_out
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import Project
from school_actions.workspace.toolchain import Fit
from school_actions.workspace.workspace import Workspace


@dataclass(frozen=True)
class Environment:
    ctx: RunContext
    projects: list[Project] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    shell: CommandEnv = field(default_factory=CommandEnv)
    fits: Sequence[Fit] = ()

    @contextlib.contextmanager
    def workspace(self, tree: str) -> Iterator[Workspace]:
        """Make a fresh copy of any tree, whose imports resolve to that copy. Several may be open at once."""
        with places.scratch(self.ctx.scratch) as folder:
            copy = check_out(self.ctx, tree, folder)
            fitted = [(project, fit(copy)) for project, fit in zip(self.projects, self.fits, strict=True)]
            history.exclude(copy.folder, copy.generated)
            yield Workspace(self.ctx, copy, self.shell, fitted)


def bare(ctx: RunContext) -> Environment:
    """Return an environment with no set-up and no projects: only the sandbox."""
    return Environment(ctx)
