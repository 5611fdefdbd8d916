"""The one interface behind which untrusted code runs."""

import os
import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.host import process
from school_actions.host.process import Finished, never

GATEWAY_PORT = 18080
# Where a job finds the gateway. A back end that gives it no loopback of its own replaces this in its variables.
GATEWAY = f"http://127.0.0.1:{GATEWAY_PORT}"
HOME = "/home/school"
MEMORY_BYTES = 4096 * limits.MIB
TEMPORARY_BYTES = 2048 * limits.MIB  # each of /tmp, /dev/shm and HOME


class NoSandbox(SchoolError):
    """Isolation is not available here. The message says how to get it."""


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str  # from Sandbox.place
    writable: bool = False


@dataclass(frozen=True)
class Job:
    """A command that sees the system's programs, its mounts and its `env`, and nothing else of this machine.

    It gets an empty HOME and /tmp of its own. Loopback is up.
    """

    argv: Sequence[str]
    cwd: str
    seconds: float
    mounts: Sequence[Mount] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    stdin: bytes = b""
    network: bool = False  # only for set-up that runs nothing of a patch's
    gateway: Path | None = None  # a Unix socket, which the job reaches at GATEWAY
    stop: Callable[[], object] = never
    keep: int = limits.OUTPUT_BYTES
    memory: int = MEMORY_BYTES  # past this, the job ends with "memory"
    port: int = GATEWAY_PORT
    forwards: Sequence[int] = ()  # ports of the job's loopback, which the gateway is asked to connect to the machine's
    card: bool = False  # offline, it sees a network card all the same, if the back end can make one

    @property
    def ports(self) -> str:
        """The relay's first argument."""
        return ",".join(map(str, (self.port, *self.forwards)))

    def on_shared_loopback(self) -> "Job":
        """Return the job with its gateway on a free port, for where it shares this machine's loopback with others."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            port = int(listener.getsockname()[1])
        address = f"http://127.0.0.1:{port}"
        argv = [word.replace(GATEWAY, address) for word in self.argv]
        env = {name: value.replace(GATEWAY, address) for name, value in self.env.items()}
        return replace(self, argv=argv, env=env, port=port, forwards=())

    def supervise(
        self,
        argv: Sequence[str],
        env: Mapping[str, str],
        *,
        cwd: Path | None = None,
        pass_fds: Sequence[int] = (),
        watch_memory: bool = True,
    ) -> Finished:
        """Run the command with which a back end starts this job, on the job's input and within its limits."""
        return process.run(
            argv,
            env=env,
            cwd=cwd,
            pass_fds=pass_fds,
            seconds=self.seconds,
            stdin=self.stdin,
            stop=self.stop,
            keep=self.keep,
            memory=self.memory if watch_memory else None,
            disk=next((mount.source for mount in self.mounts if mount.writable), None),
        )

    def safe_mounts(self) -> list[Mount]:
        """List the mounts, outermost first, without any whose place an earlier job has turned into a link."""
        writable = [mount for mount in self.mounts if mount.writable]

        def diverted(mount: Mount) -> bool:
            above = (outer for outer in writable if mount.target.startswith(f"{outer.target}/"))
            places = (outer.source.resolve() / mount.target[len(outer.target) + 1 :] for outer in above)
            return any(os.path.realpath(place) != str(place) for place in places)

        return sorted((mount for mount in self.mounts if not diverted(mount)), key=lambda m: m.target.count("/"))


class Sandbox(Protocol):
    name: str
    native: bool  # whether jobs can run this machine's programs; a container has its own

    def place(self, source: Path, wanted: str) -> str:
        """Return where a job will see `source`: at `wanted`, unless this back end cannot move folders."""

    def run(self, job: Job) -> Finished:
        """Run the job. When this returns, none of its processes is left."""
