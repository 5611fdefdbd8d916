"""The one way to run an agent or a command: in a copy of a tree, in the sandbox, with a gateway to its model."""

import contextlib
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from school_actions.agents.adapters.base import OUTPUT_BYTES, Launch
from school_actions.core import globs
from school_actions.core.sanitise import Sanitiser
from school_actions.gateway.budget import Budget
from school_actions.host.process import Finished, never
from school_actions.repo.disclosure import sanitiser_for
from school_actions.sandbox.base import GATEWAY, Mount
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.workspace import Workspace

if TYPE_CHECKING:
    from school_actions.gateway.session import Gateway


@dataclass(frozen=True)
class AgentSession:
    ctx: RunContext
    gateway: "Gateway | None"  # None for a command with neither a model nor hosts

    @cached_property
    def _known(self) -> Sanitiser:
        return sanitiser_for(self.ctx.trees, self.ctx.policy, self.ctx.config, self.ctx.environ)

    @property
    def secrets(self) -> Sanitiser:
        """Knows what no patch may hold."""
        return self._known.knowing(self.gateway.secrets if self.gateway else ())

    @property
    def sanitiser(self) -> Sanitiser:
        """Also knows the gateway's token, which is worthless afterwards but looks like a leak."""
        return self.secrets.knowing([self.gateway.token] if self.gateway else ())

    @property
    def env(self) -> dict[str, str]:
        return self.gateway.env(GATEWAY) if self.gateway else {}

    def interrupted(self) -> bool:
        """Whether going on is pointless. A fault that may pass is no reason: the agent's next call may work."""
        return bool(self.ctx.stop() or (self.gateway and self.gateway.refusing))

    def run(
        self,
        workspace: Workspace,
        launch: Launch,
        *,
        seconds: float,
        keep: int = OUTPUT_BYTES,
        mounts: Sequence[Mount] = (),
        stdin: bytes = b"",
        stop: Callable[[], object] = never,
    ) -> Finished:
        """Run a program at the root of the copy, until it ends, `stop` is true or the session is interrupted."""
        return workspace.run(
            launch.argv,
            seconds=seconds,
            env={**self.env, **launch.env},
            mounts=mounts,
            stdin=stdin,
            gateway=self.gateway.socket if self.gateway else None,
            stop=lambda: stop() or self.interrupted(),
            keep=keep,
        )


@contextlib.contextmanager
def open_session(
    ctx: RunContext, model: str | None, budget: Budget, *, sensitive: bool, hosts: Sequence[str] = ()
) -> Iterator[AgentSession]:
    """Serve `model` and `hosts` for the length of the block. The gateway's spend is final only after it."""
    if model is None and not hosts:
        yield AgentSession(ctx, None)
        return
    from school_actions.gateway.session import open_gateway  # commands start faster without it

    with open_gateway(
        ctx.config, model, budget, ctx.environ, sensitive=sensitive, stop=ctx.stop, hosts=hosts, images=ctx.images
    ) as gateway:
        yield AgentSession(ctx, gateway)


@contextlib.contextmanager
def open_copy(environment: Environment, tree: str, hidden: Sequence[str]) -> Iterator[Workspace]:
    """A copy of `tree`, ready to run, without the hidden paths or what set-up generated under them."""
    with environment.workspace(environment.ctx.trees.without(tree, hidden)) as workspace:
        for parent, folders, files in os.walk(workspace.folder) if hidden else ():
            folders[:] = [name for name in folders if name not in (".git", "node_modules")]
            for path in (Path(parent, name) for name in files):
                if globs.matches(str(path.relative_to(workspace.folder)), hidden):
                    path.unlink()
        yield workspace
