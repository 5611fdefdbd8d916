"""The base's tests that did not pass on the candidate's code, less those that only follow the code."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from school_actions.core.text import lenient
from school_actions.gate.failures import Results
from school_actions.gate.runs import Runs, outcome, passed
from school_actions.gate.suite import Suite
from school_actions.languages.running.base import Result, TestRun

GONE = Result("skipped", message="It was not run.")
_MANUAL = re.compile(r"(?i)(?:(?:.*/)?docs?/.*|(?:.*/)?readme)\.(?:rst|md|txt)")
_VALUE = re.compile(r"""(?i)"[^"\n]*"|'[^'\n]*'|-?\b\d[\w.]*|\b(?:true|false|none)\b""")


def suspects_in(suite: Suite) -> Results:
    not_passing = _not_passing(suite, suite.old_run, suite.inventory)
    return _without_moved(suite, not_passing, suite.inventory, suite.own_run or TestRun({}))


def is_gone(result: Result) -> bool:
    return result.message == GONE.message


def edited(runs: Runs, tests: Results) -> Results:
    """Those that the patch's changes to the harness may reach."""
    touched = {part.edit.path for part in runs.split.parts if part.role == "test" or part.holds_tests}
    return {test: now for test, now in tests.items() if runs.shared or now.path in touched or not now.path}


def _not_passing(runs: Runs, old_run: TestRun, inventory: TestRun) -> Results:
    family = runs.language.family
    # Ids that are made from the code's values, or from addresses, change without any test being lost.
    spare = Counter(family(test) for test in old_run.results if test not in inventory.results)
    found, covered = {}, set()
    for test, old in inventory.results.items():
        now = None if old.whole else outcome(old_run, test, old.path)
        if old.whole or (now and now.status == "passed"):
            continue
        if now is None and spare[family(test)] > 0:
            spare[family(test)] -= 1
            continue
        if now and now.whole:
            covered.add(now.path)
        now = now or GONE
        found[test] = replace(now, path=old.path)
    unlisted = {t: now for t, now in old_run.results.items() if now.bad and not (now.whole and now.path in covered)}
    return unlisted | found


def _without_moved(runs: Runs, suspects: Results, inventory: TestRun, written: TestRun) -> Results:
    """Drop tests that moved with their code: each has a new id, the same last name, and the same values."""

    def name(test: str) -> str:
        return re.split(r"::|\.", test)[-1]

    def values(files: Iterable[tuple[str, bytes | None]]) -> Counter[str]:
        tests = (lenient(runs.language.tests_in(path, data or b"")) for path, data in files)
        return Counter(value.strip("'\"") for text in tests for value in _VALUE.findall(text))

    code = {edit.path: edit for edit in runs.split.edits("code") if runs.language.is_source(edit.path)}
    arrived = {name(t) for t, now in written.results.items() if now.path in code and t not in inventory.results}
    moved = {test: now.path for test, now in suspects.items() if is_gone(now) and name(test) in arrived}
    origins = [edit for edit in code.values() if edit.path in moved.values()]
    kept = values((edit.path, edit.new) for edit in code.values()) if origins else Counter()
    intact = {edit.path for edit in origins if values([(edit.path, edit.old)]) <= kept}
    return {test: now for test, now in suspects.items() if moved.get(test) not in intact}


def updated_examples(suite: Suite, suspects: Results) -> list[str]:
    """Return the examples in a manual that follow the code, as when one prints the version.

    They bind like any test where they are all the tests, or the configured command asks for them.
    """

    def in_manual(result: Result) -> bool:
        return bool(_MANUAL.fullmatch(result.path or ""))

    asked_for = suite.project.configured and "doctest" in suite.project.test
    if asked_for or not suite.own_run or all(map(in_manual, suite.inventory.results.values())):
        return []
    return [test for test, now in edited(suite, suspects).items() if in_manual(now) and passed(suite.own_run, test)]
