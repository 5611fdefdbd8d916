"""The allow-list of hosts beyond the gateway."""

import ipaddress
import socket
from collections.abc import Sequence
from urllib.parse import urlsplit

from school_actions.core.errors import InputError

CONNECT_SECONDS = 10


class Forbidden(Exception):
    """The destination is not one that the config allows."""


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
            raise Forbidden(f"{host}:{port} is not among the hosts that this student may reach.")
        failure: Exception = Forbidden(
            f"{host} leads to this machine or its link. List the address itself to allow that."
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
    """A name in someone else's DNS must not become a way to the runner's own services."""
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
