"""package.json, by key: which keys are the harness's, and which changes would replace the runner."""

import json
import re
from collections.abc import Iterator
from typing import Any

from school_actions.core.text import lenient
from school_actions.languages.node import npm_scripts
from school_actions.repo.source import table

RUNNERS = (
    "jest",
    "jest-cli",
    "jest-circus",
    "expect",
    "vitest",
    "mocha",
    "chai",
    "tape",
    "tap",
    "assert",
    "ava",
    "jasmine",
    "jasmine-core",
)
_SETTINGS = ("jest", "mocha", "tap", "ava", "vitest")
_BEHAVIOUR = ("main", "module", "exports", "imports", "type", "bin", "browser", "dependencies", "babel")
_SOURCES = (
    ("dependencies",), ("devDependencies",), ("optionalDependencies",), ("overrides",), ("resolutions",),
    ("pnpm", "overrides"), ("pnpm", "patchedDependencies"),
)  # fmt: skip
_A_RUNNER = re.compile(rf"(?:.*>|\*\*/)?({'|'.join(RUNNERS)})(?:@.*)?")
_REDIRECTED = re.compile(
    rf"""(?<![\w/-])({"|".join(RUNNERS)})[@:'"\s].{{0,80}}(?:\b(?:file|link|npm|portal|patch):|\.patch)"""
)


def parse(data: bytes | None) -> dict[str, Any]:
    try:
        return table(json.loads(lenient(data or b"")))
    except (ValueError, RecursionError):
        return {}


def _differ(old: bytes | None, new: bytes | None, keys: tuple[str, ...]) -> bool:
    before, after = parse(old), parse(new)
    return any(before.get(key) != after.get(key) for key in keys)


def changes_settings(old: bytes | None, new: bytes | None) -> bool:
    return _differ(old, new, _SETTINGS)


def changes_behaviour(old: bytes | None, new: bytes | None) -> bool:
    return _differ(old, new, _BEHAVIOUR)


def graft(code: bytes, tests: bytes | None) -> bytes:
    """A manifest with the runner's settings and the scripts of its other version."""
    mine, theirs, keys = parse(code), parse(tests), (*_SETTINGS, "scripts")
    if not mine or not theirs or not _differ(code, tests, keys):
        return code
    merged = {key: value for key, value in mine.items() if key not in keys}
    return json.dumps(merged | {key: theirs[key] for key in keys if key in theirs}, indent=2).encode()


def replacements(old: bytes | None, new: bytes | None) -> Iterator[str]:
    """How the new manifest would keep the real runner from running, as clauses."""
    before, after = parse(old), parse(new)
    ran, runs = (any(map(npm_scripts.runs_tests, npm_scripts.steps("npm test", each))) for each in (before, after))
    if ran and after and "test" in table(before, "scripts") and not (runs and "test" in table(after, "scripts")):
        yield "has a test script that no longer starts a test runner"
    yield from substitutes(old, new)


def substitutes(old: bytes | None, new: bytes | None) -> Iterator[str]:
    """The part of `replacements` that holds for a workspace's package too."""
    before, after = parse(old), parse(new)
    for keys in _SOURCES:
        for wanted, source in table(after, *keys).items():
            elsewhere = isinstance(source, str) and any(mark in source for mark in ":/") and "catalog:" not in source
            if elsewhere and source != table(before, *keys).get(wanted) and (runner := _A_RUNNER.fullmatch(wanted)):
                yield f"installs something else under the name of {runner[1]}"


def redirections(old: bytes | None, new: bytes | None) -> Iterator[str]:
    """The same for the settings and hooks of pnpm and Yarn, by their new lines."""
    for line in sorted(set(lenient(new or b"").split("\n")) - set(lenient(old or b"").split("\n"))):
        if runner := _REDIRECTED.search(line):
            yield f"installs something else under the name of {runner[1]}"
