"""Running a command in bounded time and memory, and leaving none of its processes behind."""

import contextlib
import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from school_actions.core import limits
from school_actions.host import descendants, interrupts, places

Ended = Literal["exit", "timeout", "stopped", "flood", "memory"]
_TICK = 0.1


def own_module(name: str) -> tuple[list[str], dict[str, str]]:
    """The command and the variables that run one of our modules as a program, with none of the run's secrets."""
    env = {key: value for key, value in os.environ.items() if key.startswith(("PYTHON", "LD_", "DYLD_"))}
    return [sys.executable, "-P", "-m", name], env | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}


def never() -> bool:
    return False


@dataclass(frozen=True)
class Finished:
    code: int
    ended: Ended
    stdout: str  # past the limit, the start and the end with a note between them
    stderr: str
    seconds: float
    clipped: bool = False  # whether stdout lost its middle

    @property
    def ok(self) -> bool:
        return self.ended == "exit" and self.code == 0

    @property
    def output(self) -> str:
        return f"{self.stdout}\n{self.stderr}".strip()


class _Capture:
    def __init__(self, keep: int) -> None:
        self.keep, self.total = keep, 0
        self.head, self.tail = bytearray(), bytearray()

    def add(self, data: bytes) -> None:
        self.total += len(data)
        room = self.keep // 2 - len(self.head)
        self.head += data[:room]
        self.tail += data[room:]
        del self.tail[: max(0, len(self.tail) - self.keep // 2)]

    def text(self) -> str:
        missing = self.total - len(self.head) - len(self.tail)
        gap = f"\n[... {missing} bytes left out ...]\n".encode() if missing else b""
        return bytes(self.head + gap + self.tail).decode(errors="replace").replace("\r\n", "\n")


class _Appetite:
    """Looks at memory and disk once a tick, and less often on a machine where looking is slow."""

    def __init__(self, pid: int, memory: int | None, disk: Path | None) -> None:
        self.pid, self.memory, self.disk = pid, memory, disk
        self.floor = min(places.LAST_OF_DISK, self._free() // 2)
        self.due = time.monotonic() + _TICK

    def excess(self) -> Ended | None:
        if time.monotonic() < self.due:
            return None
        before = time.thread_time()
        if self.memory and descendants.over_limit(self.pid, self.memory):
            return "memory"
        self.due = time.monotonic() + min(1, max(_TICK, 60 * (time.thread_time() - before)))
        return "flood" if self._free() < self.floor else None

    def _free(self) -> int:
        with contextlib.suppress(OSError):
            return shutil.disk_usage(self.disk).free if self.disk else 0
        return 0


def run(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    seconds: float,
    cwd: Path | None = None,
    stdin: bytes = b"",
    stop: Callable[[], object] = never,
    keep: int = limits.OUTPUT_BYTES,
    memory: int | None = None,
    disk: Path | None = None,
    pass_fds: Sequence[int] = (),
) -> Finished:
    """Run until the command exits, time is up, it floods its output, or `stop` (polled, so cheap) is true.

    It is also ended if its processes together use more than `memory` bytes, or it fills the disk that holds `disk`.
    """
    interrupts.check()
    started = time.monotonic()
    with tempfile.TemporaryFile() as given:
        given.write(stdin)
        given.seek(0)
        child = subprocess.Popen(
            argv,
            env=env,
            cwd=cwd,
            stdin=given,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
            pass_fds=pass_fds,
        )
    assert child.stdout and child.stderr
    appetite = _Appetite(child.pid, memory, disk)
    out, err = _Capture(keep), _Capture(keep)
    with child, selectors.DefaultSelector() as selector:
        selector.register(child.stdout, selectors.EVENT_READ, out)
        selector.register(child.stderr, selectors.EVENT_READ, err)
        try:
            ended = _watch(child, selector, started + seconds, stop, lambda: out.total + err.total, appetite)
        finally:
            for pid in descendants.family(child.pid) if child.poll() is None else ():
                descendants.kill(pid)
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
        drained_by = time.monotonic() + 2
        while selector.get_map() and time.monotonic() < drained_by:
            _pump(selector)
    return Finished(child.returncode, ended, out.text(), err.text(), time.monotonic() - started, out.total > keep)


def _watch(
    child: subprocess.Popen[bytes],
    selector: selectors.BaseSelector,
    deadline: float,
    stop: Callable[[], object],
    printed: Callable[[], int],
    appetite: _Appetite,
) -> Ended:
    while child.poll() is None:
        interrupts.check()
        if time.monotonic() > deadline:
            return "timeout"
        if stop():
            return "stopped"
        if printed() > limits.OUTPUT_FLOOD_BYTES:
            return "flood"
        if excess := appetite.excess():
            return excess
        if selector.get_map():
            _pump(selector)
        else:
            with contextlib.suppress(subprocess.TimeoutExpired):
                child.wait(_TICK)
    return "exit"


def _pump(selector: selectors.BaseSelector) -> None:
    for key, _ in selector.select(_TICK):
        if data := os.read(key.fd, 1 << 16):
            key.data.add(data)
        else:
            selector.unregister(key.fileobj)
