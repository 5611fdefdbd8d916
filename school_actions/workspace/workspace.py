"""A writable copy of a tree, and running commands in it."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import limits
from school_actions.host.process import Finished, never
from school_actions.sandbox.base import Job, Mount
from school_actions.workspace import disk
from school_actions.workspace.command_env import CommandEnv, Copy
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import Project

LIST_FORCED = "git -c core.fsmonitor=false ls-files -z --cached --ignored --exclude-standard"
_SERVICE_FAILED = 125
SERVICE_SECONDS = 180  # for all of a project's services to start
# Debian keeps PostgreSQL's server programs off PATH.
_SERVICE_PATH = 'for bin in /usr/lib/postgresql/*/bin; do if [ -d "$bin" ]; then PATH="$PATH:$bin"; fi; done\n'


@dataclass(frozen=True)
class Workspace:
    ctx: RunContext
    copy: Copy
    shell: CommandEnv
    activated: Sequence[tuple[Project, CommandEnv]]

    @property
    def folder(self) -> Path:
        """The copy, on the host. Jobs write here, so read it with `places.read_untrusted`."""
        return self.copy.folder

    @property
    def inside(self) -> str:
        return self.copy.inside

    def run(
        self,
        argv: Sequence[str],
        *,
        seconds: float,
        project: Project | None = None,
        env: Mapping[str, str] | None = None,
        mounts: Sequence[Mount] = (),
        stdin: bytes = b"",
        gateway: Path | None = None,
        stop: Callable[[], object] = never,
        keep: int = limits.OUTPUT_BYTES,
        services: bool = True,
    ) -> Finished:
        """Run offline in the project's folder, or at the root with the programs of every project.

        `services`: it may run the tests, which need their servers and a machine like any other.
        """
        around = self.shell + CommandEnv(mounts=self.copy.mounts)
        wanted: dict[str, None] = {}
        for each, command_env in reversed(self.activated):
            if project is None or each.path == project.path:
                around += command_env + CommandEnv(each.variables)
                wanted |= dict.fromkeys(each.services if services else ())
            else:
                around += CommandEnv(mounts=command_env.mounts)
        around += CommandEnv(env or {}, mounts=mounts)
        job = Job(
            around.wrap(argv, _starting(list(wanted))),
            f"{self.inside}/{project.path if project else ''}".rstrip("/"),
            seconds,
            around.mounts,
            around.env,
            stdin,
            gateway=gateway,
            stop=stop,
            keep=keep,
            card=services,
            memory=self.ctx.config.verify.memory_mb * limits.MIB,
        )
        return disk.check(job, self.ctx.sandbox.run(job))

    def capture(self) -> str:
        """Return the tree that the copy holds now, without what set-up generated, and with what was added by force.

        Only the sandbox may run git on this copy. What it answers is no more than a list of names to look for.
        """
        listed = self.run(["sh", "-c", LIST_FORCED], seconds=60, keep=8 * limits.MIB, services=False)
        forced = listed.stdout.split("\0")[:-1] if listed.ok else []
        return self.ctx.trees.capture(self.folder, self.copy.tree, self.copy.generated, forced)


def _starting(commands: Sequence[str]) -> str:
    """Return shell that starts each service. Its output shows only if it fails, so never among the tests'."""
    if not commands:
        return ""
    script = _SERVICE_PATH + "service_log=$(mktemp)\n"
    for command in commands:
        complaint = shlex.quote(f"school: this service did not start: {command}")
        script += f'sh -ec {shlex.quote(command)} </dev/null >>"$service_log" 2>&1 || '
        script += f'{{ tail -n 50 "$service_log" >&2; printf "%s\\n" {complaint} >&2; exit {_SERVICE_FAILED}; }}\n'
    return script
