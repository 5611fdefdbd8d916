"""What a language says of its toolchain, and what it gets back."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.specifiers import SpecifierSet

from school_actions.repo.source import Source

Version = tuple[int, ...]


def version_in(text: str) -> Version:
    """Return the first dotted number in the text, or () if there is none."""
    found = re.search(r"\d{1,9}(?:\.\d{1,9}){0,2}", text)
    return tuple(map(int, found[0].split("."))) if found else ()


def dotted(version: Version) -> str:
    return ".".join(map(str, version))


@dataclass(frozen=True)
class Pin:
    """One version that a project names, such as 22 or 3.12.4."""

    origin: str  # the file that says so
    text: str  # as it is written there
    version: Version = ()  # () if it names no number
    channel: str = ""  # in place of a number: the start of an installation's folder name, such as `nightly`
    binding: bool = True  # whether the tests must not run on another release line


@dataclass(frozen=True)
class Range:
    """The versions that a project says it works with."""

    origin: str
    text: str
    alternatives: Sequence[SpecifierSet]

    def allows(self, version: Version) -> bool:
        return any(each.contains(dotted(version)) for each in self.alternatives)


def at_least(origin: str, version: Version) -> Range | None:
    if not version:
        return None
    return Range(origin, f"{dotted(version)} or newer", [SpecifierSet(f">={dotted(version)}")])


@dataclass(frozen=True)
class Toolchain:
    """One installation."""

    version: Version
    program: Path | None  # None for the one that a container's image has
    prefix: Path | None = None  # the conda environment that holds it, if it was fetched

    @property
    def home(self) -> Path | None:
        return self.program.parent.parent if self.program else None


@dataclass(frozen=True)
class Tool:
    """A program whose version matters. Each language lists its own."""

    title: str
    package: str  # on conda-forge
    ask: Sequence[str]  # a command that prints the version
    default: Callable[[Mapping[str, str]], Path | None]  # the program that this machine would use
    others: Sequence[str]  # patterns of its other installations' programs, which may start with `~` or a `$VARIABLE`
    parts: Sequence[str] = ("",)  # the folders of a home that a job is shown; never one with a person's settings
    line: int = 1  # how many numbers name a release line
    usual: Version = ()  # the line to stay near where the project leaves a choice; () is the newest
    pin: Callable[[Source], Pin | None] = lambda source: None
    range: Callable[[Source], Range | None] = lambda source: None
    guard: str = ""  # a regex for a test's condition on the version, whose groups are its numbers
    ci_input: str = ""  # the input by which a workflow's step chooses its version
    ci_action: str = ""  # an action whose ref is the version
    read: Callable[[str], Version] = version_in
    label: Callable[[Path], str] | None = None  # reads the version in a home, where the program is slow to start
    fetched_program: str = ""  # its place in a conda environment, unless that is `bin`
    standalone: bool = False  # fetched without the packages that it depends on
    variables: Callable[[Toolchain], Mapping[str, str]] = lambda toolchain: {}
