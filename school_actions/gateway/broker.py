"""All calls to one model, the sandbox's and the supervisor's own: few at a time, and each within reach of the hold."""

import contextlib
import threading
from collections.abc import Callable, Mapping

from school_actions.core.errors import SchoolError
from school_actions.core.records.spend import Outage
from school_actions.core.text import one_line
from school_actions.gateway import wires
from school_actions.gateway.account import Account
from school_actions.gateway.call import Call, Client
from school_actions.gateway.endpoint import Wire, base_of
from school_actions.gateway.faults import ProviderFault, is_too_long
from school_actions.gateway.upstream import Upstream
from school_actions.gateway.watch import HoldWatch

CALLS_IN_FLIGHT = 4  # further calls wait their turn, so this bounds the overspend too
_LOST_SHARE = 0.25  # of a student's time: with this much lost to the provider, its time-out is not its own
_TRIAL_SECONDS = 60


class NoAnswer(SchoolError):
    """The model gave no text. The gateway's `outage` or `stopped` says why, unless the request was at fault."""


class Broker:
    def __init__(self, account: Account, watch: HoldWatch, environ: Mapping[str, str]) -> None:
        self.account, self._watch, self._environ = account, watch, environ
        self._turns = threading.Semaphore(CALLS_IN_FLIGHT)
        self._lock = threading.Lock()
        self._idle: list[Upstream] = []
        self._calls: set[Call] = set()

    @property
    def outage(self) -> Outage | None:
        with self._lock:
            stranded = next(filter(None, (call.stranded() for call in self._calls)), None)
        return self.account.outage or (self.account.describe(stranded) if stranded else None)

    def serve(self, request: wires.ModelRequest, client: Client, seconds: float | None = None) -> None:
        if not self._turns.acquire(blocking=False):
            if not self._turns.acquire(timeout=seconds):
                return
            if client.gone():  # nobody is left to read what it would cost
                self._turns.release()
                return
        try:
            self._run(request, client, seconds)
        finally:
            self._turns.release()

    def explain_failure(self, time_limit: float | None) -> Outage | None:
        """Return the provider's part in a client's failure, if it had one. `time_limit` is the one that it ran past."""
        account = self.account
        if time_limit and (lost := account.lost_seconds) >= time_limit * _LOST_SHARE:
            return account.describe(ProviderFault("overload", 503, f"it kept the student waiting for {lost:.0f} s"))
        if not (rejection := account.rejection) or is_too_long(rejection):
            return None
        # No list of a provider's errors is whole. One that a sound request gets too is not about the request.
        account.rejection = None
        with contextlib.suppress(NoAnswer):
            self.try_out(_TRIAL_SECONDS)
        return account.describe(ProviderFault("account", 403, rejection)) if account.rejection == rejection else None

    def try_out(self, seconds: float) -> bool:
        """Make one small call that offers a tool, and say whether the model called it. Raises NoAnswer."""
        _, buffer = self._own_call(lambda wire: wires.trial_call(wire, self.account.model), seconds)
        reply = wires.parse(buffer.body)
        if buffer.status != 200 or wires.at(reply, "error"):
            raise self._no_answer(buffer, seconds)
        return wires.calls_a_tool(reply)

    def ask(self, system: str, prompt: str | wires.Turns, seconds: float) -> str:
        wire, buffer = self._own_call(lambda wire: wires.question(wire, self.account.model, system, prompt), seconds)
        if buffer.status == 200 and (text := wires.answer(wire, wires.parse(buffer.body))).strip():
            return text
        raise self._no_answer(buffer, seconds)

    def _own_call(self, write: Callable[[Wire], wires.ModelRequest], seconds: float) -> tuple[Wire, "_ReplyBuffer"]:
        wire: Wire = "messages" if self.account.model.api == "anthropic" else "chat"
        buffer = _ReplyBuffer()
        self.serve(write(wire), buffer, seconds)
        if wire == "chat" and buffer.status in (400, 404) and b"v1/responses" in buffer.body:
            wire, buffer = "responses", _ReplyBuffer()  # some of OpenAI's models are served there only, and say so
            self.serve(write(wire), buffer, seconds)
        return wire, buffer

    def _no_answer(self, buffer: "_ReplyBuffer", seconds: float) -> NoAnswer:
        reply = wires.parse(buffer.body)
        if wires.at(reply, "error", "type") == "timeout" or buffer.status is None:
            return NoAnswer(f"Model {self.account.name} did not answer in {seconds:g} s.")
        ending = wires.at(reply, "stop_reason") or wires.at(reply, "choices", 0, "finish_reason")
        empty = f"no text (it stopped with {ending})" if ending else "no text"  # perhaps all was spent on thinking
        cause = wires.at(reply, "error", "message") or (
            empty if buffer.status == 200 else buffer.body.decode(errors="replace")
        )
        return NoAnswer(f"No answer from model {self.account.name}: {one_line(str(cause), 600)}")

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _run(self, request: wires.ModelRequest, client: Client, seconds: float | None) -> None:
        with self._lock:
            upstream = self._idle.pop() if self._idle else Upstream(base_of(self.account.model), self._environ)
            call = Call(self.account, self._watch, upstream, request, client)
            self._calls.add(call)
        timer = None if seconds is None else threading.Timer(seconds, call.abort)
        try:
            with self._watch.cutting(call.abort), contextlib.suppress(OSError):  # a client that left; it was charged
                if timer:
                    timer.start()
                call.run()
        finally:
            if timer:
                timer.cancel()
                timer.join()
            with self._lock:
                self._calls.discard(call)
                if call.aborted.is_set() or self._watch.ended.is_set():
                    upstream.close()
                else:
                    self._idle.append(upstream)


class _ReplyBuffer:
    def __init__(self) -> None:
        self.status: int | None = None
        self.body = b""

    def reply(self, status: int, body: bytes, headers: Mapping[str, str]) -> None:
        self.status, self.body = status, body

    def stream(self, piece: bytes) -> None:
        self.status, self.body = 502, b"the provider sent a stream, which was not asked for"

    def end_stream(self, *, whole: bool) -> None:
        pass

    def gone(self) -> bool:
        return False
