"""A connection to the provider that is kept between calls, and that another thread can cut."""

import contextlib
import ipaddress
import socket
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import requests
import urllib3
from requests.adapters import HTTPAdapter

from school_actions.core.limits import MIB

REPLY_BYTES = 16 * MIB  # of an unstreamed reply, or of one line of a stream
CONNECT_SECONDS = 10
SILENT_SECONDS = 600  # a reasoning model may think this long before its first byte


class ConnectionBroken(Exception):
    """The provider could not be reached, or the connection ended early."""


class Upstream(HTTPAdapter):
    """Serves one call at a time. As a bare adapter it follows no redirect, keeps no cookie and reads no .netrc."""

    def __init__(self, base: str, environ: Mapping[str, str]) -> None:
        super().__init__(pool_connections=1, pool_maxsize=1)
        self._proxies = proxies_for(base, environ)
        self._verify = environ.get("REQUESTS_CA_BUNDLE") or environ.get("SSL_CERT_FILE") or True
        self._socket: Any = None
        self._response: requests.Response | None = None
        self._cut = False
        self.delivered = False  # whether the provider has the whole request, and so may bill it

    def post(self, url: str, headers: Mapping[str, str], data: bytes) -> tuple[int, dict[str, str]]:
        if not all(map(_is_address, self._proxies.values())):  # the library's own error would quote its password
            raise ConnectionBroken(
                "HTTPS_PROXY or HTTP_PROXY is no address. Percent-encode its password, and check its port"
            )
        try:
            request = requests.Request("POST", url, dict(headers), data=data).prepare()
            limits = (CONNECT_SECONDS, SILENT_SECONDS)
            self._response = self.send(request, True, limits, self._verify, proxies=self._proxies)
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise ConnectionBroken(_cause(error)) from error
        return self._response.status_code, {name.lower(): value for name, value in self._response.headers.items()}

    def lines(self) -> Iterator[list[bytes]]:
        """The whole lines that have arrived: a key cannot hide from the scrubber between two pieces."""
        rest = bytearray()
        for piece in self._pieces():
            end = max(piece.rfind(b"\n"), piece.rfind(b"\r")) + 1
            if end:
                yield (bytes(rest) + piece[:end]).splitlines(keepends=True)
                rest.clear()
            rest += piece[end:]
            if len(rest) > REPLY_BYTES:
                raise ConnectionBroken(f"one event is larger than {REPLY_BYTES // MIB} MiB")
        if rest:
            yield [bytes(rest)]

    def read(self) -> bytes:
        data = bytearray()
        for piece in self._pieces():
            data += piece
            if len(data) > REPLY_BYTES:
                raise ConnectionBroken(f"it is larger than {REPLY_BYTES // MIB} MiB")
        return bytes(data)

    def _pieces(self) -> Iterator[bytes]:
        """The reply as it arrives. `iter_content` would wait to fill its buffer unless the reply is chunked."""
        assert self._response is not None
        try:
            while piece := self._response.raw.read1(1 << 16, decode_content=True):
                yield piece
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise ConnectionBroken(_cause(error)) from error

    def release(self) -> None:
        """End the exchange. A reply that was not read to its end costs the connection, which stops the provider."""
        if self._response is not None:
            self._response.close()
        self._response, self.delivered = None, False

    def cut(self) -> None:
        self._cut = True
        plain = getattr(self._socket, "socket", self._socket)  # TLS through a TLS proxy is a wrapper
        if plain is not None:
            with contextlib.suppress(OSError):
                socket.socket.shutdown(plain, socket.SHUT_RDWR)  # below TLS, whose state belongs to the reader

    def get_connection_with_tls_context(self, *args: Any, **options: Any) -> Any:
        """requests cannot abort a call that waits for its first byte, so the connection reports its socket."""
        pool: Any = super().get_connection_with_tls_context(*args, **options)
        if "ConnectionCls" not in vars(pool):
            upstream = self

            class Reporting(pool.ConnectionCls):  # type: ignore[misc]
                def connect(self) -> None:
                    super().connect()
                    upstream._socket = self.sock
                    _keep_alive(upstream._socket)
                    if upstream._cut:
                        upstream.cut()

                def getresponse(self) -> Any:
                    upstream.delivered = True
                    return super().getresponse()

            pool.ConnectionCls = Reporting
        return pool


def _keep_alive(wrapper: Any) -> None:
    """Have TCP probe the connection each minute: Azure's network drops one that is silent for four."""
    connection = getattr(wrapper, "socket", wrapper)  # as in `cut`
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name in ("TCP_KEEPIDLE", "TCP_KEEPALIVE", "TCP_KEEPINTVL"):  # the second is macOS's name for the first
        if hasattr(socket, name):
            connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), 60)


def proxies_for(base: str, environ: Mapping[str, str]) -> dict[str, str]:
    """The machine's own proxy for this endpoint. A model on this machine is never reached through one."""
    parts = urlsplit(base)
    host = parts.hostname or ""
    with contextlib.suppress(ValueError):
        host = "localhost" if ipaddress.ip_address(host).is_loopback else host
    proxy, exempt = (
        environ.get(name) or environ.get(name.upper(), "") for name in (f"{parts.scheme}_proxy", "no_proxy")
    )
    if not proxy or host == "localhost" or proxy_bypass_environment(parts.netloc, {"no": exempt}):
        return {}
    return {parts.scheme: proxy}


def _is_address(proxy: str) -> bool:
    try:
        parts = urllib3.util.parse_url(proxy if "://" in proxy else f"http://{proxy}")
    except urllib3.exceptions.LocationParseError:
        return False
    return bool(parts.host) and "@" not in f"{parts.path}{parts.query}{parts.fragment}"


def _cause(error: BaseException) -> str:
    """The innermost reason: the outer ones repeat it with the URL and object addresses around it."""
    while (inner := error.__cause__ or error.__context__) is not None:
        error = inner
    return str(error) or type(error).__name__
