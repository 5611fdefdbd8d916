"""The fake GitHub's HTTP side: tokens, the call log, faults, paging, and git's smart protocol."""

import base64
import contextlib
import io
import json
import os
import re
import subprocess
import threading
import time
import traceback
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from school_actions.forge.api import Api
from school_actions.forge.choose import address_from
from school_actions.forge.github import GitHubForge
from school_actions.host.git import Git
from tests.support.github import git_api, openapi, rest
from tests.support.github.hub import WORKFLOW_SCOPES, Hub, Token
from tests.support.github.routing import Refusal, Request

_ANYONE = Token("", dict.fromkeys(WORKFLOW_SCOPES, "read"))
_AFTER_THE_EFFECT = ("lost", "late", "502-after")


@dataclass
class Call:
    method: str
    path: str
    token: str | None
    query: str = ""
    status: int | None = None  # None: no reply was sent

    @property
    def git(self):
        return ".git/" in self.path


@dataclass
class Fault:
    method: str
    path: str
    kind: int | str | Callable[[], object]
    times: float
    skip: int


class FakeGitHub(Hub):
    """`files` is the first commit, or the path of a repository to copy."""

    def __init__(self, folder, files):
        super().__init__(folder, files)
        self.calls: list[Call] = []
        self.faults: list[Fault] = []
        self.problems: list[str] = []
        self.waits: list[float] = []  # what the forges of `forge()` would have slept
        self._lock, self._closing = threading.RLock(), threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.hub, self._server.request_queue_size = self, 256
        self._server.server_bind()
        self._server.server_activate()
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.problems, "\n".join(self.problems)

    def forge(self, token=None, seconds=20):
        """The real forge on this server. It notes its waits in `waits` and does not sleep."""
        return GitHubForge(Api(address_from(self.environ(token), Git(self.bare)), self.waits.append, seconds))

    @property
    def api_calls(self):
        """The calls that count against the hourly allowance. Git's do not."""
        return [call for call in self.calls if not call.git and call.path not in self.attachments]

    def fail(self, method, path, kind, times=1, skip=0):
        """Spoil requests that match two regular expressions, after letting `skip` of them pass. `kind` is one of:

        a status         sent instead of doing anything
        "rate"           a secondary rate limit, to be tried again at once
        "quota"          the hourly allowance is used up for 30 minutes
        "lost"           the request takes effect and the connection drops
        "late"           it takes effect and no reply comes until the client gives up
        "502-after"      it takes effect and the reply is a 502
        a function       called first, to let something else happen just then
        """
        self.faults.append(Fault(method, path, kind, times, skip))

    def serve(self, method, target, headers, body):
        """The status, headers and body of the reply, or None to drop the connection."""
        url = urlsplit(target)
        call = Call(method, unquote(url.path).removeprefix("/api/v3"), _token_in(headers), url.query)
        with self._lock:
            self.calls.append(call)
            fault = self._fault_for(call)
        if callable(fault):
            fault, _ = None, fault()
        if fault is None or fault in _AFTER_THE_EFFECT:
            reply = self._answer(call, headers, body)
        if fault == "late":
            self._closing.wait(60)
        if fault in ("lost", "late"):
            return None
        reply = reply if fault is None else _spoilt(fault)
        call.status = reply[0]
        return reply

    def _fault_for(self, call):
        for fault in self.faults:
            if fault.times > 0 and re.fullmatch(fault.method, call.method) and re.search(fault.path, call.path):
                fault.skip -= 1
                if fault.skip < 0:
                    fault.times -= 1
                    return fault.kind
        return None

    def _answer(self, call, headers, body):
        token = self.tokens.get(call.token) if call.token or self.private else _ANYONE
        if token is None:
            return _json(401, {"message": "Bad credentials"}, {"WWW-Authenticate": 'Basic realm="GitHub"'})
        try:
            if call.git:
                return self._git(call, token, headers, body)
            with self._lock:
                return self._api(call, Request(token, dict(parse_qsl(call.query)), json.loads(body) if body else None))
        except Refusal as refusal:
            return _json(refusal.status, refusal.body)
        except Exception:  # noqa: BLE001 - a bug in the fake or a mismatch with the description; leaving reports it
            self.problems.append(f"{call.method} {call.path}: {traceback.format_exc(limit=-3)[:2000]}")
            return _json(400, {"message": "The fake GitHub found a problem"})

    def _api(self, call, request):
        if call.path == "/api/graphql":
            return _json(200, git_api.graphql(self, request))
        if wanted := re.search(r"/actions/artifacts/(\d+)/zip$", call.path):
            request.needs("actions", "read")
            return 302, {"Location": f"{self.url}/storage/{wanted[1]}"}, b""
        if wanted := re.search(r"/actions/jobs/(\d+)/logs$", call.path):
            request.needs("actions", "read")
            (job,) = (job for run in self.ci_runs for job in run["jobs"] if job["id"] == int(wanted[1]))
            self.attachments[f"/logs/{job['id']}"] = job["log"].encode()
            return 302, {"Location": f"{self.url}/logs/{job['id']}"}, b""
        if call.path.startswith(("/logs/", "/user-attachments/")):
            return (200, {}, self.attachments[call.path]) if call.path in self.attachments else (404, {}, b"")
        if call.path.startswith("/storage/"):
            (artifact,) = (item for item in self.artifacts if call.path == f"/storage/{item['id']}")
            with zipfile.ZipFile(archive := io.BytesIO(), "w") as zipped:
                for name, data in artifact["files"].items():
                    zipped.writestr(name, data)
            return 200, {}, archive.getvalue()
        for method, template, pattern, scope, status, handler in (*rest.route, *git_api.route):
            if method == call.method and (match := pattern.fullmatch(call.path)):
                names = match.groupdict()
                if "owner" in names and f"{names.pop('owner')}/{names.pop('repo')}" != self.repository:
                    raise Refusal(404, "Not Found")
                request.needs(scope, "read" if method == "GET" else "write")
                openapi.check_request(template, method, request.query, request.body)
                reply, link = self._page(call, request.query, handler(self, request, **names))
                return _json(status, openapi.full_reply(template, method, status, reply), link)
        raise LookupError("the fake has no such route")

    def _page(self, call, query, reply):
        if not isinstance(reply, list):
            return reply, {}
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = f'<{self.url}/api/v3{call.path}?{urlencode(query | {"page": page + 1})}>; rel="next"'
        return reply[(page - 1) * size : page * size], {"Link": following} if len(reply) > page * size else {}

    def _git(self, call, token, headers, body):
        pushing = "git-receive-pack" in call.path + call.query
        if not token.may("contents", "write" if pushing else "read"):
            raise Refusal(403 if token.who else 401, f"Permission to {self.repository}.git denied to {token.who}.")
        if call.token not in self.readers.get(call.path[1:].partition(".git/")[0], [call.token]):
            raise Refusal(404 if call.token else 401, "Repository not found.")
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "REQUEST_METHOD": call.method,
            "PATH_INFO": call.path,
            "QUERY_STRING": call.query,
            "REMOTE_USER": token.who,
            "FAKE_RULES": " ".join(self.unmet_rules()),
            "FAKE_WORKFLOWS": "yes" if token.may("workflows", "write") else "",
        }
        done = subprocess.run(["git", "http-backend"], env=env, input=body, capture_output=True, timeout=120)
        head, _, content = done.stdout.partition(b"\r\n\r\n")
        given = dict(line.split(": ", 1) for line in head.decode().splitlines())
        if pushing and call.method == "POST":
            with self._lock:
                self.follow_branches()
        return int(given.pop("Status", "200").split()[0]), given, content


def _token_in(headers):
    scheme, _, value = headers.get("Authorization", "").partition(" ")
    return (base64.b64decode(value).decode().partition(":")[2] if scheme.lower() == "basic" else value) or None


def _json(status, body, headers=None):
    content = b"" if body is None else json.dumps(body).encode()
    return status, {"Content-Type": "application/json; charset=utf-8", **(headers or {})}, content


def _spoilt(kind):
    if kind == "rate":
        return _json(403, {"message": "You have exceeded a secondary rate limit."}, {"Retry-After": "0"})
    if kind == "quota":
        spent = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 1800)}
        return _json(403, {"message": "API rate limit exceeded for installation."}, spent)
    return 502 if kind == "502-after" else kind, {"Content-Type": "text/html"}, b"<h1>Something went wrong</h1>"


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        reply = self.server.hub.serve(self.command, self.path, self.headers, self._body())
        if reply is None:
            return
        status, headers, content = reply
        with contextlib.suppress(ConnectionError):  # tests kill clients
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _handle

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def log_message(self, *_):
        pass
