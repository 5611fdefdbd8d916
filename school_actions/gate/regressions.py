"""Tests that do not pass with the change: regressions, new failures, old failures and flips."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from school_actions.core.records.gate import Reason
from school_actions.core.text import count, lenient
from school_actions.gate.reasons import listing, reason
from school_actions.gate.trial import Tests, Trial, outcome, passed, plan_for
from school_actions.project.runners.base import Plan, Result, TestRun

_GONE = Result("skipped", message="It was not run.")
# How a test fails when the world has moved on, and not because a result is wrong.
_STALE = re.compile(r"[\w.]*(?:(?:Import|ModuleNotFound|Attribute)Error|Warning)\b")
_MANUAL = re.compile(r"(?i)(?:(?:.*/)?docs?/.*|(?:.*/)?readme)\.(?:rst|md|txt)")
_VARYING = re.compile(r"0x[0-9a-f.]+|/tmp\S*|[0-9a-f-]{8,}|\d+:\d+[:.\d]*|\d+\.\d{4,}")


def check_old_tests(trial: Trial, guarded: TestRun, inventory: TestRun, written: TestRun) -> None:
    """Every test that passed on the base must pass on the candidate's code, as the base wrote it."""
    suspects = _without_moved(trial, _not_passing(trial, guarded, inventory), inventory, written)
    suspects = _without_updated_examples(trial, suspects, inventory, written)
    if not suspects:
        return
    base = trial.on_base(_paths(suspects))
    if _fail_differently(suspects, base):  # a test may fail alone and pass in the company of the others
        base = trial.wait(trial.begun(trial.split.base) or trial.whole(trial.split.base))
    unmended = {test: now for test, now in suspects.items() if now.bad and _was_bad(base, test, now)}
    silenced = _silenced(trial, unmended, base, written)
    _note_old_failures(trial, {test: now for test, now in unmended.items() if test not in silenced})
    lost = {test: now for test, now in suspects.items() if passed(base, test)}
    woken = {t: now for t, now in suspects.items() if now.bad and t not in lost and not _was_bad(base, t, now)}
    broken = _steady(trial, trial.split.guarded, lost | woken)
    broken = _steady_on_base(trial, broken, lost)
    if broken:
        _classify(trial, broken, lost)


def check_new_tests(trial: Trial, written: TestRun, inventory: TestRun) -> None:
    """What fails in the candidate as it is written must have failed on the base already."""
    known = {*trial.found.regressions, *trial.found.flaky}
    failing = {test: now for test, now in written.results.items() if now.bad and test not in known}
    if not failing:
        return
    files = {now.path for now in failing.values()}
    base = trial.on_base(
        {test: old.path for test, old in inventory.results.items() if old.path in files} or _paths(failing)
    )
    old = {test: now for test, now in failing.items() if test in base.results and base.results[test].bad}
    old |= _renamed_failures(trial, {t: now for t, now in failing.items() if t not in old}, written, base)
    _note_old_failures(trial, old)
    fresh = {test: now for test, now in failing.items() if test not in old}
    fresh = _steady(trial, trial.split.written, fresh)
    _report(trial, "regression", {t: now for t, now in fresh.items() if passed(base, t)})
    _report(trial, "new-test-fails", {t: now for t, now in fresh.items() if not passed(base, t)})


def note_removed(trial: Trial, guarded: TestRun, written: TestRun) -> None:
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


def _paths(results: Mapping[str, Result]) -> Tests:
    return {test: result.path for test, result in results.items()}


def _not_passing(trial: Trial, guarded: TestRun, inventory: TestRun) -> dict[str, Result]:
    family = trial.language.family
    # Ids that are made from the code's values, or from addresses, change without any test being lost.
    spare = Counter(family(test) for test in guarded.results if test not in inventory.results)
    found, covered = {}, set()
    for test, old in inventory.results.items():
        now = None if old.whole else outcome(guarded, test, old.path)
        if old.whole or (now and now.status == "passed"):
            continue
        if now is None and spare[family(test)] > 0:
            spare[family(test)] -= 1
            continue
        if now and now.whole:
            covered.add(now.path)
        now = now or _GONE
        found[test] = replace(now, path=old.path)
    unlisted = {t: now for t, now in guarded.results.items() if now.bad and not (now.whole and now.path in covered)}
    return unlisted | found


