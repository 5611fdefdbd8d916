"""What the gate must know about a language. Each folder's `language.py` has one, as `LANGUAGE`.

Every method has a cautious default, and none runs the repository's code outside the sandbox.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from school_actions.core import globs
from school_actions.core.records.gate import Reason
from school_actions.languages.profile import Profile, Role
from school_actions.languages.roles import role_in
from school_actions.languages.running.base import Result, Runner
from school_actions.languages.running.coverage import Meter
from school_actions.repo.source import Source
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.environment import Environment
from school_actions.workspace.layers import Layer
from school_actions.workspace.locking import Locking
from school_actions.workspace.model import Check, Project
from school_actions.workspace.setup import SetUp

Files = dict[str, bytes | None]  # laid over a tree; None removes
UNREAD = b"\0"  # starts the stand-in for a file that is too large to read, so that no language parses it

_CHANCE = r"random|\brand\b|uuid|getpid|\btime\(|\bnow\(|\bhash\("
_DECLARATION = re.compile(r"(?s).{0,600}?(?:[{:][ \t\r]*(?:\n|$)|\{\}|=>)")  # from a mark to the body that follows it


@dataclass(frozen=True)
class Edit:
    """One file on both sides; None where it does not exist. Paths are from the repository's root."""

    path: str
    old: bytes | None
    new: bytes | None

    @property
    def added(self) -> bytes:
        """The lines that the old version lacks."""
        old = set((self.old or b"").splitlines())
        return b"\n".join(line for line in (self.new or b"").splitlines() if line not in old)


@dataclass(frozen=True)
class FailToPass:
    """A test that fails on the base's code and passes on the candidate's, before it is believed."""

    test: str
    before: Result
    after: Result


@dataclass(frozen=True)
class PatchFacts:
    """What a language reads to judge the claims of one project."""

    project: Project
    code: Sequence[Edit]  # every changed code file, in any language
    harness: Sequence[Edit]
    claims: Sequence[FailToPass]
    read: Callable[[str], bytes | None]  # a file of the candidate
    in_code: Callable[[str], int]  # how many lines of the candidate's code hold this word
    tests_naming: Callable[[str], list[str]]  # the candidate's test files that hold this word


@dataclass(frozen=True)
class Variant:
    """A variant of the candidate on which a true witness must fail, or must still pass."""

    code: str  # the reason, from gate/reasons.py, that a witness gets if it does otherwise
    must: Literal["fail", "pass"]
    files: Mapping[str, bytes | None] = field(default_factory=dict)  # laid over the candidate; None removes
    tests: Sequence[str] | None = None  # None is every claim
    otherwise: Mapping[str, bytes | None] | None = None  # a second variant, for the tests that did not do as they must
    disguise: bool = False  # see Plan.disguise
    codes_by_message: Mapping[str, str] = field(default_factory=dict)  # another reason, if the failure says this


