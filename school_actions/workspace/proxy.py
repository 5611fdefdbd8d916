"""The HTTP proxy of set-up jobs. It records the hosts that they reach, and refuses those that are not allowed."""

import base64
import contextlib
import socket
import socketserver
import ssl
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import SplitResult, unquote, urlsplit, urlunsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

from school_actions.host import places
from school_actions.workspace.hosts import REFUSAL

_CONNECT_SECONDS = 30
_PIECE = 1 << 16
_HOP_HEADERS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")


@dataclass
class Traffic:
    """Hosts, each as `host:port`."""

    asked: list[str] = field(default_factory=list)  # and allowed
    refused: list[str] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)


@contextlib.contextmanager
def serving(allows: Callable[[str, int], bool], onward: Mapping[str, str]) -> Iterator[tuple[Path, Traffic]]:
    """Serve on a Unix socket. `onward` has the machine's own proxies by scheme, and under `no` their exceptions."""
    traffic = Traffic()

    class Handler(_Handler):
        def carry(self) -> None:
            with contextlib.suppress(OSError):  # the job hung up
                self.answer(allows, onward, traffic)

        do_CONNECT = do_GET = do_HEAD = do_POST = do_PUT = do_OPTIONS = carry

    with places.socket_folder() as folder, _Server(str(folder / "proxy.sock"), Handler) as server:
        (folder / "proxy.sock").chmod(0o666)  # a container may run as another user; the folder is private
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield folder / "proxy.sock", traffic
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256  # installers open many connections at once


class _Handler(BaseHTTPRequestHandler):
    def answer(self, allows: Callable[[str, int], bool], onward: Mapping[str, str], traffic: Traffic) -> None:
        tunnel = self.command == "CONNECT"
        try:
            target = urlsplit(f"https://{self.path}" if tunnel else self.path)
            host, port = target.hostname or "", target.port or (443 if tunnel else 80)
            length = int(self.headers.get("Content-Length") or 0)
        except ValueError:
            self.send_error(400)
            return
        if not host or not (tunnel or target.scheme == "http") or "Transfer-Encoding" in self.headers:
            self.send_error(400)
            return
        name = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if not allows(host, port):
            traffic.refused.append(name)
            self.send_error(403, "Not in verify.hosts", REFUSAL.format(name))
            return
        traffic.asked.append(name)
        address = "" if proxy_bypass_environment(name, onward) else onward.get(target.scheme, "")
        try:
            proxy = urlsplit(address if "://" in address else f"http://{address}") if address else None
            outer = _through(proxy, name if tunnel else None) if proxy else _connect(host, port)
        except (OSError, ValueError) as error:
            traffic.unreachable.append(name)
            self.send_error(502, None, f"{name} cannot be reached: {error}")
            return
        with outer:
            if tunnel:
                self.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
                threading.Thread(target=_pump, args=(self.rfile.read1, outer), daemon=True).start()
            else:
                # One request and no more: the machine's proxy would take a second one for any host.
                outer.sendall(self._head(target, name, proxy))
                while length > 0 and (piece := self.rfile.read1(min(length, _PIECE))):
                    outer.sendall(piece)
                    length -= len(piece)
            _pump(outer.recv, self.connection)

    def _head(self, target: SplitResult, name: str, proxy: SplitResult | None) -> bytes:
        host = name.removesuffix(":80")
        path = urlunsplit(("http" if proxy else "", host if proxy else "", target.path or "/", target.query, ""))
        lines = [f"{self.command} {path} HTTP/1.1", f"Host: {host}", *_login(proxy), "Connection: close"]
        for header, value in self.headers.items():
            if header.lower() not in _HOP_HEADERS:
                lines.append(f"{header}: {' '.join(value.split())}")
        return "\r\n".join([*lines, "", ""]).encode("latin-1")

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: `Traffic` is the record."""


def _connect(host: str, port: int) -> socket.socket:
    connection = socket.create_connection((host, port), _CONNECT_SECONDS)
    connection.settimeout(None)
    return connection


def _through(proxy: SplitResult, tunnel_to: str | None) -> socket.socket:
    """Connect to the machine's own proxy and, if asked, have it open a tunnel."""
    if proxy.scheme not in ("http", "https"):
        raise OSError(f"the machine's proxy speaks {proxy.scheme}, not HTTP")
    outer = _connect(proxy.hostname or "", proxy.port or (443 if proxy.scheme == "https" else 80))
    if proxy.scheme == "https":
        outer = ssl.create_default_context().wrap_socket(outer, server_hostname=proxy.hostname)
    if tunnel_to:
        lines = [f"CONNECT {tunnel_to} HTTP/1.1", f"Host: {tunnel_to}", *_login(proxy), "", ""]
        outer.sendall("\r\n".join(lines).encode())
        reply = b""
        while not reply.endswith(b"\r\n\r\n") and (byte := outer.recv(1)):
            reply += byte
        if reply.split()[1:2] != [b"200"]:
            outer.close()
            raise OSError("the machine's proxy refused")
    return outer


def _login(proxy: SplitResult | None) -> list[str]:
    if proxy is None or proxy.username is None:
        return []
    login = f"{unquote(proxy.username)}:{unquote(proxy.password or '')}"
    return [f"Proxy-Authorization: Basic {base64.b64encode(login.encode()).decode()}"]


def _pump(read: Callable[[int], bytes], sink: socket.socket) -> None:
    with contextlib.suppress(OSError, ValueError):  # either side may close at any moment
        while piece := read(_PIECE):
            sink.sendall(piece)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
