"""A gateway in front of a scripted provider, and an HTTP client for its socket."""

import contextlib
import http.client
import json
import socket
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from school_actions.core.config.root import Config
from school_actions.gateway.session import Budget, Gateway, open_gateway
from tests.support.model_server import ModelServer

PATHS = {"chat": "/v1/chat/completions", "responses": "/v1/responses", "messages": "/v1/messages?beta=true"}


class Connection(http.client.HTTPConnection):
    def __init__(self, gateway: Gateway) -> None:
        super().__init__("gateway", timeout=30)
        self.gateway = gateway

    def connect(self) -> None:
        self.sock = socket.socket(socket.AF_UNIX)
        self.sock.settimeout(30)
        self.sock.connect(str(self.gateway.socket))

    def start(self, wire: str = "chat", token: str | None = None, **fields: Any) -> "Connection":
        body = {"model": "whatever", "input" if wire == "responses" else "messages": [{"content": "Hi"}], **fields}
        token = token or self.gateway.token
        key = {"x-api-key": token} if wire == "messages" else {"authorization": f"Bearer {token}"}
        self.request("POST", PATHS[wire], json.dumps(body), key)
        return self

    def answer(self) -> "Answer":
        response = self.getresponse()
        try:
            data, whole = response.read(), True
        except http.client.IncompleteRead as error:
            data, whole = error.partial, False
        return Answer(response.status, dict(response.getheaders()), data.decode(), whole)


@dataclass
class Answer:
    status: int
    headers: dict[str, str]
    text: str
    whole: bool


def call(gateway: Gateway, wire: str = "chat", **fields: Any) -> Answer:
    with contextlib.closing(Connection(gateway)) as connection:
        return connection.start(wire, **fields).answer()


def fetch(gateway: Gateway, method: str, path: str, body: Any = None, headers: dict[str, str] | None = None) -> Answer:
    with contextlib.closing(Connection(gateway)) as connection:
        connection.request(method, path, body, headers or {})
        return connection.answer()


def gateway_to(server: ModelServer, *, model=None, budget=None, environ=None, **options: Any):
    config = Config.model_validate({"models": {"small": server.model(**(model or {}))}})
    environ = server.environ if environ is None else environ
    return open_gateway(config, "small", budget or Budget(3, 1_000_000), environ, **options)


@contextlib.contextmanager
def rig(*script: Any, **options: Any) -> Iterator[tuple[Gateway, ModelServer]]:
    with ModelServer(*script) as server, gateway_to(server, **options) as gateway:
        yield gateway, server


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
