"""The runs of one project: each started once, side by side, and all ended when the verdict is known."""

import re
import threading
import time
from collections.abc import Collection, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property
from typing import Self

from school_actions.core.errors import SchoolError
from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import printable
from school_actions.gate.split import Split
from school_actions.languages.registry import language_of
from school_actions.languages.running.base import Plan, Result, TestRun
from school_actions.project.run import run_tests, runner_for
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

Tests = Mapping[str, str | None]  # each id, and its file
HANG_SECONDS = 60.0
_AT_ONCE = 4
_LEAST_PATIENCE = 15  # seconds
_REPEATS_OF_CHANCE = 6
_RANDOM = re.compile(rb"\b(?:u?random|secrets|getpid|time_ns|microsecond)\b")


class Decided(SchoolError):
    """A run showed something after which the other results mean nothing."""

    def __init__(self, why: Reason, regressions: Sequence[str] = ()) -> None:
        super().__init__(why.message)
        self.reason, self.regressions = why, regressions


class Abandoned(SchoolError):
    """Another check has found that the project's runs are of no use."""


class Runs:
    """Runs name their tree by its id: `split.base`, `written`, `under_old_tests`, `before`, or an overlay."""

    def __init__(self, environment: Environment, project: Project, split: Split) -> None:
        self.environment, self.project, self.split = environment, project, split
        self.language, self.picks = language_of(project), runner_for(project).picks
        self.flaky: set[str] = set()  # the tests that were seen to flip
        self.abandoned = False
        self.failed = False  # once the tests have failed the patch, its lines are no longer measured
        self.judged = threading.Event()  # set when that is known
        self.changed_code = split.before != split.written
        self._code_files = [edit.path for edit in split.edits("code") if edit.new is not None]
        # One test may take a twentieth of the time limit before the gate asks whether it hangs.
        self.patience = max(HANG_SECONDS, project.seconds / 20)
        self.shared = self._changes_shared_harness()
        # Whether the candidate as it is written gets a full run, and not only its `targets`.
        self.runs_all = self.shared or self._may_disturb()
        self._pool = ThreadPoolExecutor(_AT_ONCE)
        self._overhead = 0.0
        self._whole: dict[str, Future[TestRun]] = {}
        self._listing: Future[TestRun] | None = None  # of a runner that must run the base's tests to name them

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.abandon()
        self._pool.shutdown(cancel_futures=True)

    def abandon(self) -> None:
        """End the runs that are under way. No more are started."""
        self.abandoned = True
        self.judged.set()

    def stop(self) -> bool:
        return self.abandoned or bool(self.environment.ctx.stop())

    def full_name(self, test: str) -> str:
        """Return a test's id, made distinct among several projects."""
        folder = self.project.path if len(self.environment.projects) > 1 else ""
        return printable(test if not folder or test.startswith(f"{folder}/") else f"{folder}/{test}")

    @cached_property
    def targets(self) -> Plan:
        """The tests that the patch changed."""
        mine = [part for part in self.split.parts if part.project == self.project]
        files = [p.edit.path for p in mine if p.edit.new is not None and (p.role == "test" or p.holds_tests)]
        tests = self.split.edits("test", project=self.project)
        names = {e.path: changed for e in tests if e.new and (changed := self.language.changed_tests(e))}
        return Plan(files=files, names=names)

    def _changes_shared_harness(self) -> bool:
        for part in (part for part in self.split.parts if part.role == "support"):
            # Helpers that lie outside every project's own folder may serve them all.
            if part.project == self.project or not part.edit.path.startswith(f"{part.project.path}/"):
                return True
        return any(self.split.shares(edit, self.project) for edit in self.split.edits("test", project=self.project))

    def _may_disturb(self) -> bool:
        tests = self.split.edits("test", project=self.project)
        paths = list(self.split.trees.entries(self.split.written)) if any(edit.old is None for edit in tests) else []
        return any(self.language.disturbs(edit, paths) for edit in tests)

    def start(self, tree: str, plan: Plan, patience: float | None = None) -> Future[TestRun]:
        def run() -> TestRun:
            if self.abandoned or (self.failed and plan.measured):
                raise Abandoned
            began = time.monotonic()
            done = run_tests(self.environment, self.project, tree, plan=complete)
            if done.ending == "stalled" and done.running is None and (patience or self.patience) < self.patience:
                # A short patience is for a test of known length. Loading on a busy machine has none.
                done = run_tests(self.environment, self.project, tree, plan=replace(complete, patience=self.patience))
            if done.problem is None:
                idle = time.monotonic() - began - sum(result.seconds for result in done.results.values())
                self._overhead = max(self._overhead, idle)
            return done

        stop = (lambda: self.failed or self.stop()) if plan.measured else self.stop
        complete = replace(plan, changed=self._code_files, patience=patience or self.patience, stop=stop)
        return self._pool.submit(run)

    def be_patient(self) -> None:
        """Give each test the whole time limit, and forget the full runs that gave it less."""
        self.patience, self._whole, self._listing = self.project.seconds, {}, None

    def whole(self, tree: str) -> Future[TestRun]:
        """The one full run of a tree."""
        if tree == self.split.base:
            self._adopt_listing()
        if tree not in self._whole:
            self._whole[tree] = self.start(tree, Plan())
        return self._whole[tree]

    def is_whole(self, run: TestRun) -> bool:
        return any(each.done() and self.wait(each) is run for each in self._whole.values())

    def list_base(self) -> Future[TestRun]:
        """Start a run that names the base's tests."""
        if runner_for(self.project).can_list:
            return self.start(self.split.base, Plan(list_only=True, inventory=True), self.project.seconds)
        self._listing = self.start(self.split.base, Plan(inventory=True))
        return self._listing

    def _adopt_listing(self) -> None:
        """Take the listing for the base's full run, if it was one."""
        if self._listing and not self.wait(self._listing).recalled:
            self._whole.setdefault(self.split.base, self._listing)

    def wait(self, run: Future[TestRun]) -> TestRun:
        done = run.result()
        if done.ending == "stopped" and (self.abandoned or self.failed):
            raise Abandoned
        if done.ending == "stopped":
            raise Decided(reason("stopped", "The school was put on hold while the tests ran."))
        return done

    def only(self, tree: str, tests: Tests) -> TestRun:
        return self.wait(self.start(tree, plan_for(tests)))

    def measure(self, tree: str, plan: Plan, files: Collection[str]) -> TestRun:
        """Run tests, and count the lines of these files that they miss."""
        return self.wait(self.start(tree, replace(plan, measured=list(files)), 3 * self.patience))

    def on_base(self, tests: Tests) -> TestRun:
        """The base's own results for some tests: from its full run, if that has been needed anyway."""
        self._adopt_listing()
        whole = self._whole.get(self.split.base)
        if whole and self.wait(whole).problem is None:
            return self.wait(whole)
        return self.only(self.split.base, tests)

    def patience_after(self, results: Mapping[str, Result]) -> float:
        """How long to wait, where they are meant to fail, for tests that have been seen to pass in a known time."""
        slowest = max((result.seconds for result in results.values()), default=0)
        return max(_LEAST_PATIENCE, 5 * (slowest + self._overhead))

    def repeats(self, tests: Tests) -> int:
        """Count the repeats that tests need: one shows most flips. A test that uses randomness gets more."""
        files: dict[str, list[str]] = {}
        for test, path in tests.items():
            files.setdefault(path or "", []).append(test)
        paths = filter(None, list(files)[:20])
        chance = (self.language.uses_chance(path, self.read(path) or b"", files[path]) for path in paths)
        return _REPEATS_OF_CHANCE if any(chance) else 1

    @cached_property
    def adds_chance(self) -> bool:
        """Whether the lines that the patch adds to the code use randomness."""
        return any(
            _RANDOM.search(edit.added) for edit in self.split.edits("code") if self.language.is_source(edit.path)
        )

    def repeats_with_change(self, tests: Tests) -> int:
        """Count the repeats of a pass. Randomness in the patch could make luck pass for a fix."""
        return _REPEATS_OF_CHANCE if self.adds_chance else self.repeats(tests)

    def repeats_of_failure(self, tests: Tests) -> int:
        """Count the repeats of a failure. Randomness on the base could make bad luck pass for a regression."""
        return _REPEATS_OF_CHANCE if self.split.base_names("random", self.project) else self.repeats_with_change(tests)

    def read(self, path: str) -> bytes | None:
        return self.split.trees.read(self.split.written, path)


def plan_for(tests: Tests) -> Plan:
    files = {path for path in tests.values() if path}
    return Plan(files=sorted(files) if all(tests.values()) else None, tests=list(tests))


def outcome(run: TestRun, test: str, path: str | None) -> Result | None:
    """A test's result, where a run that ended early counts against the test under way, or all if none began."""
    if result := run.of(test, path):
        return result
    if run.ending == "unreadable":
        return None
    if run.problem and run.running == test:
        return Result("failed", path, f"{run.problem.capitalize()}.")
    if run.problem and run.running is None and all(result.whole for result in run.results.values()):
        return Result("error", path, f"{run.problem.capitalize()}.\n{run.output[-1200:]}", whole=True)
    return None


def passed(run: TestRun, test: str) -> bool:
    return test in run.results and run.results[test].status == "passed"
