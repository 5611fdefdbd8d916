"""Who is running now, and whether whoever made a claim still is."""

import contextlib
import hashlib
import os
import socket
from collections.abc import Mapping
from pathlib import Path

from school_actions.core.records.claim import Claimant


def this_run(environ: Mapping[str, str]) -> Claimant | None:
    if not environ.get("GITHUB_RUN_ID"):
        return None
    return Claimant(run=environ["GITHUB_RUN_ID"], attempt=int(environ.get("GITHUB_RUN_ATTEMPT") or 1))


def this_process() -> Claimant:
    return Claimant(machine=_machine(), pid=os.getpid(), born=_born(os.getpid()) or "")


def process_alive(runner: Claimant) -> bool | None:
    """None for a process of another machine."""
    return _born(runner.pid) == runner.born if runner.machine == _machine() else None


def _machine() -> str:
    namespace = ""
    with contextlib.suppress(OSError):
        namespace = os.readlink("/proc/self/ns/pid")
    return hashlib.sha256(f"{socket.gethostname()} {namespace}".encode()).hexdigest()[:12]


def _born(pid: int) -> str | None:
    """The start time of a live process, or an empty string where the system does not tell it."""
    try:
        if not Path("/proc/self/stat").exists():
            os.kill(pid, 0)
            return ""
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    except OSError:
        return None
    return None if fields[0] == b"Z" else fields[19].decode()
