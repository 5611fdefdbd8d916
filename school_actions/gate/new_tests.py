"""The candidate's own tests: each must pass, unless it failed on the base already."""

from collections import Counter

from school_actions.gate.failures import Results, excuse, headline, paths_of, report
from school_actions.gate.flips import steady
from school_actions.gate.runs import Runs, passed
from school_actions.languages.running.base import TestRun


def check_new_tests(trial: Runs, written: TestRun, inventory: TestRun) -> None:
    known = {*trial.found.regressions, *trial.found.flaky}
    failing = {test: now for test, now in written.results.items() if now.bad and test not in known}
    if not failing:
        return
    files = {now.path for now in failing.values()}
    base = trial.on_base(
        {test: old.path for test, old in inventory.results.items() if old.path in files} or paths_of(failing)
    )
    old = {test: now for test, now in failing.items() if test in base.results and base.results[test].bad}
    old |= _renamed_failures(trial, {t: now for t, now in failing.items() if t not in old}, written, base)
    excuse(trial, old)
    fresh = steady(trial, trial.split.written, {test: now for test, now in failing.items() if test not in old})
    report(trial, "regression", {t: now for t, now in fresh.items() if passed(base, t)})
    report(trial, "new-test-fails", {t: now for t, now in fresh.items() if not passed(base, t)})


def _renamed_failures(trial: Runs, failing: Results, run: TestRun, base: TestRun) -> Results:
    """Failures under a new id that stand in for an old failure whose id is gone or now passes."""
    family, found = trial.language.family, {}
    # Keyed by how they failed, and by family if the id itself lives on.
    spare = Counter(
        (headline(old), family(test) if test in run.results else None)
        for test, old in base.results.items()
        if old.bad and not (test in run.results and run.results[test].bad)
    )
    for test, now in failing.items():
        if key := next((key for key in ((headline(now), family(test)), (headline(now), None)) if spare[key]), None):
            spare[key] -= 1
            found[test] = now
    return found
