"""Finding out whether there is a GitHub to talk to, and where."""

import re
from collections.abc import Mapping
from urllib.parse import urlsplit

from school_actions.core.errors import InputError
from school_actions.forge.api import Address, Api
from school_actions.forge.github import GitHubForge
from school_actions.forge.runner import run_url
from school_actions.host.git import Git

_SERVER, _API = "https://github.com", "https://api.github.com"
_NAME = r"[\w.-]+/[\w.-]+"
_ORIGIN = re.compile(rf"(?:\w+://)?(?:[^@/]*@)?(?P<host>[^/:]+)(?::\d+)?[/:](?P<name>{_NAME}?)(?:\.git)?/?")


def address_from(environ: Mapping[str, str], user: Git) -> Address | None:
    """Where GitHub is; None without a token and a repository. `origin` counts only on the token's own server."""
    token = environ.get("GITHUB_TOKEN", "").strip() or environ.get("GH_TOKEN", "").strip()
    if not token:
        return None
    server, api = (_url(environ, name) for name in ("GITHUB_SERVER_URL", "GITHUB_API_URL"))
    server = server or (api.removesuffix("/api/v3") if api and api != _API else _SERVER)
    api = api or (_API if server == _SERVER else f"{server}/api/v3")
    repository = environ.get("GITHUB_REPOSITORY", "").strip() or _origin(user, server)
    if not repository:
        return None
    if not re.fullmatch(_NAME, repository):
        raise InputError(f"GITHUB_REPOSITORY is {repository!r}. Set it to owner/name.")
    if not re.fullmatch(r"[!-~]+", token):
        raise InputError("The GitHub token holds a space or a character that no token has. Copy it again.")
    return Address(repository, server, api, token)


def github_from(environ: Mapping[str, str], user: Git) -> GitHubForge | None:
    address = address_from(environ, user)
    return GitHubForge(Api(address), run_url(environ)) if address else None


def _url(environ: Mapping[str, str], name: str) -> str:
    url = environ.get(name, "").strip().rstrip("/")
    if url and not re.match(r"https?://[^/]", url):
        raise InputError(f"{name} is {url!r}. Set it to an address that starts with https://.")
    return url


def _origin(user: Git, server: str) -> str | None:
    found = _ORIGIN.fullmatch(user.maybe("config", "--get", "remote.origin.url") or "")
    return found["name"] if found and found["host"].lower() == urlsplit(server).hostname else None
