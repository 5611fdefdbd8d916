"""Ending a run whose results have stopped growing, or grow without end."""

import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from school_actions.project.runners.base import Plan
from school_actions.project.runners.journal import JOURNAL_BYTES


@dataclass
class Watch:
    """The `stop` of one command, which writes its results into the folder `out`."""

    out: Path
    plan: Plan
    stalled: bool = False
    _size: int = 0
    _since: float = 0

    @property
    def flooded(self) -> bool:
        return self._size > JOURNAL_BYTES

    def __call__(self) -> bool:
        size = self._size
        with contextlib.suppress(OSError):  # the tests may do anything to that folder
            size = sum(entry.stat(follow_symlinks=False).st_size for entry in os.scandir(self.out))
        if size != self._size:
            self._size, self._since = size, time.monotonic()
        elif size and self.plan.patience is not None:
            self.stalled = time.monotonic() - self._since > self.plan.patience
        return self.stalled or self.flooded or bool(self.plan.stop())
