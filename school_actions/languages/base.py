"""What the gate must know about a language. A new one subclasses `Language` and joins the registry.

Every method has a cautious default, and none runs the repository's code outside the sandbox.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Literal

from school_actions.core.records.gate import Reason
from school_actions.languages.running.base import Result
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

# `test`: a file of tests. `support`: what tests share (helpers, data, runner settings). The two are the harness.
Role = Literal["code", "test", "support", "docs"]
Files = dict[str, bytes | None]  # laid over a tree; None removes
UNREAD = b"\0"  # starts the stand-in for a file that is too large to read, so that no language parses it

_TEST_FOLDERS = {"test", "tests", "__tests__", "__snapshots__", "__mocks__", "testdata", "test_data", "test-data"}
_TOP_TEST_FOLDERS = {"testing", "spec", "specs", "fixtures", "snapshots", "golden", "unittests", "testsuite"}
_DOC_ENDINGS = {".md", ".rst", ".adoc", ".markdown"}
_DOC_NAMES = re.compile(
    r"(?i)(readme|changelog|changes|history|news|licen[sc]e|copying|authors|notice|contributing|todo|pkg-info)(\.txt)?"
)
_CHANCE = re.compile(rb"(?i)random|\brand\b|uuid|secrets|getpid|\btime(_ns)?\(|\bnow\(|perf_counter|monotonic|\bhash\(")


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
class Evidence:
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


class Language:
    """The defaults suit a language of which nothing is known."""

    endings: tuple[str, ...] = ()  # of its source files

    def role(self, edit: Edit, project: Project, paths: Sequence[str]) -> Role:
        """What a changed file is; `paths` are all the base's. A manifest is `support` if its test keys changed."""
        path = PurePosixPath(inside(project, edit.path))
        folders = [part.lower() for part in path.parts[:-1]]
        if re.search(r"(?:^|[._-])(?:tests?|spec)(?:[._-]|$)|[a-z]Tests?$", path.stem) and self.is_source(edit.path):
            return "test"
        if _TEST_FOLDERS.intersection(folders) or _TOP_TEST_FOLDERS.intersection(folders[:1]):
            return "support"
        if path.name.startswith(".git") or folders[:1] == [".github"] or _DOC_NAMES.fullmatch(path.name):
            return "docs"
        if folders[:1] in (["doc"], ["docs"]) or (path.suffix.lower() in _DOC_ENDINGS and not folders):
            return "docs"
        return "code"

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

    def signs(self, evidence: Evidence) -> list[Reason]:
        """`special-cased`, `test-aware`, `always-equal`. Asked for each set of claims, and once with none."""
        return []

    def refute(self, evidence: Evidence) -> dict[str, Reason]:
        """The claims that their own text shows to be no witness, by test id."""
        return {}

    def probes(self, evidence: Evidence) -> list[Variant]:
        """Break the code on purpose (`witness-insensitive`), falsify expectations (`witness-vacuous`), and so on."""
        return []

    def uses_chance(self, source: bytes, tests: Sequence[str] = ()) -> bool:
        """Whether these tests of a file may give another result each time, so that one repeat says too little."""
        return bool(_CHANCE.search(source))


def is_unread(*versions: bytes | None) -> bool:
    return any(data and data.startswith(UNREAD) for data in versions)


def is_about_the_project(path: PurePosixPath) -> bool:
    """A README, a changelog and their like, in any format, and the forge's own files."""
    return bool(_DOC_NAMES.fullmatch(path.stem)) or any(part.startswith(".git") for part in path.parts)


def inside(project: Project, path: str) -> str:
    """A path from the project's folder, if it lies there."""
    return path.removeprefix(f"{project.path}/") if project.path else path
