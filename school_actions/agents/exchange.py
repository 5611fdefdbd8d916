"""The folder outside the work tree through which supervisor and student talk.

The student can write anything here. So every file that is read back lies directly in the folder, whose own name the
student cannot replace by a link, and is read as untrusted.
"""

import posixpath
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from school_actions.agents import protocol
from school_actions.core import limits
from school_actions.core.text import lenient
from school_actions.host import places

BRIEF, STATUS, REPORT = "brief.md", "status", "report.md"
INSIDE = "/school/desk"
_LOOK_SECONDS = 0.25
_LINES_SHOWN = 200


@dataclass(frozen=True)
class Exchange:
    folder: Path
    inside: str  # as the student sees it
    status: str = STATUS  # a name in the folder, or on the host a path of FirstMate's
    report: str = REPORT

    def put(self, name: str, text: str) -> str:
        """Write a file before the student starts. Returns its path as the student sees it."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
        return self.path(name)

    def path(self, name: str) -> str:
        return posixpath.join(self.inside, name)

    @property
    def env(self) -> dict[str, str]:
        return {
            "SCHOOL_BRIEF": self.path(BRIEF),
            "SCHOOL_STATUS": self.path(self.status),
            "SCHOOL_REPORT": self.path(self.report),
        }

    def read(self, name: str, limit: int) -> str:
        return lenient((places.read_untrusted(self.folder / name, limit) or b"")[:limit])

    def statuses(self) -> list[protocol.StatusLine]:
        return protocol.parse(self.read(self.status, limits.STATUS_BYTES))

    def overflow(self) -> str | None:
        """Which stated limit the student's files have passed, if any."""
        for name, what, limit in (
            (self.status, "status file", limits.STATUS_BYTES),
            (self.report, "report", limits.REPORT_BYTES),
        ):
            if _size(self.folder / name) > limit:
                return f"The student's {what} is larger than the limit of {limit // limits.MIB} MiB."
        return None


def _size(path: Path) -> int:
    try:
        return path.lstat().st_size
    except OSError:
        return 0


class Progress:
    """Passes on a running student's `working:` lines, each once."""

    def __init__(self, status: Path, say: Callable[[str], None]) -> None:
        self._status, self._say = status, say
        self._size = self._shown = 0
        self._next_look = 0.0

    def poll(self, *, last: bool = False) -> None:
        if self._shown >= _LINES_SHOWN or (time.monotonic() < self._next_look and not last):
            return
        self._next_look = time.monotonic() + _LOOK_SECONDS
        size = _size(self._status)
        if size == self._size and not last:
            return
        self._size = size
        text = lenient(places.read_untrusted(self._status, limits.STATUS_BYTES) or b"")
        whole = text if last else text.rpartition("\n")[0]
        working = [status for status in protocol.parse(whole) if status.verb == "working"]
        for status in working[self._shown : _LINES_SHOWN]:
            self._say(status.text)
        self._shown = max(self._shown, len(working))
