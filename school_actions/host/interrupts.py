"""Ending promptly when asked to: by Ctrl-C, a cancelled job, `kill` or a terminal that closes."""

import contextlib
import os
import signal
import threading
from collections.abc import Iterator
from types import FrameType

EXIT = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_ASKED = threading.Event()  # global, because a signal is addressed to the whole process


@contextlib.contextmanager
def handled(seconds: float | None) -> Iterator[None]:
    """Turn the first signal into KeyboardInterrupt, and let no later one break off the checkpoint.

    After `seconds` the process ends wherever it is. The next run takes up what it left, as after any death.
    """

    def interrupt(number: int, frame: FrameType | None) -> None:
        if _ASKED.is_set():
            return
        _ASKED.set()
        for stream in (1, 2):
            if number == signal.SIGHUP and _is_dead_terminal(stream):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        if seconds is not None:
            deadline = threading.Timer(seconds, os._exit, [EXIT])
            deadline.daemon = True
            deadline.start()
        raise KeyboardInterrupt

    _ASKED.clear()
    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # as `nohup` asks
    before = {number: signal.signal(number, interrupt) for number in heeded}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_IGN if _ASKED.is_set() else handler)


def check() -> None:
    """End a worker thread once the process has been interrupted. Python tells only the main thread."""
    if _ASKED.is_set() and threading.current_thread() is not threading.main_thread():
        raise SystemExit(EXIT)


def _is_dead_terminal(stream: int) -> bool:
    try:
        os.write(stream, b"")
    except OSError:
        return True
    return False