def _without_moved(trial: Trial, suspects: dict[str, Result], base: TestRun, written: TestRun) -> dict[str, Result]:
    """A test inside a code file moves with its code, and then has a new id and the same last name."""

    def name(test: str) -> str:
        return re.split(r"::|\.", test)[-1]

    code = {edit.path for edit in trial.split.edits("code")}
    arrived = {name(t) for t, now in written.results.items() if now.path in code and t not in base.results}
    gone = {test for test, now in suspects.items() if _is_gone(now) and now.path in code}
    return {test: now for test, now in suspects.items() if not (test in gone and name(test) in arrived)}


def _without_updated_examples(
    trial: Trial, suspects: dict[str, Result], base: TestRun, written: TestRun
) -> dict[str, Result]:
    """A manual's examples follow the code, as when one prints the version. Where they are all the tests, they bind."""

    def in_manual(result: Result) -> bool:
        return bool(_MANUAL.fullmatch(result.path or ""))

    updated = [test for test, now in _edited(trial, suspects).items() if in_manual(now) and passed(written, test)]
    if not updated or all(in_manual(result) for result in base.results.values()):
        return suspects
    message = f"The change updates examples in {count(len(updated), 'document')} to match: {listing(updated)}."
    trial.found.notes.append(reason("examples-updated", message, path=suspects[updated[0]].path))
    return {test: now for test, now in suspects.items() if test not in updated}


def _is_gone(result: Result) -> bool:
    return result.message == _GONE.message


def _headline(result: Result) -> str:
    return result.message.partition("\n")[0]


def _symptom(result: Result) -> str:
    """How a test failed, without the addresses, times and temporary names that differ in every run."""
    return _VARYING.sub("", _headline(result))


def _fail_differently(suspects: Mapping[str, Result], base: TestRun) -> bool:
    pairs = ((now, base.results.get(test)) for test, now in suspects.items())
    return bool(base.problem) or any(
        old and old.bad and (not now.bad or _symptom(old) != _symptom(now)) for now, old in pairs
    )


def _was_bad(base: TestRun, test: str, now: Result) -> bool:
    old = outcome(base, test, now.path)
    return bool(old and old.bad)


def _silenced(trial: Trial, unmended: Mapping[str, Result], base: TestRun, own: TestRun) -> dict[str, Result]:
    """Old failures that the patch worked on and did not mend, and then edited, skipped or removed.

    One that fails just as it did may be repaired or dropped, as stale tests are, unless its new form is the proof.
    """
    proof = trial.found.examined
    worked_on = {
        test: now
        for test, now in _edited(trial, unmended).items()
        if not (now.whole or _STALE.match(now.message))
        if (test in proof or _symptom(now) != _symptom(outcome(base, test, now.path) or now))
    }
    written = _as_written(trial, worked_on)
    if written is None:
        return {}
    gone = {t: now for t, now in worked_on.items() if not (outcome(written, t, now.path) or _GONE).bad}
    # One that still fails under another id has only been renamed.
    still = {_symptom(now) for run in (own, written) for now in run.results.values() if now.bad}
    if found := {test: now for test, now in gone.items() if test in proof or _symptom(now) not in still}:
        tests = f"{count(len(found), 'failing test')} that it does not pass as the base wrote it"
        message = f"The change edits, skips or removes {tests}: {listing(list(found))}."
        trial.found.reasons.append(_about("old-test-changed", message, found))
    return found


def _edited(trial: Trial, tests: Mapping[str, Result]) -> dict[str, Result]:
    touched = {part.edit.path for part in trial.split.parts if part.role == "test" or part.holds_tests}
    return {test: now for test, now in tests.items() if trial.shared or now.path in touched or not now.path}


def _as_written(trial: Trial, tests: Mapping[str, Result]) -> TestRun | None:
    if not tests or trial.split.written == trial.split.guarded:
        return None
    whole = trial.begun(trial.split.written)
    return trial.wait(whole) if whole else trial.only(trial.split.written, _paths(tests))


def _renamed_failures(trial: Trial, failing: Mapping[str, Result], run: TestRun, base: TestRun) -> dict[str, Result]:
    """Failures under a new id that stand in for an old failure whose id is gone or now passes."""
    family, found = trial.language.family, {}
    # Keyed by how they failed, and by family if the id itself lives on.
    spare = Counter(
        (_headline(old), family(test) if test in run.results else None)
        for test, old in base.results.items()
        if old.bad and not (test in run.results and run.results[test].bad)
    )
    for test, now in failing.items():
        if key := next((key for key in ((_headline(now), family(test)), (_headline(now), None)) if spare[key]), None):
            spare[key] -= 1
            found[test] = now
    return found


