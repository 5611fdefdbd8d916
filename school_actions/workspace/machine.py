"""Finding a toolchain that is installed on this machine, so that the sandbox can be shown it."""

import shutil
from pathlib import Path

from school_actions.core.records.gate import Reason
from school_actions.host import process
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp

_SECONDS = 60
_PASSED_ON = ("PATH", "HOME", "GOROOT", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "CARGO_HOME", "ASDF_DATA_DIR", "VOLTA_HOME")


def ask(setup: SetUp, *argv: str, env: dict[str, str] | None = None) -> list[str] | None:
    """Return the lines that a toolchain prints about itself, away from the repository and its files.

    None where the sandbox or the Nix shell brings its own. Raises SetupFailed if it is needed and missing.
    """
    if not setup.ctx.sandbox.native or setup.shell.prelude or setup.shell.path or setup.shell.env:
        return None
    environ = {name: value for name, value in setup.ctx.environ.items() if name in _PASSED_ON}
    program = shutil.which(argv[0], path=environ.get("PATH"))
    settings = {**environ, "RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local", **(env or {})}
    done = process.run([program, *argv[1:]], cwd=Path("/"), env=settings, seconds=_SECONDS) if program else None
    if done and done.ok:
        return done.stdout.splitlines()
    if setup.project.setup:  # which may be what installs it
        return None
    raise SetupFailed(
        Reason(
            code="no-toolchain",
            message=f"This project needs `{argv[0]}`, which {'does not start' if done else 'is not on PATH'}.",
            remedy="Install it on the machine that runs the gate, or give the project a Nix `verifyShell`.",
            detail=setup.redact(done.output) if done else "",
        )
    )


def settings(setup: SetUp, *names: str) -> dict[str, str]:
    return {name: setup.ctx.environ[name] for name in names if setup.ctx.environ.get(name)}
