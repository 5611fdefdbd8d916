"""Finding a sandbox on this machine, and testing that it isolates."""

import os
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from school_actions.core.config.verify import SandboxName
from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.sandbox import system
from school_actions.sandbox.base import Job, Mount, NoSandbox, Sandbox
from school_actions.sandbox.bwrap import Bubblewrap
from school_actions.sandbox.docker import Docker
from school_actions.sandbox.unconfined import Unconfined

SYSCTL = Path("/proc/sys")
# The kernel settings that forbid user namespaces, with the value that does and one that does not.
_SWITCHES = (
    ("kernel.apparmor_restrict_unprivileged_userns", "1", "0"),
    ("kernel.unprivileged_userns_clone", "0", "1"),
    ("user.max_user_namespaces", "0", "15000"),
)
_OWN_FOLDERS = ("HOME", "TMPDIR", "SCHOOL_CACHE", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "CARGO_HOME", "RUNNER_TEMP")
_INSTALL = "Install bubblewrap (apt-get install bubblewrap), or Docker on macOS."
_ON_RUNNERS = "Run the job again, install bubblewrap on the runner, or set `sandbox: docker` in .github/school.yml."
_LAST_RESORT = "On a machine that is itself disposable, the owner may set `sandbox: none` in .github/school.yml."
_SECONDS = 600  # a container's image may have to be pulled first
_SELF_TEST = """
test -f "$1/shown" || echo "it does not see the folders that it is given"
{ true > "$2/written"; } 2>/dev/null
{ true > "$1/written"; } 2>/dev/null && echo "it can write to a read-only folder"
test -e "$3" && echo "it sees files outside its own"
test "$(wc -l < /proc/net/route)" -le 1 || echo "it has a network"
grep -q '^CapEff:[[:space:]]*0*[1-9a-f]' /proc/self/status && echo "it has privileges"
test "$(readlink /proc/self/ns/pid)" = "$4" && echo "it sees this machine's processes"
echo tested
"""


def open_sandbox(kind: SandboxName, environ: Mapping[str, str], private: Sequence[Path] = ()) -> Sandbox:
    """Return a sandbox that has passed its self-test, or raise NoSandbox. `auto` never means `none`.

    Jobs see neither the `private` folders nor the user's own, even where these lie among the system's programs.
    """
    path = environ.get("PATH", os.defpath)
    if kind == "none":
        return Unconfined(path)
    if kind != "docker" and (program := shutil.which("bwrap", path=path)):
        own = [Path(environ[name]) for name in _OWN_FOLDERS if environ.get(name)]
        return _bubblewrap(program, system.masked([*private, *own]))
    if kind == "auto" and environ.get("GITHUB_ACTIONS") == "true":  # every runner has Docker, and nobody chose it
        raise NoSandbox(f"There is no sandbox: this runner has no bubblewrap, and got none from apt. {_ON_RUNNERS}")
    if kind != "bwrap" and (program := shutil.which("docker", path=path)):
        return _docker(program, environ, "bubblewrap is not installed, and " if kind == "auto" else "")
    if kind == "docker":
        raise NoSandbox("The config says `sandbox: docker`, and docker is not installed. Install it.")
    raise NoSandbox(f"There is no sandbox: bubblewrap is not installed. {_INSTALL} {_LAST_RESORT}")


def self_test(sandbox: Sandbox) -> str | None:
    """Return what is wrong with the sandbox, or None. It touches only its own files, and opens no connection."""
    with places.scratch() as folder:
        shown, writable, hidden = folder / "read", folder / "write", folder / "hidden"
        for each in (shown, writable, hidden):
            each.mkdir()
        (shown / "shown").touch()
        mounts = [
            Mount(shown, sandbox.place(shown, "/school/read")),
            Mount(writable, sandbox.place(writable, "/school/write"), writable=True),
        ]
        ours = os.readlink("/proc/self/ns/pid") if os.path.islink("/proc/self/ns/pid") else "none"
        argv = ["sh", "-c", _SELF_TEST, "-", mounts[0].target, mounts[1].target, str(hidden), ours]
        try:
            done = sandbox.run(Job(argv, "/", _SECONDS, mounts))
        except OSError as error:
            return f"it did not start ({error.strerror})"
        lines = done.stdout.splitlines()
        if not done.ok or lines[-1:] != ["tested"]:
            return f"it did not start ({one_line(done.stderr, 300) or done.ended})"
        if lines[:-1]:
            return ", and ".join(lines[:-1])
        return None if (writable / "written").exists() else "what it writes does not arrive"


def _bubblewrap(program: str, masked: Sequence[Path]) -> Sandbox:
    sandbox = Bubblewrap(program, masked=masked)
    fault = self_test(sandbox)
    if fault and "--size" in fault:
        fault = self_test(sandbox := replace(sandbox, sized=False))
    if fault and os.getuid() == 0 and self_test(as_root := replace(sandbox, own_user=False)) is None:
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
    if fault := self_test(sandbox):
        remedy = f"Start Docker's engine, let it share the temporary folder, and check the image {sandbox.image}."
        raise NoSandbox(f"There is no sandbox: {lead}Docker failed its self-test: {fault}. {remedy} {_INSTALL}")
    return sandbox
