"""Repeating a failure before it counts. A test that flips is recorded as flaky and left out."""

from collections import Counter

from school_actions.gate.failures import Results
from school_actions.gate.runs import Runs, Tests, passed, plan_for
from school_actions.languages.running.base import Plan


def confirmed(runs: Runs, tree: str, failing: Results, *, once_more: bool = False) -> Results:
    """The failures that come again in every repeat, or with `once_more` in any."""
    tests = {test: now.path for test, now in failing.items() if now.bad and not now.whole}
    repeats = runs.repeats_of_failure(tests) if tests else 0
    passes = _passes(runs, tree, tests, repeats)
    flipped = {test for test in tests if passes[test] >= (repeats if once_more else 1)}
    if always := [test for test in flipped if passes[test] == repeats]:
        # Passing alone is no flip if what breaks it is an earlier test's use of the changed code.
        again = runs.wait(runs.start(tree, Plan()))
        flipped -= {test for test in always if not passed(again, test)}
    runs.flaky |= flipped
    return {test: now for test, now in failing.items() if test not in flipped}


def confirmed_on_base(runs: Runs, broken: Results, lost: Results) -> Results:
    """The broken tests, without those of `lost` that use randomness and passed on the base by luck."""
    tests = {test: now.path for test, now in broken.items() if test in lost and now.bad}
    repeats = runs.repeats_of_failure(tests) if tests else 1
    passes = _passes(runs, runs.split.base, tests, repeats if repeats > 1 else 0)
    lucky = {test for test in tests if 0 < passes[test] < repeats}
    runs.flaky |= lucky
    return {test: now for test, now in broken.items() if test not in lucky}


def _passes(runs: Runs, tree: str, tests: Tests, repeats: int) -> Counter[str]:
    started = [runs.start(tree, plan_for(tests)) for _ in range(repeats)]
    return Counter(test for run in map(runs.wait, started) for test in tests if passed(run, test))
