"""Telling one failure from another, and putting failures into words."""

import re
from collections.abc import Mapping

from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import count
from school_actions.gate.inspection import Findings
from school_actions.gate.runs import Tests
from school_actions.gate.suite import Suite
from school_actions.languages.running.base import Result

Results = Mapping[str, Result]  # by test id
_VARYING = re.compile(r"0x[0-9a-f.]+|/tmp\S*|[0-9a-f-]{8,}|\d+:\d+[:.\d]*|\d+\.\d{4,}")
_SAYS = {
    "regression": "The change breaks {} that passed on the base",
    "new-test-fails": "The change brings {} that it does not pass",
    "old-test-changed": "The change edits, skips or removes {} that it no longer passes as the base wrote it",
    "old-test-evaded": "The changed code makes the runner skip or miss {} that passed on the base",
}


def paths_of(results: Results) -> Tests:
    return {test: result.path for test, result in results.items()}


def symptom(result: Result) -> str:
    """How a test failed, without the addresses, times and temporary names that differ in every run."""
    return _VARYING.sub("", result.headline)


def report(suite: Suite, found: Findings, code: str, tests: Results) -> None:
    """Add a reason about these tests, if there are any."""
    if not tests:
        return
    found.reasons.append(about(code, _SAYS[code].format(count(len(tests), "test")), tests))
    if code != "new-test-fails":
        suite.broken.update(tests)
        found.regressions += map(suite.full_name, tests)


def excuse(suite: Suite, found: Findings, tests: Results) -> None:
    """Note tests that failed on the base too, once a project."""
    if tests and not suite.excused:
        clause = f"Excused {count(len(tests), 'test')} that failed on the base too"
        found.reasons.append(about("old-failure", clause, tests))
    suite.excused.update(tests)


def about(code: str, clause: str, tests: Results) -> Reason:
    """A reason that names the tests, with the place of the first and the output of the first three."""
    shown = list(tests.items())[:3]
    detail = "\n\n".join(f"{test}\n{result.message}" for test, result in shown)
    first = shown[0][1]
    return reason(code, f"{clause}: {listing(list(tests))}.", path=first.path, line=first.line, detail=detail)
