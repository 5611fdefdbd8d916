"""rustfmt, clippy, and whether Cargo.lock agrees with the manifests."""

from school_actions.languages.invocations import Invocations
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check
from school_actions.workspace.setup import SetUp

SETTINGS = ("rustfmt.toml", ".rustfmt.toml", "clippy.toml", ".clippy.toml")


def checks(setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
    if configured is not None:
        return configured, CommandEnv()
    base, calls, found = setup.base, Invocations(setup.base), []
    if "Cargo.lock" in base:
        found.append(Check("Cargo.lock", "cargo tree --locked --offline > /dev/null", ("Cargo.toml", "Cargo.lock")))
    if calls.of("cargo fmt") is not None or base.matching("*rustfmt.toml"):
        found.append(Check("rustfmt", "cargo fmt --all -- --check"))
    called = calls.of("cargo clippy", without=("--fix",))
    if called is not None or base.matching("*clippy.toml") or "lints.clippy" in base.text("Cargo.toml"):
        found += [Check("clippy", f"cargo clippy {arguments}") for arguments in called or [""]]
    return found, CommandEnv()
