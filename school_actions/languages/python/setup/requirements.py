"""Requirements as projects write them, sorted by what they are for."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from packaging.markers import UndefinedComparison, UndefinedEnvironmentName
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from school_actions.repo.source import Source

# core: the code needs it. stated: the project's CI or test environment installs it. test, dev: its name says that it is
# for the tests, or for a developer. other: installed only if something imports it.
Tier = Literal["core", "stated", "test", "dev", "other", "pin"]
_ARCHIVE = (".whl", ".tar.gz", ".zip")
_ASIDE = {"doc", "docs", "lint", "typing", "mypy", "types", "min", "minimum", "minimal", "lowest", "release"}
_MOST_FILES = 200  # which also bounds how deeply they include one another


def tier_of(name: str) -> Tier:
    """What an extra, group, environment or file is for, by its name."""
    words = set(re.split(r"[^a-z]+", name.lower()))
    if is_aside(name):
        return "other"
    if words & {"test", "tests", "testing", "pytest", "unittest", "unit"}:
        return "other" if words & {"integration", "e", "downstream", "perf", "slow", "gpu"} else "test"
    return "dev" if words & {"dev", "devel", "develop", "development", "default", "ci", "local"} else "other"


def is_aside(name: str) -> bool:
    """Whether an extra, group or file is named for something else than the tests."""
    return not _ASIDE.isdisjoint(re.split(r"[^a-z]+", name.lower()))


def name_of(requirement: Requirement) -> str:
    return canonicalize_name(requirement.name)


def parse(line: str, markers: Mapping[str, str]) -> Requirement | None:
    """The requirement without its marker; None if it is malformed or not for this Python."""
    if "$" in line:  # an installer would expand the variable, and so could be made to send a credential away
        return None
    try:
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate(dict(markers)):
            return None
    except (InvalidRequirement, UndefinedComparison, UndefinedEnvironmentName):
        return None
    requirement.marker = None
    return requirement


@dataclass
class Declared:
    """All that one source asks for."""

    source: Source
    markers: Mapping[str, str]
    tiers: dict[Tier, list[Requirement]] = field(default_factory=dict)
    extras: dict[str, Tier] = field(default_factory=dict)  # the project's own, that something asks for
    groups: set[str] = field(default_factory=set)  # those that the project's CI or test environment installs
    metadata: list[str] = field(default_factory=list)  # requirements whose markers may name an extra
    folders: list[str] = field(default_factory=list)  # further packages in the repository
    indexes: list[str] = field(default_factory=list)
    archives: list[str] = field(default_factory=list)  # wheels in the repository
    _seen: set[tuple[Tier, str]] = field(default_factory=set)

    def of(self, *tiers: Tier) -> list[Requirement]:
        return [requirement for tier in tiers for requirement in self.tiers.get(tier, ())]

    def add(self, tier: Tier, lines: Iterable[str], folder: str = "") -> None:
        """Take lines in the format of a requirements file."""
        for raw in lines:
            line = re.sub(r"(^|\s)#.*|\s--(hash|config-settings)[= ]\S+", "", raw).strip()
            if option := re.match(r"(-[rcefi]|--[a-z-]+)[=\s]*(.*)", line):
                self._option(tier, option[1], option[2].strip("'\""), folder)
            elif line:
                self._requirement(tier, line)

    def add_file(self, tier: Tier, path: str) -> None:
        path = posixpath.normpath(path)
        if (tier, path) not in self._seen and len(self._seen) < _MOST_FILES:
            self._seen.add((tier, path))
            self.add(tier, self.source.text(path).replace("\\\n", " ").splitlines(), posixpath.dirname(path))

    def ask_extras(self, tier: Tier, extras: Iterable[str]) -> None:
        for extra in map(canonicalize_name, map(str.strip, extras)):
            if extra and tier in ("core", "stated", "test", "dev") and self.extras.get(extra, "dev") == "dev":
                self.extras[extra] = tier

    def _option(self, tier: Tier, flag: str, value: str, folder: str) -> None:
        if flag in ("-r", "--requirement"):
            self.add_file(tier, posixpath.join(folder, value))
        elif tier == "other":
            return
        elif flag in ("-c", "--constraint"):
            self.add_file("pin", posixpath.join(folder, value))
        elif flag in ("-e", "--editable"):
            self._requirement(tier, value)
        elif flag in ("-f", "--find-links") and "://" not in value:
            prefix = posixpath.normpath(posixpath.join(folder, value)) + "/"
            self.archives += [name for name in self.source.files if name.startswith(prefix) and name.endswith(_ARCHIVE)]
        elif flag in ("-f", "--find-links", "-i", "--index-url", "--extra-index-url") and "$" not in value:
            self.indexes.append(f"--find-links={value}" if "f" in flag else f"--extra-index-url={value}")

    def _requirement(self, tier: Tier, line: str) -> None:
        if egg := re.fullmatch(r"(\w[\w+]*://[^#]*)#egg=([\w.-]+).*", line):
            line = f"{egg[2]} @ {egg[1]}"
        local = re.fullmatch(r"(?:[\w.-]+\s*@\s*)?(?:file:/*(?:\$\{PROJECT_ROOT\}/)?)?([\w./+-]+)(?:\[(.*)\])?", line)
        if local and ("/" in local[1] or local[1].startswith(".") or "file:" in line):
            self._local(tier, posixpath.normpath(local[1]), (local[2] or "").split(","))
        elif requirement := parse(line, self.markers):
            self.tiers.setdefault(tier, []).append(requirement)

    def _local(self, tier: Tier, path: str, extras: list[str]) -> None:
        if tier in ("other", "pin"):
            return
        if path.endswith(_ARCHIVE) and path in self.source:
            self.archives.append(path)
            if named := re.match(r"(.+?)-(\d[^-]*?)(-|\.tar|\.zip)", posixpath.basename(path)):
                self._requirement(tier, f"{named[1]}=={named[2]}")
            return
        self.ask_extras(tier, extras)
        is_package = any(f"{path}/{name}" in self.source for name in ("pyproject.toml", "setup.py"))
        if path != "." and is_package and path not in self.folders:
            self.folders.append(path)
