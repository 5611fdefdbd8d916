"""The runs of one project that the checks share, each made when it is first asked for."""

import threading
from concurrent.futures import Future
from dataclasses import replace
from functools import cached_property

from school_actions.gate import endings
from school_actions.gate.runs import Decided, Runs, Tests, outcome, plan_for
from school_actions.gate.split import Split
from school_actions.languages.base import Edit, FailToPass, PatchFacts
from school_actions.languages.running.base import Lines, Plan, Result, TestRun
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

MOST_MEASURED = 300  # files


class Suite(Runs):
    """Reading a run may raise Decided."""

    def __init__(self, environment: Environment, project: Project, split: Split, *, measures: bool = False) -> None:
        """`measures`: the changed tests are going to be asked which lines they run."""
        super().__init__(environment, project, split)
        self.claims: list[list[FailToPass]] = []  # each set that was put forward as witnesses
        self.broken: set[str] = set()  # old tests that have been reported
        self.excused: dict[str, Result] = {}  # tests that fail on the base too
        self.changed: Lines = {}  # the changed lines that can run
        self.unrun: Lines = {}  # those that no passing test is known to run
        self.ran: set[str] = set()
        self.traced: set[str] = set()  # tests whose first result is from a measured run
        # If only test files changed of the harness, the candidate as it is holds all other old tests as they were.
        self._written_first = not (self.runs_all or any(part.holds_tests for part in split.parts))
        code = split.edits("code", project=project)
        sources = [edit.path for edit in code if edit.new and edit.path.endswith(self.language.endings)]
        self._measured = sources if len(sources) <= MOST_MEASURED and self.language.meter(project) else []
        # The full run shows how the changed tests fare with no tracer, so a run of their own can carry one.
        self._shares_measurement = measures and self._written_first and bool(self._measured)
        self._measurement: Future[TestRun] | None = None
        self._lock = threading.Lock()

    def measured_targets(self) -> TestRun:
        """The one run of the changed tests that counts the lines which they miss."""
        with self._lock:
            if self._measurement is None:
                self._measurement = self.start(self.split.written, replace(self.targets, measured=self._measured))
        return self.wait(self._measurement)

    @cached_property
    def _listed(self) -> Future[TestRun]:
        """Start the one full run and the listing, which go on while the targeted runs are read."""
        self.environment.ctx.say("Running the old tests on the candidate's code")
        self.whole(self.split.written if self._written_first else self.split.under_old_tests)
        return self.list_base()

    @property
    def inventory(self) -> TestRun:
        """The tests that the base has."""
        return self.wait(self._listed)

    @cached_property
    def own_run(self) -> TestRun | None:
        """The candidate as it is written: the tests that changed, or all if others may feel the change."""
        written, _ = self.split.written, self._listed
        if not self.runs_all:
            if not self.targets.files:
                return None
            run = self._targeted_run()
            if not any(now.bad and not now.whole for now in run.results.values()):
                return run
            # A test may rely on what earlier tests do, so a failure counts only in the company of them all.
            self.runs_all, self.targets = True, Plan(files=self.targets.files)
        return endings.settle(self, written, self.whole(written))

    def _targeted_run(self) -> TestRun:
        """Run the changed tests. If a tracer may be why one did not pass, the full run speaks for them."""
        written = self.split.written
        if not self._shares_measurement:
            return endings.settle(self, written, self.start(written, self.targets))
        run = self.measured_targets()
        others = {test: now for test, now in run.results.items() if now.status != "passed"}
        doubtful = (now.bad or test not in self.inventory.results for test, now in others.items())
        if run.problem or run.tampered or run.complaint or any(doubtful):
            return endings.settle(self, written, self.whole(written))
        self.traced.update(run.results)
        return run

    def ran_apart(self, tests: Tests) -> bool:
        """Whether the targeted run was a run of just these tests, and the full run is a repeat of it."""
        run, family = self.own_run, self.language.family
        if not self._written_first or self.runs_all or not run or self.is_whole(run):
            return False
        if "tests" in self.picks:
            return set(map(family, run.results)) == set(map(family, tests))
        return set(self.targets.files or ()) == set(tests.values())

    @cached_property
    def old_run(self) -> TestRun:
        """The candidate's code under all the base's tests."""
        tree, _ = self.split.under_old_tests, self.own_run
        run = self._old_run_from_written() or endings.settle(self, tree, self.whole(tree))
        own = self.own_run
        endings.require_build(self, self.inventory, run, own)
        for each in filter(None, (run, own)):
            self.ran.update(test for test, now in each.results.items() if not now.whole and now.status != "skipped")
            self.flaky.update(test for test, now in each.results.items() if now.retried)
        if not self.ran and (broken := endings.nothing_loads(self.inventory)):
            raise Decided(broken)
        return run

    def _old_run_from_written(self) -> TestRun | None:
        """Return the old tests' results from the candidate's own full run, and a run of the edited files as they were.

        That run is what the project's CI will see, and shows a new test that breaks an old one. If anything fails
        there that does not on the base, both trees get a full run, and None is returned.
        """
        split = self.split
        if not self._written_first or self.runs_all or split.written == split.under_old_tests:
            return None
        edits = {edit.path: edit for edit in split.edits("test", project=self.project)}
        whole = self.wait(self.whole(split.written))
        results = {test: now for test, now in whole.results.items() if now.path not in edits}
        rewritten = [path for path, edit in edits.items() if edit.old is not None and not self._only_adds(edit, whole)]
        for test, old in self.inventory.results.items():
            if old.path in edits and old.path not in rewritten and test in whole.results:
                results[test] = whole.results[test]
        runs = [whole]
        if rewritten:
            runs.append(self.wait(self.start(split.under_old_tests, Plan(files=rewritten))))
            results |= {test: now for test, now in runs[1].results.items() if now.path in rewritten}
        if not any(run.problem or run.tampered or run.complaint for run in runs):
            failing = {test: now.path for run in runs for test, now in run.results.items() if now.bad or not now.path}
            base = self.on_base(failing).results if failing else {}
            if all(test in base and base[test].bad and path for test, path in failing.items()):
                return replace(whole, results=results)
        self.whole(split.under_old_tests)
        self.runs_all = True
        self.own_run = endings.settle(self, split.written, self.whole(split.written))
        return None

    def _only_adds(self, edit: Edit, written: TestRun) -> bool:
        """Whether a change to a test file leaves each of its old tests as it was."""
        changed = self.targets.names.get(edit.path)
        if not changed or any(name.encode() in (edit.old or b"") for name in changed):
            return False
        return all(test in written.results for test, old in self.inventory.results.items() if old.path == edit.path)

    @cached_property
    def own_claims(self) -> list[FailToPass]:
        """The changed tests that pass, and fail on the base's code."""
        if not (self.own_run and self.changed_code and self.targets.files):
            return []
        self.environment.ctx.say("Running the new tests on the base's code")
        changed = {test: now for test, now in self.own_run.results.items() if now.path in self.targets.files}
        by_name = "files" not in self.picks  # or the runner would run them all
        plan = plan_for({test: now.path for test, now in changed.items()}) if by_name else self.targets
        return self._claims_of(TestRun(changed), plan)

    def further_claims(self) -> list[FailToPass]:
        """Return the other tests that fail before and pass after: old ones, or those that new data or helpers make."""
        self.environment.ctx.say("Looking for a witness among the old tests")
        if self.runs_all and self.own_run:
            claims = self._claims_of(self.own_run, Plan())
        else:
            base = self.whole(self.split.base)  # beside the full run that is under way
            after = self.old_run
            claims = _claims_between(self.wait(base), after)
        known = {claim.test for claim in self.own_claims}
        return [claim for claim in claims if claim.test not in known]

    def facts(self, claims: list[FailToPass]) -> PatchFacts:
        """Return what the language reads to judge these claims."""
        split, project = self.split, self.project
        return PatchFacts(
            project,
            code=split.edits("code"),
            harness=split.edits("test", "support"),
            claims=claims,
            read=self.read,
            in_code=lambda word: split.lines_in_code(word, project),
            tests_naming=lambda word: split.tests_naming(word, project),
        )

    def _claims_of(self, written: TestRun, plan: Plan) -> list[FailToPass]:
        """Run the candidate's tests on the base's code."""
        passing = {test: now for test, now in written.results.items() if now.status == "passed"}
        if not passing:
            return []
        before = self.wait(self.start(self.split.before, plan, self.patience_after(written.results)))
        is_new = {edit.path: edit.old is None for edit in self.split.edits("code")}
        claims = {}
        for test, now in passing.items():  # a test inside new code does not exist without it
            if now.path in is_new and test not in before.results and (is_new[now.path] or before.problem is None):
                absent = replace(now, status="error", message="The code that holds it is new.", whole=True)
                claims[test] = FailToPass(test, absent, now)
        claims |= {claim.test: claim for claim in _claims_between(before, written)}
        return list(claims.values())


def _claims_between(before: TestRun, after: TestRun) -> list[FailToPass]:
    found = []
    for test, now in after.results.items():
        old = outcome(before, test, now.path) if now.status == "passed" else None
        if old and (old.bad or old.expected_failure):
            found.append(FailToPass(test, old, now))
    return found
