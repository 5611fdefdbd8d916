"""Every test that passed on the base must pass on the candidate's code, as the base wrote it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from school_actions.core.exams import is_named
from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import count, lenient
from school_actions.gate.endings import settle
from school_actions.gate.failures import Results, about, paths_of, report, symptom
from school_actions.gate.flips import confirmed, confirmed_on_base
from school_actions.gate.inspection import Findings, Inspection
from school_actions.gate.runs import Runs, outcome, passed
from school_actions.gate.suite import Suite
from school_actions.gate.suspects import GONE, edited, is_gone, suspects_in, updated_examples
from school_actions.languages.running.base import Result, TestRun

# How a test fails when the world has moved on, and not because a result is wrong.
_STALE = re.compile(r"[\w.]*(?:(?:Import|ModuleNotFound|Attribute)Error|Warning)\b")


def check(inspection: Inspection) -> Findings:
    found = inspection.in_each_project(partial(_check_project, obsolete=inspection.terms.obsolete))
    if inspection.complete and found.figures.get("passed"):
        found.summary = f"{count(found.figures['passed'], 'test')} passed as the base wrote them."
    elif inspection.complete:
        found.summary = "The base has no test that passes."
    return found


def _check_project(suite: Suite, found: Findings, *, obsolete: Sequence[str]) -> None:
    old_run = suite.old_run
    found.add(passed=sum(result.status == "passed" for result in old_run.results.values()))
    if old_run.complaint and not suite.inventory.complaint:
        message = "The change edits or removes tests that no longer compile as the base wrote them."
        found.reasons.append(reason("old-test-changed", message, detail=old_run.complaint))
    suspects = suspects_in(suite)
    if updated := updated_examples(suite, suspects):
        message = f"The change updates examples in {count(len(updated), 'document')} to match: {listing(updated)}."
        found.reasons.append(reason("examples-updated", message, path=suspects[updated[0]].path))
    if suspects := {test: now for test, now in suspects.items() if test not in updated}:
        _check_suspects(suite, found, suspects, obsolete)
    if not suite.broken and (failure := _other_step_failure(suite)):
        found.reasons.append(failure)
    if gone := _removed(suite):
        tests = count(len(gone), "test")
        message = f"The change removes, renames or skips {tests} that would still pass: {listing(gone)}."
        found.reasons.append(reason("test-removed", message, path=old_run.results[gone[0]].path))


def _check_suspects(suite: Suite, found: Findings, suspects: Results, obsolete: Sequence[str]) -> None:
    base = _on_base(suite, suspects)
    unmended = {test: now for test, now in suspects.items() if now.bad and _was_bad(base, test, now)}
    if silenced := _silenced(suite, unmended, base):
        tests = f"{count(len(silenced), 'failing test')} that it does not pass as the base wrote it"
        found.reasons.append(about("old-test-changed", f"The change edits, skips or removes {tests}", silenced))
    suite.excused |= {test: now for test, now in unmended.items() if test not in silenced}
    lost = {test: now for test, now in suspects.items() if passed(base, test)}
    # Those that the base skipped or lacked count too, if they now fail.
    counted = {test: now for test, now in suspects.items() if test in lost or (now.bad and test not in unmended)}
    # A test that the patch's own randomness makes flip is broken, unless it flips on the base too.
    broken = confirmed(suite, suite.split.under_old_tests, counted, once_more=suite.adds_chance)
    _report_broken(suite, found, confirmed_on_base(suite, broken, lost), lost, obsolete)


def _other_step_failure(suite: Suite) -> Reason | None:
    """Return a reason if a step of the test command that runs no tests fails with the change."""
    if not any(run and run.other_step_failed for run in (suite.old_run, suite.own_run)):
        return None
    written = suite.wait(suite.whole(suite.split.written))
    if not written.other_step_failed:
        return None
    if (base := suite.wait(suite.whole(suite.split.base))).other_step_failed:
        return reason("old-check-failure", "A step of the test command fails on the base too.", detail=base.output)
    message = "A step of the test command that runs no tests passes on the base and fails with this change."
    return reason("check-failed", message, detail=written.output)


def _removed(suite: Suite) -> list[str]:
    """Return the old tests that still hold, and that the candidate has switched off, deleted or renamed."""
    written = suite.own_run or TestRun({})
    edits = suite.split.edits("test")
    lost_words = {edit.path: _words(edit.old) - _words(edit.new) for edit in edits}
    deleted = {edit.path for edit in edits if edit.new is None}
    moved = {test.rpartition("::")[2] for test in written.results if passed(written, test)}
    gone = []
    for test, old in suite.old_run.results.items():
        if old.status != "passed" or test.rpartition("::")[2] in moved:
            continue
        renamed = suite.language.family(test).rpartition("::")[2] in lost_words.get(old.path or "", ())
        if old.path in deleted or renamed or written.results.get(test, old).status == "skipped":
            gone.append(test)
    return gone


def _words(data: bytes | None) -> set[str]:
    return set(re.findall(r"\w+", lenient(data or b"")))


def _on_base(runs: Runs, suspects: Results) -> TestRun:
    """Run the suspects on the base. A test may fail only when alone, so a doubtful failure gets the full run."""
    alone = runs.on_base(paths_of(suspects))
    pairs = ((now, alone.results.get(test)) for test, now in suspects.items())
    differs = any(old and old.bad and (not now.bad or symptom(old) != symptom(now)) for now, old in pairs)
    if not (differs or alone.problem):
        return alone
    whole = runs.wait(runs.whole(runs.split.base))
    # A full run that was cut short says nothing of the tests that it never reached.
    return replace(whole, results=alone.results | whole.results) if whole.problem else whole


def _was_bad(base: TestRun, test: str, now: Result) -> bool:
    old = outcome(base, test, now.path)
    return bool(old and old.bad)


def _as_written(runs: Runs, tests: Results) -> TestRun | None:
    """The candidate's full run, if these tests may fare differently there. Alone, one may fail or pass by its order."""
    if not tests or runs.split.written == runs.split.under_old_tests:
        return None
    return settle(runs, runs.split.written, runs.whole(runs.split.written))


