"""One model call: admit it, send it, wait out what passes, pass the reply on and charge for it."""

import json
import math
import random
import threading
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Protocol

from school_actions.core.limits import KIB
from school_actions.gateway import images, parameters, wires
from school_actions.gateway.account import Account
from school_actions.gateway.endpoint import url_of
from school_actions.gateway.faults import ProviderFault, classify, error_in, is_free_refusal, message_of, refusal_in
from school_actions.gateway.stream import StreamRelay
from school_actions.gateway.upstream import ConnectionBroken, Upstream
from school_actions.gateway.usage import TokenCounter
from school_actions.gateway.watch import HoldWatch

FIRST_WAIT, LONGEST_WAIT = 1.0, 20.0  # seconds before a repeat, doubling from the one to the other
_QUICK_REPEATS = 2  # after a fault that may as well be a wrong address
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
        self._images = account.images
        self._body = wires.routed(images.attached(request, self._images), account.model)
        self._counter: TokenCounter | None = None
        self._streaming = False  # whether the client has had part of a reply
        self._waiting_out: ProviderFault | None = None
        self._repeats = 0
        self._deadline: float | None = None  # for repeats, from the first fault on
        self.aborted = threading.Event()

    def run(self) -> None:
        renewed = False
        while not self._refused():
            key = self._account.key.value
            fault = self._exchange(key)
            if fault is None:
                return
            if self.aborted.is_set() or self._account.budget_stop:
                self._refused()
                return
            if fault.kind == "provider" and fault.transient and self._account.served:
                fault = replace(fault, kind="overload")  # the address is right, and there is a conversation to keep
            if self._streaming:
                self._give_up(fault, waited=False)
                return
            if fault.kind == "key" and not renewed and self._account.key.renew(key):
                renewed = True
            elif not self._wait_out(fault):
                self._give_up(fault, waited=fault.transient and not self._client.gone())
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

    def _wait_out(self, fault: ProviderFault) -> bool:
        """Wait for the fault to pass, and say whether to repeat the call. Jitter keeps parallel runs apart."""
        if not fault.transient or (fault.kind == "provider" and self._repeats >= _QUICK_REPEATS):
            return False
        began = time.monotonic()
        self._deadline = self._deadline or began + 60 * self._account.model.wait_minutes
        if began + (fault.wait or 0) >= self._deadline:
            return False
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2 ** min(self._repeats, 16)) * random.uniform(0.5, 1)
        end = min(self._deadline, began + max(backoff, (fault.wait or 0) * random.uniform(1, 1.2)))
        self._waiting_out, self._repeats = fault, self._repeats + 1
        while (left := end - time.monotonic()) > 0 and not self.aborted.wait(min(left, _TICK)):
            if self._client.gone():
                return False
        self._waiting_out = None
        self._account.lose(time.monotonic() - began)
        return True

    def _give_up(self, fault: ProviderFault, *, waited: bool) -> None:
        outage = self._account.failed(fault, waited=waited)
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
        size = max(1, len(data) - images.excess_bytes(self._images))
        counter = self._counter = TokenCounter(request.wire, self._body, size)
        self._account.open(counter)
        try:
            url = url_of(model, request.wire, request.query, stream=bool(self._body.get("stream")))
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
        if self._images and images.may_be_refused(status, data):
            self._images = self._account.images = ()
            self._body = wires.routed(self._request, self._account.model)
            self._upstream.release()
            return self._exchange(key)
        error = wires.error_of(data)
        fault = classify(status, headers, error, time.time())
        if fault is None:
            self._account.rejection = message_of(error, status)
            self._client.reply(status, self._account.key.scrub(data), {})
        return fault

    def _pass_whole(self, counter: TokenCounter, headers: Mapping[str, str]) -> ProviderFault | None:
        data = self._upstream.read()
        reply = wires.parse(data)
        if reply is None:
            return ProviderFault("provider", 502, "the reply is not a JSON object")
        counter.whole(reply)
        if refusal := refusal_in(reply):  # the client gets none of it, since it may hold a tool call
            self._account.settle(counter, billed=counter.text_bytes > 0 or not is_free_refusal(reply))
            return refusal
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
        relay, begun, checked = StreamRelay(self._stream), False, 0
        try:
            for lines in self._upstream.lines():
                for line in lines:
                    payload = line[5:].strip() if line.startswith(b"data:") else b""
                    event = wires.parse(payload) if payload else None
                    if payload == b"[DONE]":
                        counter.complete = counter.ended = True
                    elif event and (fault := self._read_event(event, counter, headers, begun=begun)):
                        relay.pass_on(has_text=counter.text_bytes > 0)
                        return fault
                    begun = begun or counter.text_bytes > 0
                    if not (self._request.hides_usage and event and event.get("usage") and not event.get("choices")):
                        relay.add(line, event)
                if counter.ended:  # charge first: the client may start its next call the moment that it reads this
                    self._finish(counter)
                    relay.finish()
                relay.pass_on(has_text=begun)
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
        relay.finish()
        self._client.end_stream(whole=True)
        return None

    def _read_event(
        self, event: wires.Json, counter: TokenCounter, headers: Mapping[str, str], *, begun: bool
    ) -> ProviderFault | None:
        """Count one event of a stream, and return the fault that it tells of. `begun`: text came before it."""
        counter.event(event)
        if refusal := refusal_in(event):
            self._account.settle(counter, billed=begun or not is_free_refusal(event))
            return refusal
        if not (error := error_in(event)):
            return None
        fault = classify(200, headers, error, time.time())
        busy = fault is not None and fault.kind in ("overload", "rate_limit")
        billed = begun or (counter.has_work and not busy)
        self._account.settle(counter, billed=billed)
        counter.complete = True
        return replace(fault, transient=False) if fault and billed else fault

    def _finish(self, counter: TokenCounter) -> None:
        self._account.settle(counter, billed=True)
        self._account.succeeded()

    def _stream(self, piece: bytes) -> None:
        self._streaming = True
        self._client.stream(self._account.key.scrub(piece))
