"""A scripted model provider on loopback: OpenAI chat, OpenAI responses and Anthropic messages, streamed or not.

    with ModelServer(shell("sed -i s/a/b/ x.py"), say("Fixed."), error(429, headers={"retry-after": "1"})) as server:
        config = {"models": {"small": server.model()}}        # server.model(api="anthropic", price=None, ...)
        environ = {**os.environ, **server.environ}            # the key, under the name that `model()` gives
        ...
        server.requests[0].text                               # also .body, .headers, .path, .model, .tools, .key

Replies are served in order and the last one repeats. Any of them may be a function from `Request` to `Reply`.
"""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

KEY_ENV = "SCRIPTED_MODEL_KEY"
KEY = "real-7f3a9c1e5b2d4086"  # of no known shape, so only a redactor that was told the value can find it
_WIRES = {"/chat/completions": "chat", "/responses": "responses", "/messages": "messages"}
_SHELLS = {"bash": "command", "Bash": "command", "exec_command": "cmd", "terminal": "command"}


@dataclass(frozen=True)
class Tokens:
    input: int = 100  # cache tokens included, on every wire
    output: int = 20  # reasoning tokens included
    cache_read: int = 0
    cache_write: int = 0
    reasoning: int = 0


@dataclass(frozen=True)
class Request:
    path: str  # with its query
    wire: str  # chat, responses or messages
    headers: dict[str, str]  # names in lower case
    body: dict[str, Any]

    @property
    def model(self) -> str:
        return self.body.get("model", "")

    @property
    def key(self) -> str | None:
        return self.headers.get("x-api-key") or self.headers.get("authorization", "").removeprefix("Bearer ") or None

    @property
    def text(self) -> str:
        """Every string of the conversation, system prompt and tool results included."""
        return "\n".join(_strings([self.body.get(part) for part in ("system", "instructions", "messages", "input")]))

    @property
    def tools(self) -> list[str]:
        return [tool.get("function", tool).get("name", "") for tool in self.body.get("tools") or []]


@dataclass(frozen=True)
class Reply:
    text: str = ""
    command: str | None = None  # a call of whichever shell tool the request offers
    call: tuple[str, dict[str, Any]] | None = None  # a call of any tool
    thinking: str = ""  # a signed block, on the messages wire
    usage: Tokens | None = field(default_factory=Tokens)  # None: the reply reports none
    status: int = 200
    body: Any = None  # sent as it is (bytes) or as JSON, in place of a model's reply
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0  # seconds before the first byte; closing the server ends the wait
    pause: float | threading.Event = 0  # after the first piece of streamed text: seconds, or until the event is set
    repeat: int = 1  # how many times a stream sends `text`
    cut: bool = False  # drop the connection after the text, before the usage
    event: dict[str, Any] | None = None  # an error object that ends a 200 stream after the text


def say(text: str, **options: Any) -> Reply:
    return Reply(text=text, **options)


def shell(command: str, text: str = "", **options: Any) -> Reply:
    return Reply(text=text, command=command, **options)


def tool(name: str, arguments: dict[str, Any], **options: Any) -> Reply:
    return Reply(call=(name, arguments), **options)


def error(status: int, message: str = "Scripted error.", *, headers: dict[str, str] | None = None, **fields) -> Reply:
    """`fields` go into the error object: `error(429, type="insufficient_quota")`."""
    body = {"type": "error", "error": {"type": "api_error", "message": message, **fields}}
    return Reply(status=status, body=body, headers=headers or {})


