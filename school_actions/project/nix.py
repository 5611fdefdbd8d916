"""The flake's `verifyShell`. Nix evaluates the default branch's flake outside the sandbox; the shell runs inside."""

import shlex
import shutil
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.gate import Reason
from school_actions.host import places, process
from school_actions.project import layers, network
from school_actions.project.fittings import Fittings
from school_actions.project.layers import Facts, Layer
from school_actions.project.model import SetupFailed
from school_actions.project.site import Site
from school_actions.project.source import Source
from school_actions.sandbox.base import Mount

SHELL = "verifyShell"
_SECONDS = 3600
_OR_HOST = "or set verify.env to `host` in .github/school.yml."
# A flake's hook prints greetings, and its variables describe a build that is not ours.
_ENTER = """school_kept=$(declare -p HOME TMPDIR 2>/dev/null); school_folder=$PWD
. {script} </dev/null >&2
unset TMP TMPDIR TEMP TEMPDIR SOURCE_DATE_EPOCH; eval "$school_kept"; cd "$school_folder"; set +eu
"""


def shell_for(site: Site) -> Fittings:
    """What puts a job in the shell; nothing if the repository does not use Nix. There is no fallback."""
    wanted = site.config.verify.env
    if wanted == "host":
        return Fittings()
    if not is_offered(Source(site.trees, site.policy)):
        if wanted == "auto":
            return Fittings()
        message = f"verify.env is `nix`, but the default branch has no flake.nix with a {SHELL}."
        raise SetupFailed(
            Reason(code="no-nix-shell", message=message, remedy=f"Add devShells.<system>.{SHELL}, {_OR_HOST}")
        )
    program = shutil.which("nix", path=site.environ.get("PATH"))
    if program is None:
        message = f"The tests run in flake.nix#{SHELL}, and Nix is not installed."
        raise SetupFailed(Reason(code="no-nix", message=message, remedy=f"Install Nix, {_OR_HOST}"))
    # Once for each command: between commands Nix has its own cache, and may have collected the shell as garbage.
    key = layers.digest("nix", site.policy)
    layer = layers.obtain(
        site.scratch / "environments", key, site.sandbox, lambda to: _evaluate(site, program, to), "nix"
    )
    store = Path(site.environ.get("NIX_STORE_DIR") or "/nix/store")
    return Fittings(
        {"SCHOOL_NIX_SHELL": layer.facts["digest"]},
        mounts=[layer.mount(), *([Mount(store, str(store))] if store.is_dir() else [])],
        prelude=_ENTER.format(script=shlex.quote(f"{layer.inside}/shell.sh")),
    )


def is_offered(policy: Source) -> bool:
    """A flake may import its shells from any other file."""
    return "flake.nix" in policy and any(_mentions(text) for _, text in policy.texts(policy.named(r"\.nix$")))


def _mentions(text: str) -> bool:
    return any(SHELL in line and not line.lstrip().startswith("#") for line in text.splitlines())


def _evaluate(site: Site, program: str, layer: Layer) -> Facts:
    site.say(f"Entering flake.nix#{SHELL}")
    env = {k: v for k, v in site.environ.items() if k in ("PATH", "HOME", "USER") or k.startswith(("NIX_", "XDG_"))}
    with places.scratch(site.scratch) as folder:
        site.trees.checkout(site.policy, folder / "source")
        argv = [program, "--extra-experimental-features", "nix-command flakes", "print-dev-env"]
        argv += ["--no-write-lock-file", f"path:{folder / 'source'}#{SHELL}"]
        env = network.settings(site.environ) | env
        done = process.run(argv, env=env, cwd=folder, seconds=_SECONDS, stop=site.stop, keep=64 * limits.MIB)
    if not done.ok:
        raise SetupFailed(
            Reason(
                code="no-nix-shell",
                message=f"Nix could not provide flake.nix#{SHELL}.",
                remedy=f"Make `nix develop .#{SHELL}` work on the default branch, {_OR_HOST}",
                path="flake.nix",
                detail=network.redact(done.stderr, site.environ),
            )
        )
    (layer.folder / "shell.sh").write_text(done.stdout)
    return {"digest": layers.digest(done.stdout)}
