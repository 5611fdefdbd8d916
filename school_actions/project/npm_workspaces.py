"""The packages of an npm, pnpm or Yarn workspace, and the commands that run one script in them all."""

import re
from collections.abc import Mapping
from typing import Any

from school_actions.core import globs
from school_actions.project.source import Source, strings, table

Members = Mapping[str, Mapping[str, Any]]  # each package's manifest, by its folder
DEPENDENCY_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_IN_ALL = re.compile(
    r"npm\s(?=(?:.*\s)?(?:--workspaces|--?ws)(?:\s|$))|pnpm\s(?=(?:.*\s)?(?:-r|--recursive)(?:\s|$))"
    r"|yarn\s+workspaces\s+(?:foreach\s+)?|(?:(?:npx|yarn|pnpm)\s+)?(?:turbo|lerna)\s"
)
# Flags that leave no package out and pass nothing on.
_NEUTRAL = re.compile(
    r"-(?:ws|[rsApitvW]+)|--(?:workspaces|ws|recursive|all|if-present|silent|parallel|stream|no-bail|continue|verbose"
    r"|interlaced|topological(?:-dev)?|(?:workspace-)?concurrency=\S+)"
)
_LARGEST_LIST = 100_000  # characters of pnpm-workspace.yaml


def members(source: Source) -> Members:
    """Each package comes after those that it depends on, as far as cycles allow."""
    patterns = _patterns(source)
    left_out = [f"/{pattern[1:].removeprefix('./')}" for pattern in patterns if pattern.startswith("!")]
    wanted = [f"/{pattern.removeprefix('./').rstrip('/')}/package.json" for pattern in patterns]
    files = source.named(r"/package\.json$") if patterns else []
    waiting = {
        file.rpartition("/")[0]: source.json(file)
        for file in sorted(files)
        if globs.matches(file, wanted) and not globs.matches(file, [*left_out, "node_modules"])
    }
    ordered: dict[str, Mapping[str, Any]] = {}
    while waiting:
        names = {str(manifest.get("name")) for manifest in waiting.values()}
        ready = [folder for folder, manifest in waiting.items() if names.isdisjoint(needs(manifest))]
        ordered |= {folder: waiting.pop(folder) for folder in ready or list(waiting)}
    return ordered


def needs(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A package's dependencies of every kind, with their versions."""
    return {name: version for kind in DEPENDENCY_KINDS for name, version in table(manifest, kind).items()}


def script_for_all(step: str) -> str | None:
    """The script that a step such as `pnpm -r test` runs in every package. None if it picks among them."""
    if not (start := _IN_ALL.match(step)):
        return None
    words = [word for word in step[start.end() :].split() if not _NEUTRAL.fullmatch(word)]
    found = re.fullmatch(r"(?:run(?:-script)? )?(\w[\w:.-]*)", " ".join(words))
    return found[1] if found else None


def _patterns(source: Source) -> list[str]:
    if text := source.text("pnpm-workspace.yaml"):
        import yaml

        try:
            return strings(yaml.safe_load(text[:_LARGEST_LIST]), "packages")
        except (yaml.YAMLError, ValueError, RecursionError):  # pnpm's own error then ends the set-up
            return []
    manifest = source.json("package.json")
    return strings(manifest, "workspaces") or strings(manifest, "workspaces", "packages")
