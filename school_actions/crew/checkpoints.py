"""Taking a student's Entire checkpoints out of its repository, which only the sandbox may run git on."""

from pathlib import Path

from school_actions.agents.exchange import INSIDE
from school_actions.core import limits
from school_actions.host import places
from school_actions.sandbox.base import Mount
from school_actions.workspace.context import RunContext
from school_actions.workspace.workspace import Workspace

BUNDLE_BYTES = 50 * limits.MIB
_BUNDLE = """
refs=$(git for-each-ref --format='%(refname)' refs/heads/entire/checkpoints refs/entire/checkpoints)
[ -n "$refs" ] && printf '%s\\n' "$refs" | git bundle create --quiet "$1" --stdin
"""


def export_checkpoints(ctx: RunContext, workspace: Workspace, target: Path) -> None:
    """Write a git bundle of the checkpoint refs, if there are any. Its content is the student's: untrusted."""
    with places.scratch(ctx.scratch, "bundle-") as folder:
        inside = ctx.sandbox.place(folder, INSIDE)
        mounts = [Mount(folder, inside, writable=True)]
        done = workspace.run(["sh", "-c", _BUNDLE, "sh", f"{inside}/bundle"], seconds=60, mounts=mounts, stop=ctx.stop)
        bundle = places.read_untrusted(folder / "bundle", BUNDLE_BYTES) if done.ok else None
    if bundle and len(bundle) > BUNDLE_BYTES:
        ctx.say(f"The student's checkpoints pass the limit of {BUNDLE_BYTES // limits.MIB} MiB and are left out")
    elif bundle:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(bundle)
