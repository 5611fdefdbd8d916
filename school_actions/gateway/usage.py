"""Counting the tokens of one call from what the provider sends, in constant memory."""

import math
import time
from typing import Any

from school_actions.gateway.endpoint import Wire
from school_actions.gateway.prices import Used
from school_actions.gateway.wires import Json, at

BYTES_PER_TOKEN = 3  # prose takes about four and code less: an estimate should err high
TOKENS_PER_SECOND = 50  # for a call that was cut, where reasoning or an unstreamed reply is billed unseen
_LAST_EVENTS = ("message_stop", "response.completed", "response.incomplete", "response.failed")
_NOT_TEXT = ("type", "role", "id", "signature", "finish_reason", "stop_reason", "stop_details", "encrypted_content")

_OPENAI = {
    "input": ("{into}_tokens",),
    "output": ("{out}_tokens",),
    "cache_read": ("{into}_tokens_details", "cached_tokens"),
    "cache_write": ("{into}_tokens_details", "cache_write_tokens"),
    "reasoning": ("{out}_tokens_details", "reasoning_tokens"),
    "total": ("total_tokens",),
}
_FIELDS: dict[Wire, dict[str, list[str]]] = {
    "chat": {name: [step.format(into="prompt", out="completion") for step in path] for name, path in _OPENAI.items()},
    "responses": {name: [step.format(into="input", out="output") for step in path] for name, path in _OPENAI.items()},
    "messages": {
        "input": ["input_tokens"],
        "output": ["output_tokens"],
        "cache_read": ["cache_read_input_tokens"],
        "cache_write": ["cache_creation_input_tokens"],
        "cache_write_hour": ["cache_creation", "ephemeral_1h_input_tokens"],
        "reasoning": ["output_tokens_details", "thinking_tokens"],
    },
}


class TokenCounter:
    def __init__(self, wire: Wire, request: Json, request_bytes: int) -> None:
        self._wire, self._request_bytes = wire, request_bytes
        limits = (_count(request.get(name)) for name in ("max_tokens", "max_completion_tokens", "max_output_tokens"))
        self._most_output = max(limits) or math.inf
        self._started = time.monotonic()
        self._counts: dict[str, int] = {}
        self._output_known = False
        self._reported_usd: float | None = None
        self._progressed = self._started
        self.text_bytes = 0
        self.complete = False  # the model has finished its reply
        self.ended = False  # nothing more will follow, usage included

    @property
    def has_work(self) -> bool:
        """Whether the provider has shown text or usage, so that even a call that then fails is billed."""
        return bool(self.text_bytes or any(self._counts.values()))

    @property
    def idle_seconds(self) -> float:
        """For how long an unfinished call has brought no text."""
        return 0 if self.complete else time.monotonic() - self._progressed

    def whole(self, reply: Json) -> None:
        self._note(reply.get("usage"), final=True)
        self.text_bytes = _text_bytes([reply.get(name) for name in ("choices", "output", "content")])
        self.complete = self.ended = True

    def event(self, event: Json) -> None:
        self._note(at(event, "message", "usage"), final=False)  # message_start has only the first output token
        self._note(event.get("usage") or at(event, "response", "usage"), final=True)
        if size := _text_bytes(event.get("choices") or event.get("delta")):
            self.text_bytes, self._progressed = self.text_bytes + size, time.monotonic()
        if event.get("type") == "response.output_item.done":  # some servers send items whole, with no deltas
            self.text_bytes = max(self.text_bytes, _text_bytes(event.get("item")))
        if event.get("type") in _LAST_EVENTS:
            self.complete = self.ended = True
        elif at(event, "choices", 0, "finish_reason") or at(event, "delta", "stop_reason"):
            self.complete = True

    def used(self) -> Used:
        """The provider's counts, with an estimate for each that is missing. A zero counts as missing."""
        counts = dict(self._counts)
        read, write, reasoning = (counts.get(name, 0) for name in ("cache_read", "cache_write", "reasoning"))
        given, output = counts.get("input", 0), counts.get("output", 0)
        given = given + read + write if self._wire == "messages" else max(given, read + write)
        if given:  # some servers leave reasoning out of the output count, but not out of the total
            output = max(output, counts.get("total", 0) - given)
        exact = self._output_known and self.complete and (output > 0 or self.text_bytes == 0)
        if not (exact and given):
            output = output if exact and output else max(output, self._estimated_output())
        return Used(
            input=given or _tokens(self._request_bytes),
            output=max(output, reasoning),
            cache_read=read,
            cache_write=write,
            cache_write_hour=min(write, counts.get("cache_write_hour", 0)),
            reasoning=reasoning,
            estimated=not (exact and given),
            reported_usd=self._reported_usd,
        )

    def _estimated_output(self) -> int:
        unseen = 0 if self.complete else (time.monotonic() - self._started) * TOKENS_PER_SECOND
        return max(1, _tokens(self.text_bytes), int(min(unseen, self._most_output)))

    def _note(self, usage: Any, *, final: bool) -> None:
        if isinstance(usage, dict):
            # Counts in a stream are running totals: the latest replaces the earlier ones.
            self._counts |= {name: n for name, path in _FIELDS[self._wire].items() if (n := _count(at(usage, *path)))}
            self._reported_usd = _reported_usd(usage) or self._reported_usd
            if final and (output := at(usage, *_FIELDS[self._wire]["output"])) is not None:
                self._counts["output"], self._output_known = _count(output), True


def _reported_usd(usage: Json) -> float:
    """Return what a router says that the call cost. With the user's own key behind it, that has two parts."""
    parts = [usage.get("cost"), at(usage, "cost_details", "upstream_inference_cost") if usage.get("is_byok") else 0]
    return sum(part for part in parts if isinstance(part, int | float) and 0 < part < 1e6)


def _count(value: Any) -> int:
    return int(value) if type(value) in (int, float) and 0 < value < 1e12 else 0


def _tokens(size: int) -> int:
    return math.ceil(size / BYTES_PER_TOKEN)


def _text_bytes(value: Any) -> int:
    total, pending = 0, [value]
    while pending:
        item = pending.pop()
        if isinstance(item, str):
            total += len(item.encode(errors="replace"))
        elif isinstance(item, list):
            pending += item
        elif isinstance(item, dict):
            pending += [inner for name, inner in item.items() if name not in _NOT_TEXT]
    return total
