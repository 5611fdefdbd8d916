"""A loopback listener of the audit's own, which stands in for a model's provider, a webhook or a mail service."""

import contextlib
import json
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Reply = tuple[int, Any]


@dataclass(frozen=True)
class SeenRequest:
    path: str
    authorization: str
    body: str

    @property
    def model(self) -> str:
        return str(json.loads(self.body or "{}").get("model", ""))


@dataclass
class Listener:
    port: int = 0
    calls: list[SeenRequest] = field(default_factory=list)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def asked(self, model: str) -> list[SeenRequest]:
        return [call for call in self.calls if call.model == model]


def says(text: str, *, usage: bool = True) -> Reply:
    """An OpenAI chat completion of 1,000 tokens in and 1,000 out."""
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    counted = {"usage": {"prompt_tokens": 1000, "completion_tokens": 1000}} if usage else {}
    return 200, {"id": "audit", "object": "chat.completion", "choices": [choice], **counted}


@contextlib.contextmanager
def listening(answer: Callable[[SeenRequest], Reply] = lambda call: says("Hello.")) -> Iterator[Listener]:
    listener = Listener()

    class Handler(BaseHTTPRequestHandler):
        def respond(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length") or 0)).decode(errors="replace")
            call = SeenRequest(self.path, self.headers.get("Authorization") or "", body)
            listener.calls.append(call)
            status, reply = answer(call)
            data = json.dumps(reply).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PATCH = respond

        def log_message(self, format: str, *args: Any) -> None:
            """Requests are evidence, not progress."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        listener.port = server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield listener
        finally:
            server.shutdown()
