"""One model call: admit it, send it, wait out what passes, pass the reply on and charge for it."""

import json
import math
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from school_actions.core.limits import KIB
from school_actions.gateway import parameters, wires
from school_actions.gateway.account import Account
from school_actions.gateway.endpoint import url_of
from school_actions.gateway.faults import ProviderFault, classify, error_in
from school_actions.gateway.upstream import ConnectionBroken, Upstream
from school_actions.gateway.usage import TokenCounter
from school_actions.gateway.watch import HoldWatch

WAIT_SECONDS = 120  # that one call may spend waiting to be repeated
# Seconds before each repeat, unless the provider names a wait.
BACKOFF = {"rate_limit": (1, 2, 4, 8, 16), "provider": (0.5, 1.5)}
_CHECK_BYTES = 16 * KIB  # of streamed text, between looks at the budget
_TICK = 0.05


class Client(Protocol):
    """Whoever waits for the reply. Writing to one that has left raises OSError."""

    def reply(self, status: int, body: bytes, headers: Mapping[str, str]) -> None: ...

    def stream(self, piece: bytes) -> None: ...

    def end_stream(self, *, whole: bool) -> None: ...

    def gone(self) -> bool: ...


class Call:
    def __init__(
        self, account: Account, watch: HoldWatch, upstream: Upstream, request: wires.ModelRequest, client: Client
    ) -> None:
        self._account, self._watch, self._upstream = account, watch, upstream
        self._request, self._client = request, client
        self._body = wires.routed(request, account.model)
        self._counter: TokenCounter | None = None
        self._streaming = False  # whether the client has had part of a reply
        self._waiting_out: ProviderFault | None = None
        self.aborted = threading.Event()

    def run(self) -> None:
        waits: list[float] = []
        renewed = False
        while not self._refused():
            key = self._account.key.value
            fault = self._exchange(key)
            if fault is None:
                return
            if self.aborted.is_set() or self._account.budget_stop:
                self._refused()
                return
            if not self._streaming and fault.kind == "key" and not renewed and self._account.key.renew(key):
                renewed = True
            elif self._streaming or not self._wait_out(fault, waits):
                self._give_up(fault)
                return

    def abort(self) -> None:
        """End the call, from any thread. When this returns, it is charged."""
        if fault := self._waiting_out:  # first, since the waiting thread forgets it on waking
            self._account.failed(fault)
        self.aborted.set()
        if counter := self._counter:
            self._account.settle(counter, billed=self._upstream.delivered)
        self._upstream.cut()

    def stranded(self) -> ProviderFault | None:
        """The fault that was being waited out when the client left, such as a student whose time ran out."""
        fault = self._waiting_out
        return fault if fault and self._client.gone() else None

    def _refused(self) -> bool:
        if stop := self._watch.stopped():
            refusal: tuple[int, str, str] | None = (402, stop.kind, stop.detail)
        elif self.aborted.is_set():
            refusal = (504, "timeout", "The call was ended before the model answered.")
        else:
            refusal = self._account.refusal()
        if refusal:
            self._fail(*refusal, {"x-should-retry": "false"})
        return refusal is not None

    def _wait_out(self, fault: ProviderFault, waits: list[float]) -> bool:
        """Wait for the fault to pass, and say whether to repeat the call."""
        if not fault.transient or len(waits) >= len(BACKOFF[fault.kind]):
            return False
        waits.append(BACKOFF[fault.kind][len(waits)] if fault.wait is None else max(fault.wait, _TICK))
        if sum(waits) > WAIT_SECONDS:
            return False
        self._waiting_out, end = fault, time.monotonic() + waits[-1]
        while (left := end - time.monotonic()) > 0 and not self.aborted.wait(min(left, _TICK)):
            if self._client.gone():
                return False
        self._waiting_out = None
        return True

    def _give_up(self, fault: ProviderFault) -> None:
        outage = self._account.failed(fault)
        headers = {"retry-after": str(math.ceil(fault.wait))} if fault.wait else {}
        headers |= {"x-should-retry": "false"} if self._account.lasting else {}
        self._fail(fault.status, fault.kind, outage.detail, headers)

    def _fail(self, status: int, kind: str, message: str, headers: Mapping[str, str]) -> None:
        body = wires.error_body(kind, message)
        if self._streaming:
            self._client.stream(b"\nevent: error\ndata: " + body + b"\n\n")
            self._client.end_stream(whole=False)
        else:
            self._client.reply(status, body, headers)

    def _exchange(self, key: str | None) -> ProviderFault | None:
        """Ask the provider once. None means that the client has its answer."""
        request, model = self._request, self._account.model
        self._body = parameters.avoiding(self._body, self._account.unwanted)
        data = json.dumps(self._body, separators=(",", ":")).encode()
        counter = self._counter = TokenCounter(request.wire, self._body, len(data))
        self._account.open(counter)
        try:
            url = url_of(model, request.wire, request.query)
            status, headers = self._upstream.post(url, wires.headers_for(request, model, key), data)
            if status != 200:
                self._account.settle(counter, billed=False)
                return self._pass_error(status, headers, key)
            kind = headers.get("content-type", "").lower()
            if "event-stream" in kind or (self._body.get("stream") and "json" not in kind):
                return self._pass_stream(counter, headers)
            return self._pass_whole(counter, headers)
        except ConnectionBroken as error:
            # What may have been billed is not repeated unasked.
            cause = f"the reply broke off: {error}" if self._upstream.delivered else str(error)
            return ProviderFault("provider", 502, cause, transient=not self._upstream.delivered)
        finally:
            self._account.settle(counter, billed=self._upstream.delivered)
            self._upstream.release()

    def _pass_error(self, status: int, headers: Mapping[str, str], key: str | None) -> ProviderFault | None:
        data = self._upstream.read()
        if status in (400, 422) and b"stream_options" in data and self._body.pop("stream_options", None):
            self._upstream.release()
            return self._exchange(key)  # a server that does not know the option; its usage may have to be estimated
        if status == 400 and (name := parameters.refused(self._body, data.decode(errors="replace"))):
            self._account.unwanted.add(name)
            self._upstream.release()
            return self._exchange(key)
        reply = wires.parse(data)
        error = (reply.get("error") or reply) if reply else data.decode(errors="replace")
        fault = classify(status, headers, error, time.time())
        if fault is None:
            self._client.reply(status, self._account.key.scrub(data), {})
        return fault

    def _pass_whole(self, counter: TokenCounter, headers: Mapping[str, str]) -> ProviderFault | None:
        data = self._upstream.read()
        reply = wires.parse(data)
        if reply is None:
            return ProviderFault("provider", 502, "the reply is not a JSON object")
        counter.whole(reply)
        error = error_in(reply)
        billed = not error or counter.has_work
        self._account.settle(counter, billed=billed)
        if not error:
            self._account.succeeded()
        elif fault := classify(200, headers, error, time.time()):
            return replace(fault, transient=False) if billed else fault
        self._client.reply(200, self._account.key.scrub(data), {})
        return None

    def _pass_stream(self, counter: TokenCounter, headers: Mapping[str, str]) -> ProviderFault | None:
        begun, checked = False, 0
        try:
            for lines in self._upstream.lines():
                passed: list[bytes] = []
                for line in lines:
                    payload = line[5:].strip() if line.startswith(b"data:") else b""
                    event = wires.parse(payload) if payload else None
                    if event:
                        counter.event(event)
                    if event and (error := error_in(event)):
                        fault = classify(200, headers, error, time.time())
                        self._account.settle(counter, billed=begun or counter.has_work)
                        if fault:
                            self._stream(passed if begun else [])
                            return replace(fault, transient=False) if counter.has_work else fault
                        counter.complete = True
                    elif payload == b"[DONE]":
                        counter.complete = counter.ended = True
                    begun = begun or event is not None
                    if not (self._request.hides_usage and event and event.get("usage") and not event.get("choices")):
                        passed.append(line)
                if counter.ended:  # charge first: the client may start its next call the moment that it reads this
                    self._finish(counter)
                self._stream(passed)
                if counter.text_bytes - checked > _CHECK_BYTES and not counter.complete:
                    checked = counter.text_bytes
                    if self._account.overruns(counter):
                        raise ConnectionBroken("it ran over the budget")
        except ConnectionBroken:
            if not counter.ended:
                raise
        if not counter.complete:
            raise ConnectionBroken("the stream ended before the model had finished")
        self._finish(counter)
        self._client.end_stream(whole=True)
        return None

    def _finish(self, counter: TokenCounter) -> None:
        self._account.settle(counter, billed=True)
        self._account.succeeded()

    def _stream(self, lines: list[bytes]) -> None:
        if lines:
            self._streaming = True
            self._client.stream(self._account.key.scrub(b"".join(lines)))
