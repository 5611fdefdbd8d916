"""The one interface behind which untrusted code runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.host.process import Finished, never

# What a job sets a variable to when it means "the gateway": each back end replaces it with the real address.
GATEWAY = "http://127.0.0.1:18080"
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
    network: bool = False  # for set-up only
    gateway: Path | None = None  # a Unix socket, which the job reaches at GATEWAY
    stop: Callable[[], object] = never
    keep: int = limits.OUTPUT_BYTES
    memory: int = MEMORY_BYTES  # past this, the job ends with "memory"


class Sandbox(Protocol):
    name: str
    native: bool  # whether jobs can run this machine's programs; a container has its own

    def place(self, source: Path, wanted: str) -> str:
        """Where a job will see `source`: at `wanted`, unless this back end cannot move folders."""

    def run(self, job: Job) -> Finished:
        """Run the job. When this returns, none of its processes is left."""
