"""Carrying a sandboxed client's connection on to a host of the allow-list."""

import contextlib
import ipaddress
import socket
import threading
from collections.abc import Callable, Sequence
from http.server import BaseHTTPRequestHandler
from urllib.parse import SplitResult, urlsplit, urlunsplit

from school_actions.core.errors import InputError
from school_actions.gateway.intake import BadRequest
from school_actions.gateway.watch import HoldWatch

_HOP_HEADERS = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")
CONNECT_SECONDS = 10


class Hosts:
    """Entries are `host` (ports 80 and 443), `host:port` or `*.domain`."""

    def __init__(self, entries: Sequence[str]) -> None:
        self._entries = [_parse(entry) for entry in entries]

    def allows(self, host: str, port: int) -> bool:
        host = host.lower().rstrip(".")
        return any(
            (host.endswith(name[1:]) if name.startswith("*.") else host == name)
            and (port == only if only else port in (80, 443))
            for name, only in self._entries
        )

    def connect(self, host: str, port: int) -> socket.socket:
        if not self.allows(host, port):
            raise BadRequest(403, f"{host}:{port} is not among the hosts that this student may reach.")
        failure: Exception = BadRequest(
            403, f"{host} leads to this machine or its link. List the address itself to allow that."
        )
        # Connecting to the address that was checked leaves no room for a second, different answer from DNS.
        for *_, address in socket.getaddrinfo(host, port, type=socket.SOCK_STREAM):
            if may_lead_to(host, str(address[0])):
                try:
                    connection = socket.create_connection((str(address[0]), port), CONNECT_SECONDS)
                except OSError as error:
                    failure = error
                else:
                    connection.settimeout(None)
                    return connection
        raise failure


def may_lead_to(host: str, address: str) -> bool:
    """Say whether a host may resolve to this address: someone else's DNS must not lead to the runner itself."""
    ip = ipaddress.ip_address(address)
    ip = getattr(ip, "ipv4_mapped", None) or ip
    return host.lower() in (address, "localhost") or not (ip.is_loopback or ip.is_link_local or ip.is_unspecified)


def _parse(entry: str) -> tuple[str, int | None]:
    try:
        parts = urlsplit(entry.strip() if "://" in entry else f"//{entry.strip()}")
        name, port = (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        name, port = "", None
    if not name or "*" in name.removeprefix("*.") or " " in name or parts.path.strip("/"):
        raise InputError(f"{entry!r} is not a host to allow. Write example.com, example.com:8443 or *.example.com.")
    return name, port


def carry(client: BaseHTTPRequestHandler, target: SplitResult, hosts: Hosts, watch: HoldWatch) -> None:
    """Relay bytes until either side hangs up or a hold comes. Raises BadRequest before anything is sent."""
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
