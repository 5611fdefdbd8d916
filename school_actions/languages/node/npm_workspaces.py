"""The packages of an npm, pnpm or Yarn workspace, and the commands that run one script in several of them."""

import fnmatch
import re
from collections.abc import Mapping
from typing import Any

from school_actions.core import globs
from school_actions.repo.source import Source, strings, table

Members = Mapping[str, Mapping[str, Any]]  # each package's manifest, by its folder
DEPENDENCY_KINDS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_MANAGER = re.compile(r"(?:(?:npx|yarn|pnpm)\s+)?(?:turbo|lerna)(?=\s)|(?:npm|pnpm|yarn|bun)(?=\s)")
_PICK = re.compile(r"(?:\s(?:--filter|-F|--workspace|-w)|^\s+workspace)[= ](\S+)")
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


def call_in(step: str, among: Members) -> tuple[str, Members] | None:
    """The script that a step such as `pnpm -r test` runs, and in which packages. None if that is not plain."""
    if not (start := _MANAGER.match(step)):
        return None
    rest = step[start.end() :]
    picks = [pick.strip("\"'") for pick in _PICK.findall(rest)]
    words = [word for word in _PICK.sub(" ", rest).split() if not _NEUTRAL.fullmatch(word)]
    script = re.fullmatch(r"(?:workspaces (?:foreach )?)?(?:run(?:-script)? )?(\w[\w:.-]*)", " ".join(words))
    if not script or not (picks or _IN_ALL.match(step)):
        return None
    picked = [{folder for folder, manifest in among.items() if _is_picked(pick, folder, manifest)} for pick in picks]
    if not all(picked):  # such as `app...`, which follows dependencies
        return None
    wanted = set().union(*picked) if picks else set(among)
    return script[1], {folder: manifest for folder, manifest in among.items() if folder in wanted}


def _is_picked(pick: str, folder: str, manifest: Mapping[str, Any]) -> bool:
    name = str(manifest.get("name"))
    return fnmatch.fnmatchcase(name, pick) or globs.matches(folder, [f"/{pick.removeprefix('./')}"])


def _patterns(source: Source) -> list[str]:
    if text := source.text("pnpm-workspace.yaml"):
        import yaml

        try:
            return strings(yaml.safe_load(text[:_LARGEST_LIST]), "packages")
        except (yaml.YAMLError, ValueError, RecursionError):  # pnpm's own error then ends the set-up
            return []
    manifest = source.json("package.json")
    return strings(manifest, "workspaces") or strings(manifest, "workspaces", "packages")
