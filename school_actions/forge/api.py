"""Requests to GitHub through PyGithub, with our own retries.

PyGithub's default sends a write eleven times on a 5xx and can sleep for an hour on a rate limit, and its objects
fetch missing fields behind the caller's back. So only its requester is used, and every call is visible here.
"""

import base64
import json
import random
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from school_actions import __version__
from school_actions.core import limits
from school_actions.core.text import one_line
from school_actions.forge.base import ForgeError, Refused
from school_actions.host.git import Remote

if TYPE_CHECKING:
    from github.Requester import Requester

TRIES = 4
PAGE = 100
_PAGES = 30
_VERSION = "2022-11-28"  # the next one drops `merge_commit_sha`
_LONGEST_WAIT = 130  # seconds; past it the work stays owed, which costs less than a sleeping runner
_WRITES_A_MINUTE = 60  # GitHub's limit on creating content is 80
_REMEDIES = {
    401: "The token is wrong or has expired. Replace it.",
    403: "Give the token that permission: in a workflow, under `permissions:`.",
    404: "Check that it exists, and that the token can see the repository.",
}


@dataclass(frozen=True)
class Address:
    repository: str  # owner/name
    server: str
    api: str
    token: str = field(repr=False)

    @property
    def remote(self) -> Remote:
        login = base64.b64encode(f"x-access-token:{self.token}".encode()).decode()
        return Remote(f"{self.server}/{self.repository}.git", f"Authorization: Basic {login}")

    @property
    def graphql(self) -> str:
        return self.api.removesuffix("/v3") + "/graphql"


class Rejected(Refused):
    """A 4xx that is no rate limit: the request had no effect, and will have none if sent again."""

    def __init__(self, request: str, status: int, said: str) -> None:
        super().__init__(f"GitHub refused {request} ({status}: {said}). {_REMEDIES.get(status, '')}".strip())
        self.status, self.said = status, said


class _Unclear(ForgeError):
    """No usable reply, so a write may or may not have taken effect."""


