"""The candidate's own tests: each must pass, unless it failed on the base already."""

from collections import Counter

from school_actions.core.text import count
from school_actions.gate.failures import Results, about, paths_of, report, symptom
from school_actions.gate.flips import confirmed, confirmed_on_base
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.runs import Runs, passed
from school_actions.gate.suite import Suite
from school_actions.languages.running.base import TestRun
from school_actions.project.causes import is_a_lack


def check(inspection: Inspection) -> Findings:
    found = inspection.in_each_project(_check_project)
    if inspection.complete and found.figures.get("passed"):
        found.summary = f"{count(found.figures['passed'], 'new or changed test')} passed."
    return found


def _check_project(runs: Suite, found: Findings) -> None:
    written, inventory = runs.own_run, runs.inventory
    if not written or runs.split.written == runs.split.under_old_tests:
        return
    own = [now for now in written.results.values() if now.path in (runs.targets.files or ())]
    found.add(passed=sum(now.status == "passed" for now in own))
    known = runs.broken | runs.flaky
    failing = {test: now for test, now in written.results.items() if now.bad and test not in known}
    if not failing:
        return
    files = {now.path for now in failing.values()}
    base = runs.on_base(
        {test: old.path for test, old in inventory.results.items() if old.path in files} or paths_of(failing)
    )
    old = {test: now for test, now in failing.items() if test in base.results and base.results[test].bad}
    old |= _renamed_failures(runs, {t: now for t, now in failing.items() if t not in old}, written, base)
    runs.excused |= old
    lost = {test: now for test, now in failing.items() if test not in old and passed(base, test)}
    broken = confirmed(runs, runs.split.written, lost, once_more=runs.adds_chance)
    report(runs, found, "regression", confirmed_on_base(runs, broken, lost))
    new = confirmed(runs, runs.split.written, {t: now for t, now in failing.items() if t not in old and t not in lost})
    if lacking := _lacking(runs, new, base):
        cause = next(iter(lacking.values())).headline[:160]
        clause = f"The set-up lacks what {count(len(lacking), 'new test')} would need, as on the base ({cause})"
        found.reasons.append(about("tests-cannot-run", clause, lacking))
    report(runs, found, "new-test-fails", {test: now for test, now in new.items() if test not in lacking})


def _lacking(runs: Suite, failing: Results, base: TestRun) -> Results:
    """Return those that fail for want of a package, a program or a server, just as tests of the base do."""
    known = {symptom(old) for old in (*runs.excused.values(), *base.results.values()) if old.bad}
    return {test: now for test, now in failing.items() if is_a_lack(now.headline) and symptom(now) in known}


def _renamed_failures(runs: Runs, failing: Results, run: TestRun, base: TestRun) -> Results:
    """Failures under a new id that stand in for an old failure whose id is gone or now passes."""
    family, found = runs.language.family, {}
    # Keyed by how they failed, and by family if the id itself lives on.
    spare = Counter(
        (old.headline, family(test) if test in run.results else None)
        for test, old in base.results.items()
        if old.bad and not (test in run.results and run.results[test].bad)
    )
    for test, now in failing.items():
        if key := next((key for key in ((now.headline, family(test)), (now.headline, None)) if spare[key]), None):
            spare[key] -= 1
            found[test] = now
    return found