class Language(ABC):
    """The defaults suit a language of which nothing is known."""

    profile: Profile | None = None
    check_settings: tuple[str, ...] = ()  # patterns of the files that hold nothing but the settings of checks

    @property
    def endings(self) -> tuple[str, ...]:
        return self.profile.endings if self.profile else ()

    def test_command(self, source: Source) -> str | None:
        """The command that runs the project's tests, or None if it has none in this language."""
        return None

    def offline_test_command(self, source: Source, project: Project) -> str:
        """The project's test command, in a form that works in a copy: offline, with its dependencies read-only."""
        return project.test

    def refine(self, setup: SetUp) -> Project:
        """The project, corrected by what only running its own tools can tell. Raises SetupFailed."""
        return setup.project

    @abstractmethod
    def install(self, setup: SetUp) -> Activate:
        """Set the project up, usually by `recipe.install` with the language's Recipe. Raises SetupFailed."""

    def locking(self, setup: SetUp) -> Locking | None:
        """How to renew the base's lock file, if the candidate's manifests may have made it stale."""
        return None

    @abstractmethod
    def runner(self) -> Runner:
        """What runs the test command, unless the config names a JUnit report."""

    def role(self, edit: Edit, project: Project, paths: Collection[str]) -> Role:
        """What a changed file is; `paths` are the base's, from the project's folder.

        A manifest is `support` if its test keys changed.
        """
        return role_in(self.profile, inside(project, edit.path), paths)

    def checks(self, setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
        """Return the configured checks, or else those that the base declares, with the tools that they need."""
        return configured or [], CommandEnv()

    def updated_tools(self, setup: SetUp) -> CommandEnv:
        """Return the candidate's own versions of the checks' tools, where its dependencies do not bring them."""
        return CommandEnv()

    def with_base_settings(self, edit: Edit) -> bytes | None:
        """Return a changed file as the checks are given it: what it tells them is the base's."""
        return edit.old if globs.matches(edit.path, self.check_settings) else edit.new

    def coverage_tool(self, setup: SetUp) -> Layer | None:
        """Install what the `meter` needs, which becomes `Project.coverage_tool`. Raises SetupFailed."""
        return None

    def meter(self, project: Project) -> Meter | None:
        """Return what measures the lines that tests run, if they can be measured here."""
        return None

    def is_cosmetic(self, edit: Edit) -> bool:
        """Whether a change to a source touches only comments, layout or types, so that no test could tell."""
        return False

    def stalls(self, files: Mapping[str, bytes], seconds: float) -> bool:
        """Whether parsing these sources would take more processor time than this."""
        return False

    def is_source(self, path: str) -> bool:
        return not self.endings or path.endswith(self.endings)

    def graft(self, path: str, code: bytes, tests: bytes | None) -> bytes:
        """For tests inside code files: `code`, with the tests of the file's other version instead of its own."""
        return code

    def tests_in(self, path: str, data: bytes) -> bytes:
        """The part of a file that is tests, where they may lie among its code."""
        return data

    def changed_tests(self, edit: Edit) -> frozenset[str] | None:
        """The functions to run of a changed test file (see Plan.names), or None for all."""
        return None

    def disturbs(self, edit: Edit, paths: Sequence[str]) -> bool:
        """Whether a changed test file may break tests that do not import it; for a new one, `paths` are the tree's."""
        return False

    def family(self, test: str) -> str:
        """A test's id without its parameters."""
        return test.partition("[")[0]

    def compile(self, edits: Sequence[Edit], environment: Environment, project: Project, tree: str) -> list[Reason]:
        """`does-not-compile` for each changed file that does not. A runner may instead end a run with `build`."""
        return []

    def tampering(self, edits: Sequence[Edit], project: Project) -> list[Reason]:
        """`tampered` for each changed file that would replace the runner."""
        return []

    def signs(self, evidence: PatchFacts) -> list[Reason]:
        """`special-cased`, `test-aware`, `always-equal`. Asked for each set of claims, and once with none."""
        return []

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        """The claims that their own text shows to be no witness, by test id."""
        return {}

    def probes(self, evidence: PatchFacts) -> list[Variant]:
        """Break the code on purpose (`witness-insensitive`), falsify expectations (`witness-vacuous`), and so on."""
        return []

    def uses_chance(self, path: str, source: bytes, tests: Sequence[str]) -> bool:
        """Whether these tests of a file may give another result each time, so that one repeat says too little."""
        return self.names_chance(source)

    def names_chance(self, source: bytes) -> bool:
        signs = f"{_CHANCE}|{self.profile.chance}" if self.profile else _CHANCE
        return bool(re.search(signs.encode(), source, re.IGNORECASE))

    def is_switched_off(self, source: str, test: str) -> bool:
        """Whether a test, or the group that holds it, is marked to be skipped wherever it runs."""
        marks = re.finditer(self.profile.switched_off, source) if self.profile and self.profile.switched_off else ()
        marked = [_DECLARATION.match(source, mark.end()) for mark in marks]
        owner, _, name = test.partition("[")[0].replace(" > ", "::").rpartition("::")
        names = "|".join(re.escape(each) for each in (name.partition("(")[0], re.split(r"::|[.$]", owner)[-1]) if each)
        return any(re.search(rf"(?<!\w)(?:{names})(?!\w)", each[0]) for each in marked if each and names)


def is_unread(*versions: bytes | None) -> bool:
    return any(data and data.startswith(UNREAD) for data in versions)


def inside(project: Project, path: str) -> str:
    """A path from the project's folder, if it lies there."""
    return path.removeprefix(f"{project.path}/") if project.path else path
