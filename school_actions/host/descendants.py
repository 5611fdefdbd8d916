"""The processes below a command, read from /proc. Where there is no /proc, none are seen."""

import contextlib
import os
import re
import signal
import time
from collections import defaultdict
from collections.abc import Iterator

MOST_PROCESSES = 4096
_PAGE = os.sysconf("SC_PAGE_SIZE")


def _read(pid: int | str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def _status(pid: int | str) -> list[bytes]:
    """The fields of `stat` from the state on."""
    return _read(pid, "stat").rpartition(b")")[2].split()


def _pids() -> Iterator[int]:
    with contextlib.suppress(FileNotFoundError):
        yield from (int(name) for name in os.listdir("/proc") if name.isdigit())


def family(root: int) -> dict[int, int]:
    """The resident bytes of a process and of each below it."""
    children, resident = defaultdict(list), {}
    for pid in _pids():
        if fields := _status(pid):
            children[int(fields[1])].append(pid)
            resident[pid] = int(fields[21]) * _PAGE
    found, queue = {}, [root]
    while queue:
        pid = queue.pop()
        found[pid] = resident.get(pid, 0)
        queue += children.pop(pid, [])
    return found


def over_limit(root: int, limit: int) -> bool:
    """Memory in use counts, not address space: Node, Go and the JVM reserve far more than they touch."""
    members = family(root)
    if len(members) > MOST_PROCESSES:
        return True
    return sum(members.values()) > limit and sum(map(_own_share, members)) > limit


def _own_share(pid: int) -> int:
    """Slower and fairer: mapped files do not count, and pages that processes share count once."""
    kib = re.findall(rb"(?m)^(?:Pss_Anon|Pss_Shmem):\s+(\d+)", _read(pid, "smaps_rollup"))
    return 1024 * sum(map(int, kib or re.findall(rb"(?m)^(?:RssAnon|RssShmem):\s+(\d+)", _read(pid, "status"))))


def is_alive(pid: int) -> bool:
    fields = _status(pid)
    return bool(fields) and fields[0] not in (b"Z", b"X")


def wait_gone(pid: int, seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while is_alive(pid):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.002)
    return True


def kill(pid: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.kill(pid, signal.SIGKILL)


def end_marked(mark: str) -> None:
    """End the processes whose environment has `mark`: those of one job that left its process group."""
    for _ in range(50):
        marked = [pid for pid in _pids() if mark.encode() in _read(pid, "environ").split(b"\0")]
        for pid in marked:
            kill(pid)
        if not marked or not all(wait_gone(pid, 2) for pid in marked):
            return
