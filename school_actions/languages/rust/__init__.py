"""Rust."""

import re
from collections.abc import Collection, Iterator
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role, module_of

TEST_FILE = re.compile(r"(?:^|/)(?:tests/.*|tests?|\w+_tests?)\.rs$")
CARGO_CONFIG = re.compile(r"(?:^|/)\.cargo/config(?:\.toml)?$")
_IMPORT = re.compile(r"(?m)^[ \t]*+(?:pub(?:\([^)\n]*\))? )?(use|mod) ([\w:{}*,\s]{1,2000}+);")


def _role(path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    if CARGO_CONFIG.search(str(path)):
        return "support"
    if path.suffix != ".rs":
        return general
    if not TEST_FILE.search(str(path)):
        return "code"
    return "support" if re.search(r"(?:^|/)tests/(?:common|support|utils?|helpers?)\b", str(path)) else "test"


def _imports(importer: str, text: str, target: str, paths: Collection[str]) -> bool:
    module = module_of(target)
    for keyword, written in _IMPORT.findall(text) if target.endswith(".rs") else ():
        for parts in _spelled_out(f"self::{written}" if keyword == "mod" else written):
            if _resolved(importer, parts)[: len(module)] == module:
                return True
    return False


def _spelled_out(written: str) -> Iterator[list[str]]:
    """The paths of `a::{b, c::D}`."""
    open_lists: list[list[str]] = [[]]
    for path, mark in re.findall(r"([^{},]*)([{},]|$)", re.sub(r"\sas\s+\w+", "", written)):
        parts = [*open_lists[-1], *re.findall(r"\w+", path)]
        if mark == "{":
            open_lists.append(parts)
        elif path.strip() and parts:
            yield parts
        if mark == "}" and len(open_lists) > 1:
            open_lists.pop()


def _resolved(importer: str, parts: list[str]) -> tuple[str, ...]:
    here = module_of(importer)
    here = here[:-1] if here[-1] in ("lib", "main") else here
    if parts[0] in ("self", "super"):
        ups = parts.count("super")
        return here[: max(0, len(here) - ups)] + tuple(part for part in parts if part not in ("self", "super"))
    crate = next((here[:at] for at in reversed(range(len(here))) if here[at] in ("src", "tests", "examples")), ())
    return (*crate, "src", *parts[1:])  # `crate::`, or the crate's own name in its tests


PROFILE = Profile(
    name="rust",
    title="Rust",
    grammars={".rs": "rust"},
    markers=("Cargo.toml",),
    programs=r"cargo",
    chance=r"process::id|thread_rng",
    collected=r"(.*/)?tests/[^/]*\.rs",
    new_test=lambda model, mark: f"{mark}.rs",
    switched_off=r"#\[ignore\b",
    role=_role,
    imports=_imports,
    server=("rust", "rust-analyzer"),
)
