"""This machine's index, proxy and certificate settings, as set-up gets them."""

import configparser
import contextlib
import re
import sys
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote, urlsplit

from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import clip, printable
from school_actions.repo.source import dig, strings, table
from school_actions.sandbox.base import Mount
from school_actions.workspace.command_env import CommandEnv

_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_CERTIFICATES = (
    "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
    "CARGO_HTTP_CAINFO",
)  # fmt: skip
_PIP = (
    "index-url", "extra-index-url", "find-links", "no-index", "constraint", "cert", "trusted-host", "proxy", "timeout",
    "default-timeout", "retries",
)  # fmt: skip
_UV = (
    "UV_INDEX", "UV_DEFAULT_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_FIND_LINKS", "UV_OFFLINE",
    "UV_INDEX_STRATEGY", "UV_INSECURE_HOST", "UV_NATIVE_TLS", "UV_SYSTEM_CERTS", "UV_HTTP_TIMEOUT", "UV_EXCLUDE_NEWER",
    "UV_CONSTRAINT",
)  # fmt: skip
_UV_LOGIN = re.compile(r"UV_INDEX_\w+_(USERNAME|PASSWORD)")
_USER_INFO = re.compile(r"(?<=://)[^/\s]*@")
_PACKAGE = re.compile(r"(?i).*\.(whl|zip|tgz|tar(\.\w+)?|egg|html?|metadata|asc|sha256)|index\.\w+|README.*")
_CERTIFICATE = re.compile(r".*\.(pem|crt|cer|r?\d+)|cacerts")
_TRUE = ("1", "true", "yes", "on")


def settings(environ: Mapping[str, str]) -> dict[str, str]:
    """Return the settings as variables, credentials included. pip and uv each get what only the other was told."""
    names = (*_PROXIES, *map(str.lower, _PROXIES), *_CERTIFICATES, *_UV)
    given = {name: value for name, value in environ.items() if value and (name in names or _UV_LOGIN.fullmatch(name))}
    pip = _pip_settings(environ)
    uv = _uv_settings(environ) | given
    found = _for_uv(pip, uv) | uv
    if index := uv.get("UV_DEFAULT_INDEX") or uv.get("UV_INDEX_URL"):
        pip.setdefault("index-url", re.sub(r"^[\w-]+=", "", index))
    if links := uv.get("UV_FIND_LINKS"):
        pip.setdefault("find-links", links.replace(",", " "))
    return found | {_pip_variable(name): value for name, value in pip.items()}


