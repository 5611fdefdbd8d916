"""The builds that a Node project's tests need, although its test script does not run them."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import Any

from school_actions.languages.node import npm_scripts, npm_workspaces
from school_actions.repo.source import Source, table

_GIT_HOOKS = re.compile(r"(?:npx\s+)?(?:husky|lefthook|simple-git-hooks|git\s+config)\b")
_BUILD_MEMBERS = "npm run build --workspaces"
_FILES_READ = 500
_DEEPEST_EXPORT = 4


def needed(base: Source, own: Source, tests: Sequence[str]) -> list[str]:
    """The base's builds, and those of the packages that only `own` has. `tests` are the steps that would follow."""
    known, old = _builds(base, tests), npm_workspaces.members(base)
    new = {folder: member for folder, member in npm_workspaces.members(own).items() if folder not in old}
    if not new:
        return known
    allowed = {*known, *npm_scripts.steps(_BUILD_MEMBERS, {}, new)}
    return [step for step in _builds(own, tests) if step in allowed] + known


def _builds(source: Source, tests: Sequence[str]) -> list[str]:
    """The steps that make each missing entry point that is used."""
    manifest, members = source.json("package.json"), npm_workspaces.members(source)
    used = {name for each in (manifest, *members.values()) for name in npm_workspaces.needs(each)}
    unbuilt = {
        folder: member
        for folder, member in members.items()
        if _lacks_a_build(source.at(source.from_root(folder)), tests, depended_on=str(member.get("name")) in used)
    }
    steps = npm_scripts.steps(_BUILD_MEMBERS, {}, unbuilt) if unbuilt else []
    left_to_root = any("build" not in table(member, "scripts") for member in unbuilt.values())
    if "build" in table(manifest, "scripts") and (left_to_root or _lacks_a_build(source, tests, depended_on=False)):
        steps += npm_scripts.steps("npm run build", manifest, members)
    return steps


def prepare_is_spare(package: Source) -> bool:
    """Whether a package's `prepare` script only installs git hooks, or runs a build that `needed` has too."""
    manifest = package.json("package.json")
    if "prepare" not in table(manifest, "scripts"):
        return False
    built = npm_scripts.steps("npm run build", manifest) if _lacks_a_build(package, (), depended_on=False) else []
    return all(step in built or _GIT_HOOKS.match(step) for step in npm_scripts.steps("npm run prepare", manifest))


def _lacks_a_build(package: Source, tests: Sequence[str], *, depended_on: bool) -> bool:
    manifest = package.json("package.json")
    entries = (entry for key in ("main", "exports", "bin") for entry in _paths(manifest.get(key)))
    missing = [entry for entry in entries if not any(f"{entry}{end}" in package for end in ("", ".js", "/index.js"))]
    if not missing:
        return False
    if depended_on or {"prepare", "prepublish"} & table(manifest, "scripts").keys():
        return True
    # The folder of the build, the package's own name, or its root.
    folders = "|".join(re.escape(posixpath.normpath(entry).partition("/")[0]) for entry in missing)
    name = re.escape(str(manifest.get("name")))
    reaches = re.compile(rf"""(?:^|[\s'"/])(?:{folders})[/'"]|(?:from\s*|\()['"](?:{name}[/'"]|\.\./?['"])""")
    files = package.named(npm_scripts.TEST_FILE.pattern)[:_FILES_READ]
    return any(map(reaches.search, tests)) or any(reaches.search(text) for _, text in package.texts(files))


def _paths(entry: Any, depth: int = 0) -> Iterator[str]:
    """The files that `main`, `bin` or the conditions of `exports` name, without patterns and type declarations."""
    if isinstance(entry, str) and "*" not in entry and not re.search(r"\.d\.[cm]?ts$|/$", entry):
        yield entry
    for inner in table(entry).values() if depth < _DEEPEST_EXPORT else ():
        yield from _paths(inner, depth + 1)
