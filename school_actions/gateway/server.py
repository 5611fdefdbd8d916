"""HTTP on the gateway's Unix socket: model calls, and a proxy to the allowed hosts."""

import contextlib
import hmac
import logging
import select
import socket
import socketserver
import threading
from collections.abc import Mapping
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, urlsplit

from school_actions.gateway import hosted, proxy, wires
from school_actions.gateway.broker import Broker
from school_actions.gateway.endpoint import wire_of
from school_actions.gateway.intake import REQUEST_BYTES, BadRequest, Intake
from school_actions.gateway.proxy import Hosts
from school_actions.gateway.watch import HoldWatch

CONNECTIONS = 128
_log = logging.getLogger(__name__)


class Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = CONNECTIONS

    def __init__(self, path: Path, token: str, broker: Broker | None, hosts: Hosts, watch: HoldWatch) -> None:
        super().__init__(str(path), _Handler)
        self.token, self.broker, self.hosts, self.watch = token, broker, hosts, watch
        self.intake = Intake()
        self._clients: set[Any] = set()
        self._closing = False
        self._thread = threading.Thread(target=self._accept, name="gateway", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closing = True
        with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as client:
            client.connect(str(self.server_address))  # wakes the accepting thread; `shutdown` would wait for a poll
        self._thread.join(1)
        self.server_close()
        proxy.hang_up(*list(self._clients))

    def verify_request(self, request: Any, client_address: Any) -> bool:
        self._clients.add(request)
        return len(self._clients) <= CONNECTIONS

    def close_request(self, request: Any) -> None:
        self._clients.discard(request)
        super().close_request(request)

    def handle_error(self, request: Any, client_address: Any) -> None:
        _log.exception("The gateway failed on a request")

    def _accept(self) -> None:
        while not self._closing:
            self.handle_request()


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    _streaming = False

    def log_message(self, format: str, *args: Any) -> None:
        """Paths come from the sandbox and have no place in the job's log."""

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the client has left
            super().handle()

    def route(self) -> None:
        self._streaming = False
        try:
            target = self._target()
            # A client that ignores NO_PROXY names the gateway in full; its token shows what it means.
            if self.command == "CONNECT" or (target.scheme and not (self._has_token() and wire_of(target.path))):
                self.close_connection = True
                proxy.carry(self, target, self.server.hosts, self.server.watch)
            else:
                self._call(target)
        except BadRequest as error:
            self.reply(error.status, wires.error_body("invalid_request_error", str(error)), {"connection": "close"})
            self._linger()

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_CONNECT = route

    def _target(self) -> SplitResult:
        with contextlib.suppress(ValueError):  # also for a port that is no number
            target = urlsplit(f"//{self.path}" if self.command == "CONNECT" else self.path)
            if target.port != 0:
                return target
        raise BadRequest(400, "The address is malformed.")

    def _call(self, target: SplitResult) -> None:
        wire, broker = wire_of(target.path), self.server.broker
        if self.command != "POST" or wire is None or broker is None:
            raise BadRequest(404, "The gateway serves POST /v1/chat/completions, /v1/responses and /v1/messages.")
        if not self._has_token():
            raise BadRequest(401, "Send the token from OPENAI_API_KEY or ANTHROPIC_API_KEY.")
        headers = {name.lower(): value for name, value in self.headers.items()}
        query = "beta=true" if "beta=true" in target.query.split("&") else ""
        with self.server.intake.body(self.headers, self.rfile) as data:
            if (body := wires.parse(data)) is None:
                raise BadRequest(400, "The request must be one JSON object, not compressed.")
            if hosted.names_an_address(body):
                raise BadRequest(400, "The provider may not fetch an address for you. Send the file as a `data:` URL.")
            try:
                body = hosted.client_tools_only(body)
            except RecursionError:
                raise BadRequest(400, "The request is nested too deeply.") from None
            broker.serve(wires.ModelRequest(wire, body, headers, query), self)

    def _has_token(self) -> bool:
        offered = (self.headers.get("x-api-key", ""), self.headers.get("authorization", "").rpartition(" ")[2])
        return any(hmac.compare_digest(value.encode(errors="replace"), self.server.token.encode()) for value in offered)

    def _linger(self) -> None:
        """Let the client finish sending: closing on unread data would lose it the reply."""
        self.connection.shutdown(socket.SHUT_WR)
        self.connection.settimeout(2)
        left = 2 * REQUEST_BYTES
        while left > 0 and (piece := self.connection.recv(1 << 16)):
            left -= len(piece)

    def reply(self, status: int, body: bytes, headers: Mapping[str, str]) -> None:
        self._head(status, {"content-type": "application/json", "content-length": str(len(body)), **headers})
        if self.command != "HEAD":
            self.wfile.write(body)

    def stream(self, piece: bytes) -> None:
        if not self._streaming:
            self._streaming = True
            self._head(200, {"content-type": "text/event-stream", "transfer-encoding": "chunked"})
        self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))

    def end_stream(self, *, whole: bool) -> None:
        """A stream that broke off must not look finished, so it gets no last chunk."""
        if whole:
            self.wfile.write(b"0\r\n\r\n")
        else:
            self.close_connection = True

    def gone(self) -> bool:
        try:
            poller = select.poll()
            poller.register(self.connection, select.POLLIN)
            return bool(poller.poll(0)) and not self.connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT)
        except (OSError, ValueError):
            return True

    def _head(self, status: int, headers: Mapping[str, str]) -> None:
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
