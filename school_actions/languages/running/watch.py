"""Ending a run whose results have stopped growing, or grow without end."""

import contextlib
import os
import time
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import limits
from school_actions.languages.running.base import FLOOD, Plan, RunFault

RESULT_BYTES = 96 * limits.MIB  # of all that one command writes into `out`


@dataclass
class ProgressWatch:
    """The `stop` of one command, which writes its results into the folder `out`."""

    out: Path
    plan: Plan
    _stalled: bool = False
    _size: int = 0
    _since: float = 0

    @property
    def fault(self) -> RunFault | None:
        if self._stalled:
            return RunFault("stalled", f"the tests hung: nothing happened for {self.plan.patience:.0f} s")
        return FLOOD if self._size > RESULT_BYTES else None

    def __call__(self) -> bool:
        size = self._size
        with contextlib.suppress(OSError):  # the tests may do anything to that folder
            size = sum(entry.stat(follow_symlinks=False).st_size for entry in os.scandir(self.out))
        if size != self._size:
            self._size, self._since = size, time.monotonic()
        elif size and self.plan.patience is not None:
            self._stalled = time.monotonic() - self._since > self.plan.patience
        return bool(self.fault or self.plan.stop())
