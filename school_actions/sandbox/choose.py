"""Finding a sandbox that works on this machine."""

import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from school_actions.core.config.verify import SandboxName
from school_actions.sandbox.base import NoSandbox, Sandbox
from school_actions.sandbox.bwrap import Bubblewrap
from school_actions.sandbox.docker import Docker
from school_actions.sandbox.selftest import fault_of
from school_actions.sandbox.unconfined import Unconfined

SYSCTL = Path("/proc/sys")
# The kernel settings that forbid user namespaces, with the value that does and one that does not.
_SWITCHES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)
_INSTALL = "Install bubblewrap (apt-get install bubblewrap), or Docker on macOS."
_LAST_RESORT = "On a machine that is itself disposable, the owner may set `sandbox: none` in .github/school.yml."


def open_sandbox(kind: SandboxName, environ: Mapping[str, str]) -> Sandbox:
    """Return a sandbox that has passed its self-test, or raise NoSandbox. `auto` never means `none`."""
    path = environ.get("PATH", os.defpath)
    if kind == "none":
        return Unconfined(path)
    if kind != "docker" and (program := shutil.which("bwrap", path=path)):
        return _bubblewrap(program)
    if kind != "bwrap" and (program := shutil.which("docker", path=path)):
        return _docker(program, environ, "bubblewrap is not installed, and " if kind == "auto" else "")
    if kind == "docker":
        raise NoSandbox("The config says `sandbox: docker`, and docker is not installed. Install it.")
    raise NoSandbox(f"There is no sandbox: bubblewrap is not installed. {_INSTALL} {_LAST_RESORT}")


def _bubblewrap(program: str) -> Sandbox:
    sandbox = Bubblewrap(program)
    fault = fault_of(sandbox)
    if fault and "--size" in fault:
        fault = fault_of(sandbox := replace(sandbox, sized=False))
    if fault and os.getuid() == 0 and fault_of(as_root := replace(sandbox, own_user=False)) is None:
        return as_root
    if fault:
        raise NoSandbox(f"The bubblewrap sandbox failed its self-test: {fault}. {_remedy()}")
    return sandbox


def _remedy() -> str:
    for key, forbidding, allowing in _SWITCHES:
        file = SYSCTL / key.replace(".", "/")
        if os.access(file, os.R_OK) and file.read_text().strip() == forbidding:
            return f"Allow user namespaces: sudo sysctl -w {key}={allowing}"
    return f"It needs user namespaces: inside Docker, start the container with --privileged. {_LAST_RESORT}"


def _docker(program: str, environ: Mapping[str, str], lead: str) -> Sandbox:
    sandbox = Docker(program, environ)
    if fault := fault_of(sandbox):
        remedy = f"Start Docker's engine, let it share the temporary folder, and check the image {sandbox.image}."
        raise NoSandbox(f"There is no sandbox: {lead}Docker failed its self-test: {fault}. {remedy} {_INSTALL}")
    return sandbox