class Api:
    def __init__(self, address: Address, sleep: Callable[[float], None] = time.sleep, seconds: int = 20) -> None:
        self.address = address
        self.repo = f"/repos/{address.repository}"
        self._sleep, self._seconds = sleep, seconds
        self._writes: deque[float] = deque(maxlen=_WRITES_A_MINUTE)
        self._serial = threading.Lock()  # a requester keeps the request in progress in its fields

    def get(self, path: str, **query: str | int) -> Any:
        return self._send("GET", path, query, None)[0]

    def find(self, path: str, absent: tuple[int, ...] = (404,), **query: str | int) -> Any:
        """Like `get`, but None for the statuses in `absent`."""
        try:
            return self.get(path, **query)
        except Rejected as error:
            if error.status in absent:
                return None
            raise

    def pages(self, path: str, key: str | None = None, **query: str | int) -> Iterator[Any]:
        """Every item of a list, fetched as needed. A list too long to read is an error, never a shorter list."""
        for page in range(1, _PAGES + 1):
            data, headers = self._send("GET", path, {**query, "per_page": PAGE, "page": page}, None)
            yield from data[key] if key else data
            if 'rel="next"' not in headers.get("link", ""):
                return
        raise Refused(f"{path} lists more than {PAGE * _PAGES} items, which is more than the school reads.")

    def write(self, method: str, path: str, body: Any = None, effect: Callable[[], Any] | None = None) -> Any:
        """Send a write. After a lost reply, `effect` looks for its result: omit it only if a repeat is harmless."""
        return self._send(method, path, {}, body, effect)[0]

    def graphql(self, query: str, **variables: object) -> Any:
        reply = self.write("POST", self.address.graphql, {"query": query, "variables": variables})
        if errors := reply.get("errors"):
            said = one_line("; ".join(str(error.get("message")) for error in errors))
            if any(error.get("type") == "RATE_LIMITED" for error in errors):
                raise ForgeError(f"GitHub's rate limit is used up ({said}). Try again later.")
            raise Rejected("a GraphQL request", 403 if errors[0].get("type") == "FORBIDDEN" else 422, said)
        return reply["data"]

    def rendered(self, path: str) -> str:
        """The body of an issue or a comment, as the HTML of its page."""
        return str(self._send("GET", path, {}, None, media="html")[0].get("body_html") or "")

    def download(self, path: str, limit: int) -> bytes:
        """A file's bytes; empty if it is gone or over the limit. `path` may be a whole address, which gets no token.

        The reply redirects to a storage host, to which `requests` does not send the token.
        """
        import requests

        def authorise(request: requests.PreparedRequest) -> requests.PreparedRequest:
            if path.startswith("/"):
                request.headers["Authorization"] = f"Bearer {self.address.token}"
            return request

        url, data = self.address.api + path if path.startswith("/") else path, bytearray()
        try:
            with requests.get(url, auth=authorise, stream=True, timeout=60) as reply:
                if reply.status_code in (404, 410):
                    return b""
                reply.raise_for_status()
                for chunk in reply.iter_content(limits.MIB):
                    data += chunk
                    if len(data) > limit:
                        return b""
        except requests.RequestException as error:  # its text may hold the storage's signed address
            raise ForgeError(f"{path.partition('?')[0]} could not be downloaded ({type(error).__name__}).") from error
        return bytes(data)

    def back_off(self, failures: int) -> None:
        self._sleep(0.25 * 3 ** (failures - 1) * random.uniform(1, 1.5))

    def _send(
        self,
        method: str,
        path: str,
        query: Mapping[str, object],
        body: Any,
        effect: Callable[[], Any] | None = None,
        media: str = "",
    ) -> tuple[Any, Mapping[str, str]]:
        request = f"{method} {path}"
        for tried in range(1, TRIES + 1):
            try:
                status, headers, data = self._once(method, path, query, body, media)
            except _Unclear as error:
                cause = str(error)
                if tried < TRIES:
                    self.back_off(tried)
                if effect and (found := effect()):
                    return found, {}
                continue
            if status < 300:
                return data, headers
            cause = _said(data)
            wait = _rate_wait(status, headers, cause, tried)
            if wait is None:
                raise Rejected(request, status, cause)
            if wait > _LONGEST_WAIT:
                raise ForgeError(f"GitHub's rate limit is used up for {wait / 60:.0f} more minutes. Try again then.")
            if tried < TRIES:
                self._sleep(wait)
        raise ForgeError(f"GitHub did not answer {request} in {TRIES} tries ({cause}). Try again later.")

    def _once(
        self, method: str, path: str, query: Mapping[str, object], body: Any, media: str
    ) -> tuple[int, dict[str, str], Any]:
        with self._serial:
            if method != "GET":
                self._pace()
            accept = {"Accept": f"application/vnd.github{media and '.'}{media}+json"}
            try:
                status, headers, text = self._requester.requestJson(method, path, dict(query), accept, body)
            except OSError as error:  # what `requests` raises derives from it
                raise _Unclear(type(error).__name__) from error
            except RuntimeError as error:  # a redirect to another host, which PyGithub does not follow
                raise Refused(f"{one_line(str(error))}. Check GITHUB_API_URL.") from error
        if status >= 500:
            raise _Unclear(f"status {status}")
        try:
            return status, headers, json.loads(text) if text else None
        except ValueError as error:
            if status < 300:
                raise _Unclear("the reply was not JSON") from error
            return status, headers, {"message": text}

    def _pace(self) -> None:
        if len(self._writes) == _WRITES_A_MINUTE and (wait := self._writes[0] + 60 - time.monotonic()) > 0:
            self._sleep(wait)
        self._writes.append(time.monotonic())

    @cached_property
    def _requester(self) -> "Requester":
        from github import Auth, Github

        return Github(
            auth=Auth.Token(self.address.token),
            base_url=self.address.api,
            timeout=self._seconds,
            user_agent=f"school-actions/{__version__}",
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
            api_version=_VERSION,
        ).requester


def _said(data: Any) -> str:
    if not isinstance(data, dict):
        return "no reason given"
    details = [e.get("message") or e.get("code") if isinstance(e, dict) else e for e in data.get("errors") or ()]
    return one_line(": ".join(str(part) for part in (data.get("message"), *details) if part), 400)


def _rate_wait(status: int, headers: Mapping[str, str], said: str, tried: int) -> float | None:
    """The seconds to wait, or None if the reply is no rate limit."""
    if status not in (403, 429):
        return None
    if (after := headers.get("retry-after", "")).isdecimal():
        return float(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(0.0, float(reset) - time.time()) + 1
    return 60.0 * tried if status == 429 or "rate limit" in said.lower() else None
