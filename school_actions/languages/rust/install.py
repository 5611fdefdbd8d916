"""Rust: crates are fetched at set-up, and each copy starts with a target folder that holds their compiled form."""

import re

from school_actions.languages import ci
from school_actions.repo.source import Source, dig, table
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate
from school_actions.workspace.locking import Locking, changes_any
from school_actions.workspace.setup import SetUp

_MANIFESTS = ("Cargo.toml", "Cargo.lock", "rust-toolchain*", "**/.cargo/config*")
# Cargo goes by file times, so it builds the crates of a later checkout again and keeps only the dependencies.
_COMMAND = "cargo fetch\nif grep -qs '^source' Cargo.lock; then {} --no-run || true; fi"
_TEST = "cargo test --workspace"
_CARGO_TEST = re.compile(r"cargo (?:\+stable )?(?:hack |llvm-cov )?(?:test|nextest run)\b")
_OTHER_TARGET = re.compile(r" (?:-p|--package|--manifest-path|--target|--no-default-features|-Z)\b")
_FEATURES = re.compile(r" (?:--features|-F)[ =]((?:\w[\w/-]*[ ,]*)+)")


def test_command(source: Source) -> str | None:
    """The workspace's tests, with the most features that CI tests together."""
    if "Cargo.toml" not in source:
        return None
    calls = [" ".join(command.words) for job in ci.jobs(source) for command in job]
    calls = [call for call in calls if _CARGO_TEST.match(call) and not _OTHER_TARGET.search(call)]
    if any("--all-features" in call for call in calls):
        return f"{_TEST} --all-features"
    lists = [re.findall(r"[\w/-]+", " ".join(_FEATURES.findall(call))) for call in calls]
    known = {*table(source.toml("Cargo.toml"), "features"), *table(source.toml("Cargo.toml"), "dependencies")}
    most = max(([name for name in names if name in known] for names in lists), key=len, default=[])
    return f"{_TEST} --features {','.join(most)}" if most else _TEST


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
    made = _recipe(_COMMAND.format(test_command(setup.base) or _TEST))
    return recipe.install(setup, lambda source: made, _dependencies)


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