class ModelServer:
    """Refuses any key but `key` with a 401 that quotes it, as real providers do. `key=None` asks for none."""

    def __init__(self, *script: Reply | Callable[[Request], Reply], key: str | None = KEY, port: int = 0) -> None:
        self.script = list(script) or [say("Hello.")]
        self.key = key
        self.requests: list[Request] = []
        self.strays: list[str] = []  # paths asked for that are no model call
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._http = _Server(("127.0.0.1", port), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.base_url = f"{self.url}/v1"
        self.environ = {KEY_ENV: key} if key else {}

    def __enter__(self) -> "ModelServer":
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def model(self, **changes: Any) -> dict[str, Any]:
        """An entry for `models` in the config. A default reply costs $0.0003. None removes a key."""
        entry = {"api": "openai", "name": "scripted", "base_url": self.base_url, "price": {"input": 2, "output": 5}}
        entry |= {"key_env": KEY_ENV if self.key else None, **changes}
        return {name: value for name, value in entry.items() if value is not None}

    def reply_to(self, request: Request) -> tuple[Reply, int]:
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        if self.key and request.key != self.key:
            return error(401, f"Incorrect API key provided: {request.key}", type="authentication_error"), number
        entry = self.script[min(number, len(self.script)) - 1]
        return (entry(request) if callable(entry) else entry), number


class _Server(ThreadingHTTPServer):
    owner: ModelServer
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # a client that leaves early is part of many tests
            super().handle()

    def do_GET(self) -> None:
        self.server.owner.strays.append(self.path)
        self._send(Reply(status=404), {"error": {"message": "No such path."}})

    def do_POST(self) -> None:
        data = self.rfile.read(int(self.headers.get("content-length", 0)))
        wire = next((name for end, name in _WIRES.items() if self.path.split("?")[0].endswith("/v1" + end)), None)
        if wire is None:
            return self.do_GET()
        request = Request(self.path, wire, {k.lower(): v for k, v in self.headers.items()}, json.loads(data))
        reply, number = self.server.owner.reply_to(request)
        self.server.owner.closing.wait(reply.delay)
        if reply.body is not None:
            return self._send(reply, reply.body)
        whole, events = _SHAPES[wire](request, reply, number)
        return self._stream(reply, events) if request.body.get("stream") else self._send(reply, whole)

    def _head(self, reply: Reply, headers: dict[str, str]) -> None:
        self.send_response(reply.status)
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, reply: Reply, body: Any) -> None:
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self._head(reply, {"content-type": "application/json", "content-length": str(len(data))})
        self.wfile.write(data[: len(data) // 2] if reply.cut else data)
        self.close_connection = self.close_connection or reply.cut

    def _stream(self, reply: Reply, events: Iterator[Any]) -> None:
        self._head(reply, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        for event in events:
            if event is _FIRST_TEXT and isinstance(reply.pause, threading.Event):
                while not (reply.pause.wait(0.01) or self.server.owner.closing.is_set()):
                    pass
            elif event is _FIRST_TEXT:
                self.server.owner.closing.wait(reply.pause)
            elif event is _ALL_TEXT and reply.cut:
                self.close_connection = True
                return
            elif event is _ALL_TEXT and reply.event:
                self._event({"type": "error", "error": reply.event})
                break
            elif event is not _ALL_TEXT:
                self._event(event)
        self.wfile.write(b"0\r\n\r\n")

    def _event(self, event: Any) -> None:
        name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
        data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


_FIRST_TEXT, _ALL_TEXT = object(), object()  # the places in a stream where a script can interfere


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _call(request: Request, reply: Reply) -> tuple[str, dict[str, Any]] | None:
    if reply.command is None:
        return reply.call
    name = next((n for n in request.tools if n in _SHELLS), "exec_command" if request.wire == "responses" else "bash")
    return name, {_SHELLS[name]: reply.command}


def _text(reply: Reply, event: dict[str, Any]) -> Iterator[Any]:
    for number in range(reply.repeat):
        if reply.text:
            yield event
        if number == 0:
            yield _FIRST_TEXT
    yield _ALL_TEXT


def _openai_usage(used: Tokens | None, into: str, out: str) -> dict[str, Any]:
    if used is None:
        return {}
    usage = {
        f"{into}_tokens": used.input,
        f"{out}_tokens": used.output,
        "total_tokens": used.input + used.output,
        f"{into}_tokens_details": {"cached_tokens": used.cache_read, "cache_write_tokens": used.cache_write},
        f"{out}_tokens_details": {"reasoning_tokens": used.reasoning},
    }
    return {"usage": usage}


def _chat(request: Request, reply: Reply, number: int) -> tuple[Any, Iterator[Any]]:
    head = {"id": f"chatcmpl-{number}", "created": 1, "model": request.model}
    usage, calls, finish = _openai_usage(reply.usage, "prompt", "completion"), {}, "stop"
    if call := _call(request, reply):
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        calls = {"tool_calls": [{"index": 0, "id": f"call_{number}", "type": "function", "function": function}]}
        finish = "tool_calls"

    def chunk(delta: dict[str, Any], finish_reason: str | None = None) -> dict[str, Any]:
        choice = {"index": 0, "delta": delta, "finish_reason": finish_reason}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    def events() -> Iterator[Any]:
        yield chunk({"role": "assistant", "content": ""})
        yield from _text(reply, chunk({"content": reply.text}))
        if calls:
            yield chunk(calls)
        yield chunk({}, finish)
        if usage and (request.body.get("stream_options") or {}).get("include_usage"):
            yield {**chunk({}), "choices": [], **usage}
        yield "[DONE]"

    choice = {"index": 0, "message": {"role": "assistant", "content": reply.text, **calls}, "finish_reason": finish}
    return {**head, "object": "chat.completion", "choices": [choice], **usage}, events()


def _responses(request: Request, reply: Reply, number: int) -> tuple[Any, Iterator[Any]]:
    head = {"id": f"resp_{number}", "object": "response", "created_at": 1, "model": request.model}
    items: list[dict[str, Any]] = []
    call = _call(request, reply)
    if reply.text or not call:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        items.append({"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content})
    if call:
        ids = {"id": f"fc_{number}", "call_id": f"call_{number}"}
        items.append({"type": "function_call", **ids, "name": call[0], "arguments": json.dumps(call[1])})
    whole = {**head, "status": "completed", "output": items, **_openai_usage(reply.usage, "input", "output")}

    def events() -> Iterator[Any]:
        yield {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}
        if reply.text:
            yield {"type": "response.output_item.added", "output_index": 0, "item": {**items[0], "content": []}}
        place = {"item_id": f"msg_{number}", "output_index": 0, "content_index": 0}
        yield from _text(reply, {"type": "response.output_text.delta", **place, "delta": reply.text})
        for index, item in enumerate(items):
            if item["type"] == "function_call":
                yield {"type": "response.output_item.added", "output_index": index, "item": {**item, "arguments": ""}}
            yield {"type": "response.output_item.done", "output_index": index, "item": {**item, "status": "completed"}}
        yield {"type": "response.completed", "response": whole}

    return whole, events()


def _messages(request: Request, reply: Reply, number: int) -> tuple[Any, Iterator[Any]]:
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request.model}
    call, usage, first, last = _call(request, reply), {}, {}, {}
    if used := reply.usage:
        given = {
            "input_tokens": used.input - used.cache_read - used.cache_write,
            "cache_read_input_tokens": used.cache_read,
            "cache_creation_input_tokens": used.cache_write,
        }
        usage = {"usage": {**given, "output_tokens": used.output}}
        first, last = {"usage": {**given, "output_tokens": 1}}, {"usage": {"output_tokens": used.output}}
    texts = [{"type": "text", "text": reply.text}] if reply.text or not call else []
    uses = [{"type": "tool_use", "id": f"toolu_{number}", "name": call[0], "input": call[1]}] if call else []
    signed = {"type": "thinking", "thinking": reply.thinking, "signature": f"signed: {reply.thinking}"}
    thoughts = [signed] if reply.thinking else []
    stop = {"stop_reason": "tool_use" if call else "end_turn", "stop_sequence": None}

    def events() -> Iterator[Any]:
        yield {"type": "message_start", "message": {**head, "content": [], "stop_reason": None, **first}}
        for thought in thoughts:
            yield {"type": "content_block_start", "index": 0, "content_block": thought}
            yield {"type": "content_block_stop", "index": 0}
        at = len(thoughts)
        if texts:
            yield {"type": "content_block_start", "index": at, "content_block": {"type": "text", "text": ""}}
        delta = {"type": "text_delta", "text": reply.text}
        yield from _text(reply, {"type": "content_block_delta", "index": at, "delta": delta})
        if texts:
            yield {"type": "content_block_stop", "index": at}
        for use in uses:
            delta = {"type": "input_json_delta", "partial_json": json.dumps(use["input"])}
            yield {"type": "content_block_start", "index": at + len(texts), "content_block": {**use, "input": {}}}
            yield {"type": "content_block_delta", "index": at + len(texts), "delta": delta}
            yield {"type": "content_block_stop", "index": at + len(texts)}
        yield {"type": "message_delta", "delta": stop, **last}
        yield {"type": "message_stop"}

    return {**head, "content": thoughts + texts + uses, **stop, **usage}, events()


_SHAPES = {"chat": _chat, "responses": _responses, "messages": _messages}
