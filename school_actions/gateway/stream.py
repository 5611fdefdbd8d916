"""Passing a streamed reply on, while holding back what could not be taken back."""

import time
from collections.abc import Callable

from school_actions.core.limits import MIB
from school_actions.gateway.upstream import REPLY_BYTES, ConnectionBroken
from school_actions.gateway.wires import Json, at

QUIET_SECONDS = 15  # that a client is left without a byte while events are held back


class StreamRelay:
    """Events before the first text wait, so that an overloaded call can be repeated unseen.

    Events from the first tool call on wait for the reply's end, since a refusal can follow a complete call.
    """

    def __init__(self, send: Callable[[bytes], None]) -> None:
        self._send = send
        self._event, self._held = bytearray(), bytearray()
        self._calling = False
        self._sent_at = time.monotonic()

    def add(self, line: bytes, event: Json | None) -> None:
        """Take one line of the stream, and the JSON that it holds."""
        self._calling = self._calling or (event is not None and _has_tool_call(event))
        self._event += line
        if len(self._held) + len(self._event) > 4 * REPLY_BYTES:
            raise ConnectionBroken(f"its tool calls take more than {4 * REPLY_BYTES // MIB} MiB")
        if not line.strip():
            self._held += self._event
            self._event.clear()

    def pass_on(self, *, has_text: bool) -> None:
        """Send the whole events that need not wait."""
        overdue = time.monotonic() - self._sent_at > QUIET_SECONDS
        if not self._calling and (has_text or overdue):
            self._flush()
        elif overdue:
            self._sent_at = time.monotonic()
            self._send(b": waiting\n\n")

    def finish(self) -> None:
        """Send all the rest: the reply has ended without a refusal."""
        self._held += self._event
        self._event.clear()
        self._calling = False
        self._flush()

    def _flush(self) -> None:
        if self._held:
            self._send(bytes(self._held))
            self._held.clear()
            self._sent_at = time.monotonic()


def _has_tool_call(event: Json) -> bool:
    delta = at(event, "choices", 0, "delta")
    started = str(at(event, "content_block", "type") or at(event, "item", "type"))
    return bool(at(delta, "tool_calls") or at(delta, "function_call")) or started.endswith(("tool_use", "_call"))
