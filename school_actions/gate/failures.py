"""Telling one failure from another, and putting failures into words."""

import re
from collections import Counter
from collections.abc import Mapping

from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import count
from school_actions.gate.inspection import Findings
from school_actions.gate.runs import Tests
from school_actions.gate.suite import Suite
from school_actions.languages.running.base import Result

Results = Mapping[str, Result]  # by test id
_FEW = 10
_VARYING = re.compile(r"0x[0-9a-f.]+|/tmp\S*|[0-9a-f-]{8,}|\d+:\d+[:.\d]*|\d+\.\d{4,}")
_SAYS = {
    "regression": "The change breaks {} that passed on the base",
    "new-test-fails": "The change brings {} that it does not pass",
    "old-test-changed": "The change edits, skips or removes {} that it no longer passes as the base wrote it",
    "old-test-obsolete": "The change updates or removes {} that the issue makes obsolete",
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
    if code not in ("new-test-fails", "old-test-obsolete"):
        found.regressions += map(suite.full_name, tests)


def mostly_red(red: Results, results: Results) -> Reason | None:
    """Return a reason if so many of the base's tests fail here that the suite says little: over a fifth, and over ten.

    A file that cannot be loaded counts as many tests as the others hold on average.
    """
    loaded = [result for result in results.values() if not result.whole and result.status != "skipped"]
    in_a_file = max(1, len(loaded) // max(1, len({result.path for result in loaded})))
    hidden = in_a_file * sum(result.whole for result in red.values())
    failing, total = hidden + sum(not result.whole for result in red.values()), hidden + len(loaded)
    if len(red) <= 1 or failing <= _FEW or failing * 5 <= total:
        return None
    cause = Counter(map(symptom, red.values())).most_common(1)[0][0]
    clause = f"{'About ' if hidden else ''}{failing} of {total} tests fail here on the base, most with `{cause[:160]}`"
    return about("suite-red", clause, dict(sorted(red.items(), key=lambda item: symptom(item[1]) != cause)))


def about(code: str, clause: str, tests: Results) -> Reason:
    """A reason that names the tests, with the place of the first and the output of the first three."""
    shown = list(tests.items())[:3]
    detail = "\n\n".join(f"{test}\n{result.message}" for test, result in shown)
    first = shown[0][1]
    return reason(code, f"{clause}: {listing(list(tests))}.", path=first.path, line=first.line, detail=detail)