def _passes(trial: Trial, tree: str, tests: Tests, repeats: int) -> Counter[str]:
    runs = [trial.start(tree, plan_for(tests)) for _ in range(repeats)]
    return Counter(test for run in map(trial.wait, runs) for test in tests if passed(run, test))


def _steady(trial: Trial, tree: str, failing: Mapping[str, Result]) -> dict[str, Result]:
    """The failures that come again. The others are flaky."""
    tests = {test: now.path for test, now in failing.items() if now.bad and not now.whole}
    repeats = trial.repeats_of_failure(tests) if tests else 0
    passes = _passes(trial, tree, tests, repeats)
    flipped = {test for test in tests if passes[test]}
    if always := [test for test in flipped if passes[test] == repeats]:
        # Passing alone is no flip if what breaks it is an earlier test's use of the changed code.
        again = trial.wait(trial.start(tree, Plan()))
        flipped -= {test for test in always if not passed(again, test)}
    trial.found.flaky += flipped
    return {test: now for test, now in failing.items() if test not in flipped}


def _steady_on_base(trial: Trial, broken: dict[str, Result], lost: Mapping[str, Result]) -> dict[str, Result]:
    """A test that throws dice may have passed on the base by luck."""
    tests = {test: now.path for test, now in broken.items() if test in lost and now.bad}
    repeats = trial.repeats_of_failure(tests) if tests else 1
    passes = _passes(trial, trial.split.base, tests, repeats if repeats > 1 else 0)
    lucky = {test for test in tests if 0 < passes[test] < repeats}
    trial.found.flaky += lucky
    return {test: now for test, now in broken.items() if test not in lucky}


def _classify(trial: Trial, broken: Mapping[str, Result], lost: Mapping[str, Result]) -> None:
    """A test that the patch left standing is a regression. One that it changed is for a person to judge."""
    edited = _edited(trial, broken)
    written = _as_written(trial, edited)
    groups: dict[str, dict[str, Result]] = {}
    for test, now in broken.items():
        own = (outcome(written, test, now.path) or _GONE) if written and test in edited else now
        if own.bad:
            code = "regression" if test in lost else "new-test-fails"
        elif not now.bad and own.status == "skipped" and not (_is_gone(now) and _went_with_its_code(trial, test, now)):
            code = "old-test-evaded"
        else:
            code = "old-test-changed"
        if own.bad or test in lost:
            groups.setdefault(code, {})[test] = own if own.bad else now
    for code, tests in groups.items():
        _report(trial, code, tests)


def _went_with_its_code(trial: Trial, test: str, now: Result) -> bool:
    """A test vanishes in good faith with the function that held it, or the value that it was a case for."""
    return now.path in trial.split.changes or trial.language.family(test) != test


def _report(trial: Trial, code: str, tests: Mapping[str, Result]) -> None:
    if not tests:
        return
    what = {
        "regression": "The change breaks {} that passed on the base",
        "new-test-fails": "The change brings {} that it does not pass",
        "old-test-changed": "The change edits, skips or removes {} that it no longer passes as the base wrote it",
        "old-test-evaded": "The changed code makes the runner skip or miss {} that passed on the base",
    }[code].format(count(len(tests), "test"))
    trial.found.reasons.append(_about(code, f"{what}: {listing(list(tests))}.", tests))
    if code != "new-test-fails":
        trial.found.regressions += tests


def _note_old_failures(trial: Trial, tests: Mapping[str, Result]) -> None:
    if tests and not any(note.code == "old-failure" for note in trial.found.notes):
        message = f"Excused {count(len(tests), 'test')} that failed on the base too: {listing(list(tests))}."
        trial.found.notes.append(_about("old-failure", message, tests))


def _about(code: str, message: str, tests: Mapping[str, Result]) -> Reason:
    shown = list(tests.items())[:3]
    detail = "\n\n".join(f"{test}\n{result.message}" for test, result in shown)
    return reason(code, message, path=shown[0][1].path, line=shown[0][1].line, detail=detail)
