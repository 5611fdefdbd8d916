"""What the gate asks of a test runner, and what it gets back."""

from __future__ import annotations

import secrets
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple, Protocol

from school_actions.host.process import Finished, never

if TYPE_CHECKING:
    from school_actions.workspace.model import Project
    from school_actions.workspace.workspace import Workspace

Status = Literal["passed", "failed", "error", "skipped"]
# `unstarted`: the runner never reported for duty. `crash`: it started and did not reach its end.
Ending = Literal[
    "complete", "build", "unstarted", "crash", "unreadable", "timeout", "stalled", "memory", "flood", "stopped"
]
Lines = Mapping[str, set[int]]  # line numbers, by the file's path from the repository's root
Picks = tuple[Literal["files", "tests"], ...]  # the parts of a Plan by which a runner can run less than all
MESSAGE_CHARACTERS = 1500  # kept of one test's failure


@dataclass(frozen=True, slots=True)
class Result:
    """`failed`: the test ran and failed. `error`: it could not be collected, imported or set up.

    A file or folder that cannot be loaded has one `error` result whose id is not a test's, marked `whole`.
    """

    status: Status
    path: str | None = None  # from the repository's root
    message: str = ""
    seconds: float = 0
    line: int | None = None
    whole: bool = False  # stands for every test under `path`
    expected_failure: bool = False  # `skipped`, because it failed and is marked as known to fail
    retried: bool = False  # `passed`, but only when the runner tried it again

    @property
    def bad(self) -> bool:
        return self.status in ("failed", "error")

    @property
    def headline(self) -> str:
        return self.message.partition("\n")[0]


class RunFault(NamedTuple):
    """Why a run's results are not whole."""

    ending: Ending
    problem: str  # as in `TestRun`

    def run(self, output: str) -> TestRun:
        """A run that gave no result."""
        return TestRun({}, self.problem, output, self.ending)


FLOOD = RunFault("flood", "the tests printed output without end")
DOES_NOT_COMPILE = RunFault("build", "the code does not compile")


@dataclass(frozen=True)
class TestRun:
    __test__ = False

    results: dict[str, Result]
    problem: str | None = None  # why the results are not whole, as a clause: "the tests ran out of memory"
    output: str = ""
    ending: Ending = "complete"
    running: str | None = None  # the test that was under way when the run was cut short
    tampered: str | None = None  # how the runner was seen to be interfered with, as a sentence
    foreign: tuple[str, ...] = ()  # changed files whose module was loaded from outside the tree
    complaint: str = ""  # the errors of a compiler that let the tests run all the same
    other_step_failed: bool = False  # the command failed, and not because of a test: `pytest && ruff check`
    recalled: bool = False  # only names the tests, as an earlier command found them
    missed: Lines | None = None  # see `Meter.missed`

    def of(self, test: str, path: str | None) -> Result | None:
        """A test's own result, or else that of the file or folder that could not be loaded."""
        if test in self.results:
            return self.results[test]
        return next((r for r in self._wholes if not r.path or f"{path}/".startswith(f"{r.path}/")), None)

    @cached_property
    def _wholes(self) -> list[Result]:
        return [result for result in self.results.values() if result.whole]


@dataclass(frozen=True)
class Plan:
    """What to run. A runner may run more than it is asked to, but never less."""

    files: Collection[str] | None = None  # from the repository's root; None is all that the command runs
    names: Mapping[str, Collection[str]] = field(default_factory=dict)  # in these files, only these functions
    tests: Collection[str] | None = None  # only these ids, which all lie in `files`
    list_only: bool = False  # name the tests (as `skipped`) without running them; only if the runner `can_list`
    inventory: bool = False  # only the ids matter, so those that an earlier command found will do
    disguise: bool = False  # hide from `changed` that a test runner is at work
    changed: Collection[str] = ()  # the code files that the patch changes
    measured: Collection[str] = ()  # the files whose lines are counted
    patience: float | None = None  # seconds without progress after which the run ends as `stalled`
    stop: Callable[[], object] = never


class Runner(Protocol):
    """Runs `project.test` so that it gives a result for each test, and goes on after a failure.

    It plants a test that must fail (see `planted_name` and `take_planted`), and may write into the workspace.
    """

    can_list: bool  # if not, the gate runs the whole base to learn which tests it has
    picks: Picks

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun: ...


def unloadable(path: str | None, message: str) -> Result:
    """The result that stands for every test under `path`."""
    return Result("error", path, message[:MESSAGE_CHARACTERS], whole=True)


def record(results: dict[str, Result], test: str, result: Result) -> None:
    """Of two runs of one test, the worse counts."""
    if test not in results or not results[test].bad:
        results[test] = result


def planted_name() -> str:
    """A name that the tree cannot know in advance."""
    return "test_" + "".join(secrets.choice("abcdefghiklmnoprstuw") for _ in range(12))


def take_planted(results: dict[str, Result], name: str, *, required: bool) -> str | None:
    """Take the planted tests out of the results. Returns a value for `TestRun.tampered`."""
    planted = [results.pop(test) for test in list(results) if name in test]
    if any(result.status == "passed" for result in planted):
        return "A planted test that must fail was reported as passed."
    if required and not planted:
        return "A planted test that must fail was never run."
    return None


def cut_short(finished: Finished) -> RunFault | None:
    """The fault of a command that did not exit by itself."""
    if finished.ended == "exit":
        return None
    problems = {
        "timeout": f"the tests were still running at the time limit, after {finished.seconds:.0f} s",
        "memory": "the tests used more memory than the sandbox allows, captured output included",
        "flood": FLOOD.problem,
        "stopped": "the run was stopped",
    }
    return RunFault(finished.ended, problems[finished.ended])
