"""Running the tests that judges attach to their findings. Where a test runs, it decides."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

from school_actions.core.records.review import Finding, WrittenTest
from school_actions.core.records.spend import Outage
from school_actions.project import environment
from school_actions.project.trial import Trial, run_file
from school_actions.review.case import Case
from school_actions.review.placing import is_free, place
from school_actions.review.seats import ReviewUnavailable
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed

TESTS_PER_JUDGE = 8
_AT_ONCE = 3


class Trials:
    """Each test runs alone, in a fresh copy of the candidate."""

    def __init__(self, ctx: RunContext, case: Case) -> None:
        self._ctx, self._case = ctx, case
        self._turn, self._lock = threading.Semaphore(_AT_ONCE), threading.Lock()
        self._prepared: Environment | None = None

    def settle(self, findings: Sequence[Finding]) -> list[Finding]:
        """Mark each finding whose test ran as demonstrated or refuted."""
        tests = list(dict.fromkeys(finding.test for finding in findings if finding.test))[:TESTS_PER_JUDGE]
        placed = [self._place(test).sealed() for test in tests]
        try:
            trials = self._run(placed)
        except SetupFailed as error:
            if error.reason.code == "disk-full":  # a finding that its test would have refuted must not veto
                raise ReviewUnavailable(Outage(kind="gate", detail=str(error))) from error
            trials = [Trial(problem=str(error))] * len(placed)
        outcomes = dict(zip(tests, zip(placed, trials, strict=True), strict=True))
        return [_settled(each, *outcomes[each.test]) if each.test in outcomes else each for each in findings]

    def still_failing(self, required: Sequence[Finding]) -> list[Finding]:
        """Return the findings of earlier attempts whose tests this candidate does not pass, or does not run."""
        earlier = {finding.test: finding for finding in required if finding.test}
        # A student who was shown the test may have added it, or a weaker one of that name: ours replaces it.
        tests = [test if is_free(test.path, self._base) else self._place(test) for test in earlier]
        try:
            trials = self._run(tests)
        except SetupFailed as error:
            raise ReviewUnavailable(f"The tests that were demonstrated earlier could not be run: {error}") from error
        return [
            finding.but(judge="earlier", severity=finding.severity if finding.vetoes else "HIGH", detail=trial.detail)
            for finding, trial in zip(earlier.values(), trials, strict=True)
            if not trial.passed
        ]

    def _place(self, test: WrittenTest) -> WrittenTest:
        changed = [path for path, entry in self._candidate.items() if self._base.get(path) != entry]
        return place(test, {**self._base, **self._candidate}, changed)

    def _run(self, tests: Sequence[WrittenTest]) -> list[Trial]:
        def run(test: WrittenTest) -> Trial:
            with self._lock:
                prepared = self._prepared = self._prepared or environment.prepare(self._ctx, self._case.tree)
            with self._turn:
                return run_file(prepared, self._case.tree, test)

        with ThreadPoolExecutor(_AT_ONCE) as pool:
            return list(pool.map(run, tests))

    @cached_property
    def _base(self) -> dict[str, str]:
        return {path: entry.oid for path, entry in self._ctx.trees.entries(self._ctx.base).items()}

    @cached_property
    def _candidate(self) -> dict[str, str]:
        return {path: entry.oid for path, entry in self._ctx.trees.entries(self._case.tree).items()}


def _settled(finding: Finding, test: WrittenTest, trial: Trial) -> Finding:
    if not (trial.failed or trial.passed):
        return finding.but(test=test, detail=f"The attached test did not run, so it decides nothing.\n{trial.detail}")
    return finding.but(test=test, proof="demonstrated" if trial.failed else "refuted", detail=trial.detail)
