"""Reading the sandbox's requests, which are held in the supervisor's memory, where no limit of the sandbox applies."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from email.message import Message
from io import BufferedIOBase

from school_actions.core.limits import MIB

REQUEST_BYTES = 32 * MIB
HELD_BYTES = 2 * REQUEST_BYTES  # of all requests that are being read, waiting or served


class BadRequest(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Intake:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held = 0

    @contextlib.contextmanager
    def body(self, headers: Message, reader: BufferedIOBase) -> Iterator[bytes]:
        """It counts as held until the block ends. Raises BadRequest."""
        taken = 0

        def read(size: int) -> bytes:
            nonlocal taken
            if taken + size > REQUEST_BYTES:
                raise BadRequest(413, f"A request may be at most {REQUEST_BYTES // MIB} MiB.")
            with self._lock:
                if self._held + size > HELD_BYTES:
                    raise BadRequest(429, f"Open requests may be at most {HELD_BYTES // MIB} MiB together. Try again.")
                self._held, taken = self._held + size, taken + size
            return reader.read(size)

        try:
            if "chunked" in headers.get("transfer-encoding", "").lower():
                yield _chunks(reader, read)
            else:
                yield read(_size(headers.get("content-length", "0"), 10))
        finally:
            with self._lock:
                self._held -= taken


def _chunks(reader: BufferedIOBase, read: Callable[[int], bytes]) -> bytes:
    data = bytearray()
    while size := _size(reader.readline(256).split(b";")[0], 16):
        data += read(size)
        reader.readline(2)
    while reader.readline(1024).strip():  # trailers
        pass
    return bytes(data)


def _size(text: str | bytes, base: int) -> int:
    with contextlib.suppress(ValueError):
        if (size := int(text, base)) >= 0:
            return size
    raise BadRequest(400, "The length of the request is malformed.")
