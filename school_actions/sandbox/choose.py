"""Finding a sandbox that works on this machine."""

import shutil
from collections.abc import Mapping

from school_actions.core.config.verify import SandboxName
from school_actions.sandbox.base import NoSandbox, Sandbox
from school_actions.sandbox.bwrap import Bubblewrap


def open_sandbox(kind: SandboxName, environ: Mapping[str, str]) -> Sandbox:
    """Return a sandbox that has passed its self-test, or raise NoSandbox."""
    program = shutil.which("bwrap", path=environ.get("PATH"))
    if program is None:
        raise NoSandbox("bubblewrap is not installed. Install it (apt-get install bubblewrap).")
    return Bubblewrap(program)