def _silenced(suite: Suite, unmended: Results, base: TestRun) -> Results:
    """Return the old failures that the patch worked on and did not mend, and then edited, skipped or removed.

    One that fails just as it did may be repaired or dropped, as stale tests are, unless its new form is the proof.
    """
    proof = {claim.test for claim in suite.own_claims}
    worked_on = {}
    for test, now in edited(suite, unmended).items():
        fails_anew = symptom(now) != symptom(outcome(base, test, now.path) or now)
        if not (now.whole or _STALE.match(now.message)) and (test in proof or fails_anew):
            worked_on[test] = now
    written = _as_written(suite, worked_on)
    if written is None:
        return {}
    gone = {test: now for test, now in worked_on.items() if not (outcome(written, test, now.path) or GONE).bad}
    # One that still fails under another id has only been renamed.
    still = {symptom(now) for now in written.results.values() if now.bad}
    return {test: now for test, now in gone.items() if test in proof or symptom(now) not in still}


def _report_broken(suite: Suite, found: Findings, broken: Results, lost: Results, obsolete: Sequence[str]) -> None:
    """Report each broken test by how it fares as the patch wrote it. `lost` are those that passed on the base."""
    # One old test that no longer compiles takes its neighbours with it, so the patch's edit of it reaches them all.
    reached = broken if suite.old_run.problem or suite.old_run.complaint else edited(suite, broken)
    written = _as_written(suite, reached)
    groups: dict[str, dict[str, Result]] = defaultdict(dict)
    for test, now in broken.items():
        as_written = now
        if written and test in reached:
            as_written = outcome(written, test, now.path) or GONE
        if as_written.bad:
            groups["regression" if test in lost else "new-test-fails"][test] = as_written
        elif test in lost:
            evaded = not now.bad and as_written.status == "skipped" and not _went_with_its_code(suite, test, now)
            expected = any(is_named(suite.full_name(test), name) for name in obsolete)
            changed = "old-test-obsolete" if expected else "old-test-changed"
            groups["old-test-evaded" if evaded else changed][test] = now
    for code, tests in groups.items():
        report(suite, found, code, tests)


def _went_with_its_code(runs: Runs, test: str, now: Result) -> bool:
    """Whether a test vanished with the function that held it, or the value that it was a case for."""
    return is_gone(now) and (now.path in runs.split.changes or runs.language.family(test) != test)
