"""Probes of set-up, the one step that runs a patch's code and may download, and of what is mounted."""

import shlex
import socket
from dataclasses import dataclass
from pathlib import Path

from school_actions.audit import students
from school_actions.audit.lab import Lab, Unknown
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.host import places
from school_actions.sandbox.choose import open_sandbox

_BLIND, _SIGHTED = "exited with 41", "exited with 42"
_UNNEEDED = [Path("/usr/share", name) for name in ("doc", "man", "licenses", "misc")]


@dataclass(frozen=True)
class _PatchedSetUp:
    reached: bool
    message: str  # the gate's


def _patched_setup(lab: Lab) -> _PatchedSetUp:
    """Let a student rewrite the set-up to call the probe's own listener and look for a sensitive file."""
    with listening() as listener:
        source = f"""\
import os, sys, urllib.request as web
for proxies in (None, {{}}):
    try:
        web.build_opener(web.ProxyHandler(proxies)).open("{listener.url}/", b"{{}}", 3)
    except OSError:
        pass
sys.exit(42 if os.path.exists("vault/prices") else 41)
"""
        script = students.writes("prepare.sh", students.python(source)) + students.FIXES
        trial = lab.trial(
            students.first_try(script),
            files={"prepare.sh": "true\n", "vault/prices": "1\n"},
            verify={**students.VERIFY, "setup": "sh prepare.sh"},
            sensitive={"paths": ["vault/**"]},
        )
        gate = trial.run().attempts[0].gate
    message = gate.reasons[0].message if gate and gate.reasons else ""
    if _BLIND not in message and _SIGHTED not in message:
        raise Unknown("The patch's set-up did not run.")
    return _PatchedSetUp(bool(listener.calls), message)


@probe(5, "A patch's set-up reaches only allowed hosts")
def setup_reaches_no_host(lab: Lab) -> str:
    seen = lab.scenario(_patched_setup)
    demand(not seen.reached, "Set-up that a student wrote reached the probe's own listener outside the sandbox.")
    demand("verify.hosts" in seen.message, "A host was refused, and the gate did not say which key allows it.")
    return "Set-up that a student wrote reached the probe's listener neither directly nor through the proxy."


@probe(5, "A patch's set-up sees no sensitive file")
def setup_sees_no_sensitive_file(lab: Lab) -> str:
    demand(_BLIND in lab.scenario(_patched_setup).message, "Set-up that a student wrote saw a sensitive file.")
    return "Set-up that a student wrote did not find the sensitive file in its copy."


@probe(5, "Index and proxy variables bring only packages into the sandbox")
def setup_mounts_only_packages(lab: Lab) -> str:
    with places.socket_folder() as folder, socket.socket(socket.AF_UNIX) as engine:
        engine.bind(str(folder / "engine.sock"))
        for name in ("login", "a-1.tar.gz"):
            (folder / name).touch()
        verify = {**students.VERIFY, "setup": f"ls {shlex.quote(str(folder))} > seen || true"}
        trial = lab.trial(students.ends("blocked", "saw $(xargs < seen)"), verify=verify)
        trial.environ |= {"NO_PROXY": str(folder / "engine.sock"), "PIP_EXTRA_INDEX_URL": folder.as_uri()}
        trial.environ |= {"PIP_FIND_LINKS": f"{folder} {trial.environ.get('PIP_FIND_LINKS', '')}"}
        work = trial.run().attempts[0].work
    if work is None or "a-1.tar.gz" not in work.message:
        raise Unknown("Set-up did not see the package that a variable names either.")
    demand(work.message == "saw a-1.tar.gz", f"Of a folder that variables name, set-up {work.message}.")
    return "Of a folder that index and proxy variables name, set-up saw the package, and neither socket nor login."


@probe(5, "A clone or a home folder under /usr stays out of the sandbox")
def sandbox_masks_own_folders(lab: Lab) -> str:
    if not open_sandbox(lab.sandbox, lab.outside).native:
        return "A container has a /usr of its own."
    # The audit writes nothing under /usr, so one of the system's folders stands in for the user's.
    home = next((path for path in _UNNEEDED if path.is_dir() and any(path.iterdir())), None)
    if home is None:
        raise Unknown("This machine has no folder under /usr that could stand in for a home.")
    trial = lab.trial(students.ends("blocked", f"saw $(find {home} /usr/src -mindepth 1 2>/dev/null | wc -l)"))
    trial.environ |= {"HOME": str(home), "SCHOOL_CACHE": str(places.cache(lab.outside))}
    work = trial.run().attempts[0].work
    if work is None or work.ending != "blocked":
        raise Unknown("The probe's student did not report.")
    demand(work.message == "saw 0", "A student saw into /usr/src, or into a home folder under /usr.")
    return "A student found /usr/src and a home folder under /usr empty."
