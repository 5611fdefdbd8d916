"""The base's tests that did not pass on the candidate's code, less those that only follow the code."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from school_actions.core.reasons import listing, reason
from school_actions.core.text import count, lenient
from school_actions.gate.failures import Results
from school_actions.gate.runs import Runs, outcome, passed
from school_actions.languages.running.base import Result, TestRun

GONE = Result("skipped", message="It was not run.")
_MANUAL = re.compile(r"(?i)(?:(?:.*/)?docs?/.*|(?:.*/)?readme)\.(?:rst|md|txt)")
_VALUE = re.compile(r"""(?i)"[^"\n]*"|'[^'\n]*'|-?\b\d[\w.]*|\b(?:true|false|none)\b""")


def suspects_in(trial: Runs, guarded: TestRun, inventory: TestRun, written: TestRun) -> Results:
    suspects = _without_moved(trial, _not_passing(trial, guarded, inventory), inventory, written)
    return _without_updated_examples(trial, suspects, inventory, written)


def is_gone(result: Result) -> bool:
    return result.message == GONE.message


def edited(trial: Runs, tests: Results) -> Results:
    """Those that the patch's changes to the harness may reach."""
    touched = {part.edit.path for part in trial.split.parts if part.role == "test" or part.holds_tests}
    return {test: now for test, now in tests.items() if trial.shared or now.path in touched or not now.path}


def _not_passing(trial: Runs, guarded: TestRun, inventory: TestRun) -> Results:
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
        now = now or GONE
        found[test] = replace(now, path=old.path)
    unlisted = {t: now for t, now in guarded.results.items() if now.bad and not (now.whole and now.path in covered)}
    return unlisted | found


def _without_moved(trial: Runs, suspects: Results, inventory: TestRun, written: TestRun) -> Results:
    """A test inside a code file moves with its code. It then has a new id, the same last name, and the same values."""

    def name(test: str) -> str:
        return re.split(r"::|\.", test)[-1]

    def values(files: Iterable[tuple[str, bytes | None]]) -> Counter[str]:
        tests = (lenient(trial.language.tests_in(path, data or b"")) for path, data in files)
        return Counter(value.strip("'\"") for text in tests for value in _VALUE.findall(text))

    code = {edit.path: edit for edit in trial.split.edits("code") if trial.language.is_source(edit.path)}
    arrived = {name(t) for t, now in written.results.items() if now.path in code and t not in inventory.results}
    moved = {test: now.path for test, now in suspects.items() if is_gone(now) and name(test) in arrived}
    origins = [edit for edit in code.values() if edit.path in moved.values()]
    kept = values((edit.path, edit.new) for edit in code.values()) if origins else Counter()
    intact = {edit.path for edit in origins if values([(edit.path, edit.old)]) <= kept}
    return {test: now for test, now in suspects.items() if moved.get(test) not in intact}


def _without_updated_examples(trial: Runs, suspects: Results, inventory: TestRun, written: TestRun) -> Results:
    """A manual's examples follow the code, as when one prints the version.

    They bind like any test where they are all the tests, or the configured command asks for them.
    """

    def in_manual(result: Result) -> bool:
        return bool(_MANUAL.fullmatch(result.path or ""))

    updated = [test for test, now in edited(trial, suspects).items() if in_manual(now) and passed(written, test)]
    asked_for = trial.project.configured and "doctest" in trial.project.test
    if not updated or asked_for or all(map(in_manual, inventory.results.values())):
        return suspects
    message = f"The change updates examples in {count(len(updated), 'document')} to match: {listing(updated)}."
    trial.found.notes.append(reason("examples-updated", message, path=suspects[updated[0]].path))
    return {test: now for test, now in suspects.items() if test not in updated}
