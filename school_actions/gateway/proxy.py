"""Carrying a sandboxed client's connection on to an allowed host."""

import contextlib
import socket
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler
from urllib.parse import SplitResult, urlunsplit

from school_actions.gateway.hosts import Forbidden, Hosts
from school_actions.gateway.intake import BadRequest
from school_actions.gateway.watch import HoldWatch

_HOP_HEADERS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")


def carry(client: BaseHTTPRequestHandler, target: SplitResult, hosts: Hosts, watch: HoldWatch) -> None:
    """Until either side hangs up, or a hold comes. Raises BadRequest before anything is sent."""
    if stop := watch.stopped():
        raise BadRequest(403, stop.detail)
    with _connect(target, hosts) as outer, watch.cutting(lambda: hang_up(outer, client.connection)):
        if client.command == "CONNECT":
            client.wfile.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        else:
            outer.sendall(_head(client, target))
        # From the reader, not the socket: it may hold bytes that came with the request's head.
        sending = threading.Thread(target=_pump, args=(client.rfile.read1, outer), daemon=True)
        sending.start()
        _pump(outer.recv, client.connection)
        hang_up(outer, client.connection)
        sending.join()


def hang_up(*connections: socket.socket) -> None:
    for connection in connections:
        with contextlib.suppress(OSError):
            connection.shutdown(socket.SHUT_RDWR)


def _connect(target: SplitResult, hosts: Hosts) -> socket.socket:
    if target.scheme not in ("", "http"):
        raise BadRequest(400, "Use CONNECT for anything but plain HTTP.")
    try:
        return hosts.connect(target.hostname or "", target.port or 80)
    except Forbidden as error:
        raise BadRequest(403, str(error)) from None
    except (OSError, UnicodeError) as error:
        raise BadRequest(502, f"{target.hostname} cannot be reached: {error}") from None


def _head(client: BaseHTTPRequestHandler, target: SplitResult) -> bytes:
    path = urlunsplit(("", "", target.path or "/", target.query, ""))
    head = [f"{client.command} {path} HTTP/1.1", f"Host: {target.netloc.rpartition('@')[2]}"]
    head += [f"{name}: {value}" for name, value in client.headers.items() if name.lower() not in _HOP_HEADERS]
    return "\r\n".join([*head, "Connection: close", "", ""]).encode("latin-1")


def _pump(read: Callable[[int], bytes], sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while piece := read(1 << 16):
            sink.sendall(piece)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
