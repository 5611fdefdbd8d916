"""Showing that a sandbox isolates, before anything is trusted to it."""

import os

from school_actions.core.text import one_line
from school_actions.host import places
from school_actions.sandbox.base import Job, Mount, Sandbox

_SECONDS = 600  # a container's image may have to be pulled first
_SCRIPT = """
test -f "$1/shown" || echo "it does not see the folders that it is given"
{ true > "$2/written"; } 2>/dev/null
{ true > "$1/written"; } 2>/dev/null && echo "it can write to a read-only folder"
test -e "$3" && echo "it sees files outside its own"
test "$(wc -l < /proc/net/route)" -le 1 || echo "it has a network"
grep -q '^CapEff:[[:space:]]*0*[1-9a-f]' /proc/self/status && echo "it has privileges"
test "$(readlink /proc/self/ns/pid)" = "$4" && echo "it sees this machine's processes"
echo tested
"""


def fault_of(sandbox: Sandbox) -> str | None:
    """What is wrong with the sandbox, or None. It touches only files of its own, and opens no connection."""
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
        argv = ["sh", "-c", _SCRIPT, "-", mounts[0].target, mounts[1].target, str(hidden), ours]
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
