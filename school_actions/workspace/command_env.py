"""What a command needs around it: variables, programs, folders, and shell lines that run first."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from school_actions.repo.history import check_out_repository
from school_actions.sandbox.base import Mount
from school_actions.workspace.context import RunContext

# Whose dependencies a copy runs with. `both` is for the candidate's tests on the base's code: the base's versions, and
# the candidate's additions too, so that a test does not fail there merely because it imports one.
Dependencies = Literal["base", "candidate", "both"]


@dataclass(frozen=True)
class Copy:
    """A checkout that is being made ready to run."""

    tree: str
    folder: Path
    inside: str
    side: Path  # writable, outside the checkout, thrown away with it
    side_inside: str
    dependencies: Dependencies = "base"
    generated: set[str] = field(default_factory=set)  # the paths that set-up put into the checkout

    @property
    def mounts(self) -> list[Mount]:
        return [Mount(self.folder, self.inside, writable=True), Mount(self.side, self.side_inside, writable=True)]


def check_out(ctx: RunContext, tree: str, parent: Path, dependencies: Dependencies = "base") -> Copy:
    folder, side = parent / "work", parent / "side"
    check_out_repository(ctx.trees, tree, folder, ctx.trees.tags(ctx.base))
    side.mkdir()
    place = ctx.sandbox.place
    return Copy(tree, folder, place(folder, "/school/work"), side, place(side, "/school/side"), dependencies)


@dataclass(frozen=True)
class CommandEnv:
    env: Mapping[str, str] = field(default_factory=dict)
    path: Sequence[str] = ()  # in front of PATH
    mounts: Sequence[Mount] = ()
    prelude: str = ""  # bash, before PATH is extended

    def __add__(self, other: "CommandEnv") -> "CommandEnv":
        """Combine the two. The other's variables and programs win."""
        mounts = {mount.target: mount for mount in (*self.mounts, *other.mounts)}
        return CommandEnv(
            {**self.env, **other.env}, (*other.path, *self.path), tuple(mounts.values()), self.prelude + other.prelude
        )

    def wrap(self, argv: Sequence[str], first: str = "") -> list[str]:
        """Return a command that runs `argv` in this environment, after the shell lines in `first`."""
        path = f'export PATH={shlex.quote(":".join(self.path))}:"$PATH"\n' if self.path else ""
        return ["bash" if self.prelude else "sh", "-c", f'{self.prelude}{path}{first}exec "$@"', "school", *argv]


# What set-up hands back. It makes one copy ready to run, and returns what its commands need.
Activate = Callable[[Copy], CommandEnv]
