"""Noticing a hold, and cutting whatever is in flight when one comes or the gateway closes."""

import contextlib
import logging
import threading
from collections.abc import Callable, Iterator

from school_actions.core.records.spend import Stop

POLL_SECONDS = 0.2
_log = logging.getLogger(__name__)


class HoldWatch:
    def __init__(self, stop: Callable[[], Stop | None]) -> None:
        self._stop = stop
        self._asking, self._lock = threading.Lock(), threading.Lock()
        self._cutters: list[Callable[[], None]] = []
        self._stopped: Stop | None = None
        self.ended = threading.Event()  # by a stop, or by closing

    def run(self) -> None:
        while not self.ended.wait(POLL_SECONDS):
            self.stopped()

    def stopped(self) -> Stop | None:
        """Once stopped, always stopped. One thread at a time asks `stop`; a slow answer delays only that one."""
        if not self.ended.is_set() and self._asking.acquire(timeout=0.05):
            try:
                found = self._stop()
            except Exception as error:  # noqa: BLE001 - whatever went wrong, a hold that cannot be read is not "no hold"
                _log.warning("The hold could not be read", exc_info=True)
                found = Stop(kind="hold", detail=f"The hold could not be read: {error}")
            finally:
                self._asking.release()
            if found and not self.ended.is_set():
                self._stopped = found
                self.end()
        return self._stopped

    def end(self) -> None:
        with self._lock:
            self.ended.set()
            for cut in self._cutters:
                cut()

    @contextlib.contextmanager
    def cutting(self, cut: Callable[[], None]) -> Iterator[None]:
        with self._lock:
            self._cutters.append(cut)
            if self.ended.is_set():
                cut()
        try:
            yield
        finally:
            with self._lock:
                self._cutters.remove(cut)
