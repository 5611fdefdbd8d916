"""The parts of this machine that a job may read: programs and their libraries, and no one's settings."""

import os
import re
import sys
from collections.abc import Iterable
from pathlib import Path

PROGRAMS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_NO_PROGRAMS = ("/usr/src", "/usr/local/src", "/usr/home")
_SYSTEM = re.compile(r"/usr(/local)?(/(s?bin|lib\w*|share|include))?")  # which some accounts have for a home
RELAY = Path(__file__).with_name("relay.py")
_ETC = (
    "alternatives", "ld.so.cache", "ld.so.conf*", "localtime", "timezone", "os-release", "debian_version", "mime.types",
    "protocols", "services", "fonts", "ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "pki/ca-trust", "pki/tls/certs",
    "ca-certificates", "crypto-policies", "java*", "maven/m2.conf", "maven/logging", "python3*", "perl", "php", "R",
)  # fmt: skip
_NETWORK_ETC = ("resolv.conf", "hosts", "nsswitch.conf", "gai.conf")
_PYTHON_PARTS = ("bin", "lib", "lib64", "include", "ssl")


def etc_paths(network: bool) -> list[Path]:
    patterns = (*_ETC, *(_NETWORK_ETC if network else ()))
    return [path for pattern in patterns for path in sorted(Path("/etc").glob(pattern)) if path.exists()]


def masked(private: Iterable[Path]) -> list[Path]:
    """List the folders among the system's programs that are not programs, outermost only: sources and private ones."""
    folders = {path.resolve() for path in (*map(Path, _NO_PROGRAMS), *private) if os.path.isdir(path)}
    found = {path for path in folders if path.is_relative_to("/usr") and not _SYSTEM.fullmatch(str(path))}
    return sorted(path for path in found if found.isdisjoint(path.parents))


def python_prefix() -> Path:
    """Return the installation behind this process, whether or not it runs in a virtual environment."""
    return Path(sys.base_prefix).resolve()


def python_program() -> Path:
    versioned = python_prefix() / f"bin/python{sys.version_info[0]}.{sys.version_info[1]}"
    return versioned if versioned.exists() else Path(sys.executable).resolve()


def python_folders(prefix: Path) -> list[Path]:
    """List a Python's own folders, but not its prefix, which may be a home folder."""
    if _SYSTEM.fullmatch(str(prefix)) or prefix == prefix.parent:
        return []
    if prefix.is_relative_to("/nix/store"):
        return [Path("/nix/store")]
    return [prefix / part for part in _PYTHON_PARTS if (prefix / part).is_dir()]


def etc_files(uid: int, gid: int, home: str, network: bool) -> dict[str, str]:
    """Return files for /etc that name one user and one host. Some programs take `home` from there, not from HOME."""
    files = {
        "passwd": f"school:x:{uid}:{gid}::{home}:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n",
        "group": f"school:x:{gid}:\nnogroup:x:65534:\n",
    }
    if not network:
        files["hosts"] = "127.0.0.1 localhost school\n::1 localhost\n"
        files["nsswitch.conf"] = "passwd: files\ngroup: files\nhosts: files\n"
    return files
