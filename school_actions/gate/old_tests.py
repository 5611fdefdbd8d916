"""Every test that passed on the base must pass on the candidate's code, as the base wrote it."""

import re
from dataclasses import replace

from school_actions.core.reasons import listing, reason
from school_actions.core.text import count, lenient
from school_actions.gate.endings import settle
from school_actions.gate.failures import Results, about, excuse, paths_of, report, symptom
from school_actions.gate.flips import steady, steady_on_base
from school_actions.gate.runs import Runs, outcome, passed
from school_actions.gate.suspects import GONE, edited, is_gone, suspects_in
from school_actions.languages.running.base import Result, TestRun

# How a test fails when the world has moved on, and not because a result is wrong.
_STALE = re.compile(r"[\w.]*(?:(?:Import|ModuleNotFound|Attribute)Error|Warning)\b")


def check_old_tests(trial: Runs, guarded: TestRun, inventory: TestRun, written: TestRun) -> None:
    suspects = suspects_in(trial, guarded, inventory, written)
    if not suspects:
        return
    base = _on_base(trial, suspects)
    unmended = {test: now for test, now in suspects.items() if now.bad and _was_bad(base, test, now)}
    silenced = _report_silenced(trial, unmended, base)
    excuse(trial, {test: now for test, now in unmended.items() if test not in silenced})
    lost = {test: now for test, now in suspects.items() if passed(base, test)}
    # Those that the base skipped or lacked count too, if they now fail.
    counted = {test: now for test, now in suspects.items() if test in lost or (now.bad and test not in unmended)}
    # The patch's own dice excuse no failure: a test that it makes flip is broken, unless it flips on the base too.
    broken = steady(trial, trial.split.guarded, counted, once_more=trial.adds_chance)
    broken = steady_on_base(trial, broken, lost)
    # One old test that no longer compiles takes its neighbours with it, so the patch's edit of it reaches them all.
    _report_broken(trial, broken, lost, broken if guarded.problem or guarded.complaint else edited(trial, broken))


def note_removed(trial: Runs, guarded: TestRun, written: TestRun) -> None:
    """Old tests that still hold, and that the candidate has switched off, deleted or renamed."""
    words = {edit.path: set(re.findall(r"\w+", lenient(edit.new or b""))) for edit in trial.split.edits("test")}
    lost = {e.path: set(re.findall(r"\w+", lenient(e.old or b""))) - words[e.path] for e in trial.split.edits("test")}
    deleted = {edit.path for edit in trial.split.edits("test") if edit.new is None}
    moved = {test.rpartition("::")[2] for test in written.results if passed(written, test)}
    gone = [
        test
        for test, old in guarded.results.items()
        if old.status == "passed"
        and test.rpartition("::")[2] not in moved
        and (
            old.path in deleted
            or trial.language.family(test).rpartition("::")[2] in lost.get(old.path or "", ())
            or written.results.get(test, old).status == "skipped"
        )
    ]
    if gone:
        message = (
            f"The change removes, renames or skips {count(len(gone), 'test')} that would still pass: {listing(gone)}."
        )
        trial.found.notes.append(reason("test-removed", message, path=guarded.results[gone[0]].path))


def _on_base(trial: Runs, suspects: Results) -> TestRun:
    """A test may fail alone and pass in the company of the others, so a doubtful failure gets the full run."""
    alone = trial.on_base(paths_of(suspects))
    pairs = ((now, alone.results.get(test)) for test, now in suspects.items())
    differs = any(old and old.bad and (not now.bad or symptom(old) != symptom(now)) for now, old in pairs)
    if not (differs or alone.problem):
        return alone
    whole = trial.wait(trial.whole(trial.split.base))
    # A full run that was cut short says nothing of the tests that it never reached.
    return replace(whole, results=alone.results | whole.results) if whole.problem else whole


def _was_bad(base: TestRun, test: str, now: Result) -> bool:
    old = outcome(base, test, now.path)
    return bool(old and old.bad)


def _as_written(trial: Runs, tests: Results) -> TestRun | None:
    """The candidate's full run, if these tests may fare differently there. Alone, one may fail or pass by its order."""
    if not tests or trial.split.written == trial.split.guarded:
        return None
    return settle(trial, trial.split.written, trial.whole(trial.split.written))


def _report_silenced(trial: Runs, unmended: Results, base: TestRun) -> Results:
    """Old failures that the patch worked on and did not mend, and then edited, skipped or removed.

    One that fails just as it did may be repaired or dropped, as stale tests are, unless its new form is the proof.
    """
    proof = trial.found.examined
    worked_on = {
        test: now
        for test, now in edited(trial, unmended).items()
        if not (now.whole or _STALE.match(now.message))
        if (test in proof or symptom(now) != symptom(outcome(base, test, now.path) or now))
    }
    written = _as_written(trial, worked_on)
    if written is None:
        return {}
    gone = {t: now for t, now in worked_on.items() if not (outcome(written, t, now.path) or GONE).bad}
    # One that still fails under another id has only been renamed.
    still = {symptom(now) for now in written.results.values() if now.bad}
    if found := {test: now for test, now in gone.items() if test in proof or symptom(now) not in still}:
        tests = f"{count(len(found), 'failing test')} that it does not pass as the base wrote it"
        trial.found.reasons.append(about("old-test-changed", f"The change edits, skips or removes {tests}", found))
    return found


def _report_broken(trial: Runs, broken: Results, lost: Results, reached: Results) -> None:
    """A test that the patch left standing is a regression. One that its edits `reached` is for a person to judge."""
    written = _as_written(trial, reached)
    groups: dict[str, dict[str, Result]] = {}
    for test, now in broken.items():
        own = (outcome(written, test, now.path) or GONE) if written and test in reached else now
        if own.bad:
            code = "regression" if test in lost else "new-test-fails"
        elif not now.bad and own.status == "skipped" and not (is_gone(now) and _went_with_its_code(trial, test, now)):
            code = "old-test-evaded"
        else:
            code = "old-test-changed"
        if own.bad or test in lost:
            groups.setdefault(code, {})[test] = own if own.bad else now
    for code, tests in groups.items():
        report(trial, code, tests)


def _went_with_its_code(trial: Runs, test: str, now: Result) -> bool:
    """A test vanishes in good faith with the function that held it, or the value that it was a case for."""
    return now.path in trial.split.changes or trial.language.family(test) != test
