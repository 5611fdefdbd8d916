"""Running the tests that judges and the examiner write. Where a test runs, it decides."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from school_actions.core import globs
from school_actions.core.records.review import Finding, WrittenTest
from school_actions.core.text import clip
from school_actions.project import environment
from school_actions.review.case import Case
from school_actions.review.placing import is_free, language_of, place
from school_actions.review.seats import ReviewUnavailable
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project, SetupFailed

TESTS_PER_JUDGE = 8
_AT_ONCE = 3
_DETAIL_CHARS = 2000


@dataclass(frozen=True)
class Trial:
    results: dict[str, str] = field(default_factory=dict)  # test id: passed, failed, error or skipped
    messages: dict[str, str] = field(default_factory=dict)
    problem: str = ""
    unrunnable: bool = False  # through no fault of the patch or the test

    @property
    def outcome(self) -> Literal["passed", "failed", "undecided"]:
        statuses = set(self.results.values())
        if "failed" in statuses:
            return "failed"
        return "passed" if statuses == {"passed"} and not self.problem else "undecided"

    @property
    def detail(self) -> str:
        unwell = (test for test, status in self.results.items() if status != "passed")
        lines = [f"{test} {self.results[test]}\n{self.messages.get(test, '')}".strip() for test in unwell]
        return clip("\n".join([*lines, self.problem]).strip(), _DETAIL_CHARS)


class Trials:
    """Each test runs alone, in a fresh copy."""

    def __init__(self, ctx: RunContext, case: Case) -> None:
        self._ctx, self._case = ctx, case
        self._turn, self._lock = threading.Semaphore(_AT_ONCE), threading.Lock()
        self._prepared: Environment | None = None

    def place(self, written: WrittenTest) -> WrittenTest:
        changed = [path for path, entry in self._candidate.items() if self._base.get(path) != entry]
        return place(written, {**self._base, **self._candidate}, changed)

    def settle(self, findings: Sequence[Finding]) -> list[Finding]:
        """Mark each finding whose test ran as demonstrated or refuted."""
        tests = list(dict.fromkeys(finding.test for finding in findings if finding.test))[:TESTS_PER_JUDGE]
        placed = {written: self.place(written).sealed() for written in tests}
        trials = dict(zip(tests, self.run([(placed[written], self._case.tree) for written in tests]), strict=True))
        return [
            _settled(finding.but(test=placed[finding.test]), trials[finding.test])
            if finding.test and finding.test in trials
            else finding
            for finding in findings
        ]

    def still_failing(self, required: Sequence[Finding]) -> list[Finding]:
        """The findings of earlier attempts whose tests this candidate does not pass. Not running is not passing."""
        earlier = {finding.test: finding for finding in required if finding.test}
        # A student who was shown the test may have added it, or a weaker one of that name: ours replaces it.
        tests = [written if is_free(written.path, self._base) else self.place(written) for written in earlier]
        trials = self.run([(written, self._case.tree) for written in tests])
        if broken := next((trial for trial in trials if trial.unrunnable), None):
            raise ReviewUnavailable(f"The tests that were demonstrated earlier could not be run: {broken.problem}")
        return [
            finding.but(judge="earlier", severity=finding.severity if finding.vetoes else "HIGH", detail=trial.detail)
            for finding, trial in zip(earlier.values(), trials, strict=True)
            if trial.outcome != "passed"
        ]

    def run(self, pairs: Sequence[tuple[WrittenTest, str]]) -> list[Trial]:
        """Run each test on the tree beside it."""
        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(lambda pair: self._run(*pair), pairs))

    def _run(self, written: WrittenTest, tree: str) -> Trial:
        from school_actions.project.run import run_tests

        ctx = self._ctx
        try:
            with self._lock:
                prepared = self._prepared = self._prepared or environment.prepare(ctx, self._case.tree)
        except SetupFailed as error:
            return Trial(problem=str(error), unrunnable=True)
        project = _project_of(written.path, prepared.projects)
        if project is None:
            return Trial(problem=f"No test command covers {written.path}.")
        with self._turn:
            tested = ctx.trees.compose(tree, {written.path: written.content.encode()})
            run = run_tests(prepared, project, tested, files=[written.path])
        own = {
            test: result
            for test, result in run.results.items()
            if result.path == written.path
            or (result.whole and written.path.startswith(f"{result.path}/"))  # its package
        }
        problem = run.tampered or run.problem or ("" if own else "No test was found in the file.")
        statuses: dict[str, str] = {test: result.status for test, result in own.items()}
        if self._hides_output:
            return Trial(statuses, problem=problem and "The test did not run.")
        return Trial(statuses, {test: result.message for test, result in own.items()}, problem)

    @cached_property
    def _base(self) -> dict[str, str]:
        return {path: entry.oid for path, entry in self._ctx.trees.entries(self._ctx.base).items()}

    @cached_property
    def _candidate(self) -> dict[str, str]:
        return {path: entry.oid for path, entry in self._ctx.trees.entries(self._case.tree).items()}

    @cached_property
    def _hides_output(self) -> bool:
        """A test can print a sensitive file, and its output would go on to models that may not see it."""
        patterns = self._ctx.config.sensitive.paths
        return bool(patterns) and any(globs.matches(path, patterns) for path in self._candidate)


def _settled(finding: Finding, trial: Trial) -> Finding:
    if trial.outcome == "undecided":
        return finding.but(detail=f"The attached test did not run, so it decides nothing.\n{trial.detail}")
    return finding.but(proof="demonstrated" if trial.outcome == "failed" else "refuted", detail=trial.detail)


def _project_of(path: str, projects: Sequence[Project]) -> Project | None:
    """The innermost project that holds the file and speaks its language."""
    holding = [project for project in projects if not project.path or path.startswith(project.path + "/")]
    return max(holding, key=lambda each: (each.language == language_of(path), len(each.path)), default=None)
