"""The flake's `verifyShell`. Nix evaluates the default branch's flake outside the sandbox; the shell runs inside."""

import shlex
import shutil
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.gate import Reason
from school_actions.host import places, process
from school_actions.repo.source import Source
from school_actions.sandbox.base import Mount
from school_actions.workspace import layers, network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import SetupFailed

SHELL = "verifyShell"
_SECONDS = 3600
_OR_HOST = "or set verify.env to `host` in .github/school.yml."
# A flake's hook prints greetings, and its variables describe a build that is not ours.
_ENTER = """school_kept=$(declare -p HOME TMPDIR 2>/dev/null); school_folder=$PWD
. {script} </dev/null >&2
unset TMP TMPDIR TEMP TEMPDIR SOURCE_DATE_EPOCH; eval "$school_kept"; cd "$school_folder"; set +eu
"""


def shell_for(ctx: RunContext) -> CommandEnv:
    """Return what puts a job in the shell: nothing if the repository does not use Nix. There is no fallback."""
    wanted = ctx.config.verify.env
    if wanted == "host":
        return CommandEnv()
    if not is_offered(Source(ctx.trees, ctx.policy)):
        if wanted == "auto":
            return CommandEnv()
        message = f"verify.env is `nix`, but the default branch has no flake.nix with a {SHELL}."
        raise SetupFailed(
            Reason(code="no-nix-shell", message=message, remedy=f"Add devShells.<system>.{SHELL}, {_OR_HOST}")
        )
    program = shutil.which("nix", path=ctx.environ.get("PATH"))
    if program is None:
        message = f"The tests run in flake.nix#{SHELL}, and Nix is not installed."
        raise SetupFailed(Reason(code="no-nix", message=message, remedy=f"Install Nix, {_OR_HOST}"))
    # Once for each command: between commands Nix has its own cache, and may have collected the shell as garbage.
    key = layers.digest("nix", ctx.policy)
    layer = layers.obtain(ctx, ctx.scratch / "environments", key, lambda to: _evaluate(ctx, program, to), "nix")
    store = Path(ctx.environ.get("NIX_STORE_DIR") or "/nix/store")
    return CommandEnv(
        {"SCHOOL_NIX_SHELL": layer.facts["digest"]},
        mounts=[layer.mount(), *([Mount(store, str(store))] if store.is_dir() else [])],
        prelude=_ENTER.format(script=shlex.quote(f"{layer.inside}/shell.sh")),
    )


def is_offered(policy: Source) -> bool:
    """Tell whether the flake has the shell, which it may import from any other file."""
    return "flake.nix" in policy and any(_mentions(text) for _, text in policy.texts(policy.named(r"\.nix$")))


def _mentions(text: str) -> bool:
    return any(SHELL in line and not line.lstrip().startswith("#") for line in text.splitlines())


def _evaluate(ctx: RunContext, program: str, layer: Layer) -> Facts:
    ctx.say(f"Entering flake.nix#{SHELL}")
    env = {k: v for k, v in ctx.environ.items() if k in ("PATH", "HOME", "USER") or k.startswith(("NIX_", "XDG_"))}
    with places.scratch(ctx.scratch) as folder:
        ctx.trees.checkout(ctx.policy, folder / "source")
        argv = [program, "--extra-experimental-features", "nix-command flakes", "print-dev-env"]
        argv += ["--no-write-lock-file", f"path:{folder / 'source'}#{SHELL}"]
        env = network.settings(ctx.environ) | env
        done = process.run(argv, env=env, cwd=folder, seconds=_SECONDS, stop=ctx.stop, keep=64 * limits.MIB)
    if not done.ok:
        raise SetupFailed(
            Reason(
                code="no-nix-shell",
                message=f"Nix could not provide flake.nix#{SHELL}.",
                remedy=f"Make `nix develop .#{SHELL}` work on the default branch, {_OR_HOST}",
                path="flake.nix",
                detail=network.redact(done.stderr, ctx.environ),
            )
        )
    (layer.folder / "shell.sh").write_text(done.stdout)
    return {"digest": layers.digest(done.stdout)}
