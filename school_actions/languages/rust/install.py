"""Rust: crates are fetched at set-up, and each copy starts with a target folder that holds their compiled form."""

from school_actions.repo.source import Source, dig, table
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate
from school_actions.workspace.locking import Locking, changes_any
from school_actions.workspace.setup import SetUp

_MANIFESTS = ("Cargo.toml", "Cargo.lock", "rust-toolchain*", "**/.cargo/config*")
# Cargo goes by file times, so it builds the crates of a later checkout again and keeps only the dependencies.
_COMMAND = "cargo fetch\nif grep -qs '^source' Cargo.lock; then cargo test --workspace --no-run || true; fi"


def test_command(source: Source) -> str | None:
    return "cargo test --workspace" if "Cargo.toml" in source else None


def _dependencies(source: Source) -> dict[str, str]:
    found = {}
    for manifest in map(source.toml, source.matching("Cargo.toml")[:100]):
        kinds = [table(manifest, f"{kind}dependencies") for kind in ("", "dev-", "build-")]
        for name, wanted in (
            item for kind in (*kinds, table(manifest, "workspace", "dependencies")) for item in kind.items()
        ):
            found[name] = f"{name} {wanted if isinstance(wanted, str) else dig(wanted, 'version') or ''}".strip()
    return found


def install(setup: SetUp) -> Activate:
    return recipe.install(setup, lambda source: _recipe(_COMMAND), _dependencies)


def locking(setup: SetUp) -> Locking | None:
    stale = "Cargo.lock" in setup.base and changes_any(setup, "Cargo.toml")
    return Locking(("Cargo.lock",), _recipe("cargo update --workspace")) if stale else None


def _recipe(command: str) -> recipe.Recipe:
    return recipe.Recipe(
        command,
        _MANIFESTS,
        env={"CARGO_HOME": "{layer}/cargo", "CARGO_INCREMENTAL": "0", "CARGO_PROFILE_DEV_DEBUG": "0"},
        setup_env={"CARGO_TARGET_DIR": "{layer}/target"},
        test_env={"CARGO_TARGET_DIR": "{side}/target", "CARGO_NET_OFFLINE": "true"},
        folders=(),
        seeds=("target",),
        follow_reads=False,
        index_probe="cargo new --vcs none probe; cd probe; echo 'itoa = \"1\"' >> Cargo.toml; cargo fetch",
    )