def public(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the settings without their credentials."""
    return {name: hide_logins(value) for name, value in variables.items() if not _UV_LOGIN.fullmatch(name)}


def hide_logins(text: str) -> str:
    return _USER_INFO.sub("", text)


def redact(output: str, environ: Mapping[str, str]) -> str:
    """Remove logins and secrets from a command's output, and shorten it for a reason's detail."""
    return clip(printable(Sanitiser.from_environment(environ).text(hide_logins(output))), 6000)


def machine_proxies(variables: Mapping[str, str]) -> dict[str, str]:
    """Return the proxies of the settings by scheme, and under `no` the hosts that are reached without one."""
    found = {}
    for scheme in ("http", "https", "no"):
        names = [f"{scheme}_proxy", *([] if scheme == "no" else ["all_proxy"])]
        values = [variables.get(case(name)) for name in names for case in (str.lower, str.upper)]
        if value := next(filter(None, values), None):
            found[scheme] = value
    return found


def without_proxies(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if not name.upper().endswith("_PROXY")}


def through(proxy: str) -> dict[str, str]:
    """Return the variables that send a job's HTTP through one proxy, whatever its host."""
    names = ("HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY")
    return dict.fromkeys(names, proxy) | {"NODE_USE_ENV_PROXY": "1"}


def command_env(variables: Mapping[str, str]) -> CommandEnv:
    """Return the variables, with the packages, constraints and certificates that they name, and no other file."""
    paths = {path for name, value in variables.items() for path in _local_files(name, value)}
    outermost = [path for path in sorted(paths) if paths.isdisjoint(path.parents)]
    return CommandEnv(variables, mounts=[Mount(path, str(path)) for path in outermost])


def _local_files(variable: str, value: str) -> Iterator[Path]:
    for word in re.split(r"[\s,]+", value):
        word = re.sub(r"^[\w-]+=", "", word)
        path = Path(unquote(urlsplit(word).path) if word.startswith("file:") else word)
        if not path.is_absolute():
            continue
        if variable in (*_CERTIFICATES, "PIP_CERT") or variable.endswith("_CONSTRAINT"):
            yield from [path] if path.is_file() else _only(_CERTIFICATE, path, 2)
        elif variable.endswith("_FIND_LINKS"):
            yield from _only(_PACKAGE, path, 1)
        elif variable.endswith(("_INDEX", "_INDEX_URL")):
            yield from _only(_PACKAGE, path, 2)
            for folder in set(_linked_from(path)):
                yield from _only(_PACKAGE, folder, 4)


def _only(names: re.Pattern[str], path: Path, depth: int) -> list[Path]:
    """List the regular files with such names at or below a path. A folder that has nothing else is listed whole."""
    try:
        if not path.is_dir():
            return [path] if path.is_file() and names.fullmatch(path.name) else []
        children = sorted(path.iterdir()) if depth else None
    except OSError:
        return []
    found = [each for child in children or () for each in _only(names, child, depth - 1)]
    return [path] if found == children else found


def _linked_from(index: Path) -> Iterator[Path]:
    """Find the folders beside an index on disk to which its pages link."""
    for page in sorted(index.glob("*/index.html"))[:50]:
        for link in re.findall(r'href="(?:file://)?([^"#:]+)["#]', page.read_text(errors="replace"))[:5]:
            file = (page.parent / unquote(link)).resolve()
            if file.is_file() and not file.is_relative_to(index):
                beside = file.is_relative_to(index.parent)
                yield index.parent / file.relative_to(index.parent).parts[0] if beside else file.parent


def _pip_variable(name: str) -> str:
    return "PIP_" + name.upper().replace("-", "_")


def _config_folders(environ: Mapping[str, str]) -> tuple[list[Path], Path, Path]:
    home = Path(environ.get("HOME") or "/nonexistent")
    shared = [Path(folder) for folder in (environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")]
    return shared, home, Path(environ.get("XDG_CONFIG_HOME") or home / ".config")


def _pip_settings(environ: Mapping[str, str]) -> dict[str, str]:
    shared, home, own = _config_folders(environ)
    files = [*(folder / "pip/pip.conf" for folder in shared), Path("/etc/pip.conf")]
    files += [home / ".pip/pip.conf", home / "Library/Application Support/pip/pip.conf", own / "pip/pip.conf"]
    files.append(Path(sys.prefix, "pip.conf"))
    if named := environ.get("PIP_CONFIG_FILE"):
        files = [] if named == "/dev/null" else [*files, Path(named)]
    parser = configparser.RawConfigParser(strict=False)
    for file in files:
        with contextlib.suppress(configparser.Error, UnicodeError):
            parser.read(file, encoding="utf-8-sig")
    found: dict[str, str] = {}
    for section in filter(parser.has_section, ("global", "install")):
        found |= {name.replace("_", "-"): value for name, value in parser.items(section)}
    found |= {name: environ[_pip_variable(name)] for name in _PIP if _pip_variable(name) in environ}
    return {name: " ".join(value.split()) for name, value in found.items() if name in _PIP and value.strip()}


def _uv_settings(environ: Mapping[str, str]) -> dict[str, str]:
    shared, _, own = _config_folders(environ)
    files = [folder / "uv/uv.toml" for folder in (Path("/etc"), *shared, own)]
    if named := environ.get("UV_CONFIG_FILE"):
        files = [Path(named)]
    found: dict[str, str] = {}
    for file in () if environ.get("UV_NO_CONFIG") else files:
        try:
            data = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except (OSError, ValueError):
            continue
        data |= table(data, "pip")
        indexes = [index for index in data.get("index", ()) if dig(index, "url") and not index.get("explicit")]
        further = [f"{index.get('name', '')}={index['url']}" for index in indexes if not index.get("default")]
        found |= {
            "UV_DEFAULT_INDEX": next((i["url"] for i in indexes if i.get("default")), data.get("index-url", "")),
            "UV_INDEX": " ".join(index.lstrip("=") for index in further),
            "UV_EXTRA_INDEX_URL": " ".join(strings(data, "extra-index-url")),
            "UV_FIND_LINKS": ",".join(strings(data, "find-links")),
        }
    return {name: value for name, value in found.items() if value}


def _for_uv(pip: Mapping[str, str], uv: Mapping[str, str]) -> dict[str, str]:
    links = [link for link in pip.get("find-links", "").split() if "://" in link or Path(link).exists()]
    found = {
        "UV_INDEX_URL": "" if "UV_DEFAULT_INDEX" in uv else pip.get("index-url"),
        "UV_EXTRA_INDEX_URL": pip.get("extra-index-url"),
        # pip takes the best version from all its indexes; uv would stop at the first that knows the name.
        "UV_INDEX_STRATEGY": "unsafe-best-match" if "extra-index-url" in pip else "",
        "UV_FIND_LINKS": ",".join(links),
        "UV_CONSTRAINT": pip.get("constraint"),
        "UV_INSECURE_HOST": pip.get("trusted-host"),
        "SSL_CERT_FILE": pip.get("cert"),
        "HTTPS_PROXY": pip.get("proxy"),
        "HTTP_PROXY": pip.get("proxy"),
    }
    return {name: value for name, value in found.items() if value}


def no_index(variables: Mapping[str, str]) -> bool:
    return variables.get("PIP_NO_INDEX", "").lower() in _TRUE
