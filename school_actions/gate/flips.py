"""Repeating a failure before it counts. A test that flips is recorded as flaky and left out."""

from collections import Counter

from school_actions.gate.failures import Results
from school_actions.gate.runs import Runs, Tests, passed, plan_for
from school_actions.languages.running.base import Plan


def steady(trial: Runs, tree: str, failing: Results, *, once_more: bool = False) -> Results:
    """The failures that come again in every repeat, or with `once_more` in any."""
    tests = {test: now.path for test, now in failing.items() if now.bad and not now.whole}
    repeats = trial.repeats_of_failure(tests) if tests else 0
    passes = _passes(trial, tree, tests, repeats)
    flipped = {test for test in tests if passes[test] >= (repeats if once_more else 1)}
    if always := [test for test in flipped if passes[test] == repeats]:
        # Passing alone is no flip if what breaks it is an earlier test's use of the changed code.
        again = trial.wait(trial.start(tree, Plan()))
        flipped -= {test for test in always if not passed(again, test)}
    trial.found.flaky += flipped
    return {test: now for test, now in failing.items() if test not in flipped}


def steady_on_base(trial: Runs, broken: Results, lost: Results) -> Results:
    """The broken tests, without those of `lost` that throw dice and passed on the base by luck."""
    tests = {test: now.path for test, now in broken.items() if test in lost and now.bad}
    repeats = trial.repeats_of_failure(tests) if tests else 1
    passes = _passes(trial, trial.split.base, tests, repeats if repeats > 1 else 0)
    lucky = {test for test in tests if 0 < passes[test] < repeats}
    trial.found.flaky += lucky
    return {test: now for test, now in broken.items() if test not in lucky}


def _passes(trial: Runs, tree: str, tests: Tests, repeats: int) -> Counter[str]:
    runs = [trial.start(tree, plan_for(tests)) for _ in range(repeats)]
    return Counter(test for run in map(trial.wait, runs) for test in tests if passed(run, test))
