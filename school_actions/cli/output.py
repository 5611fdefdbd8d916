"""Printing: the result goes to standard output, progress to standard error."""

import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any, TextIO

from school_actions.core.text import for_log, one_line

_SPINNER = "|/-\\"


class Output:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._lock = threading.Lock()
        self._doing: tuple[str, float] | None = None
        self._ticker: threading.Thread | None = None

    def say(self, message: str) -> None:
        """Progress. On a terminal, a line below it shows that the step is alive and how long it has taken."""
        with self._lock:
            self._erase()
            _print(for_log(message), sys.stderr)
            if sys.stderr.isatty():
                self._doing = (one_line(message), time.monotonic())
                if self._ticker is None:
                    self._ticker = threading.Thread(target=self._tick, daemon=True)
                    self._ticker.start()

    def result(self, data: Mapping[str, Any], text: str) -> None:
        """With --json the object, and otherwise the text."""
        self.rest()
        # The runner obeys `##[` anywhere in a line; the escape leaves the JSON's meaning as it is.
        _print(json.dumps(data, default=str).replace("##[", "##\\u005b") if self.as_json else for_log(text), sys.stdout)

    def command(self, line: str) -> None:
        """A command for the Actions runner, which reads standard error too."""
        self.rest()
        _print(line, sys.stderr)

    def rest(self) -> None:
        with self._lock:
            self._erase()

    def _erase(self) -> None:
        if self._doing:
            self._doing = None
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)

    def _tick(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                if self._doing and (seconds := time.monotonic() - self._doing[1]) > 1:
                    line = f"  {_SPINNER[int(seconds * 4) % 4]} {seconds:.0f} s"[: shutil.get_terminal_size().columns]
                    print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def _print(line: str, stream: TextIO) -> None:
    """A reader that stops early, such as `head`, does not stop the work."""
    try:
        print(line, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [[one_line(str(cell)) for cell in row] for row in (header, *rows)]
    widths = [max(len(row[column]) for row in cells) for column in range(len(header))]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
