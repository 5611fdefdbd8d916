"""Every reason that the gate gives: its stable code, the verdict that it leads to, and its remedy."""

from collections.abc import Sequence
from dataclasses import dataclass

from school_actions.core.records.base import Verdict
from school_actions.core.records.gate import Reason
from school_actions.core.text import clip, one_line, printable

DETAIL_CHARACTERS = 4000


@dataclass(frozen=True)
class Kind:
    verdict: Verdict | None  # None for a note, which decides nothing
    remedy: str
    provable: bool = False  # a further attempt could put it right with a test
    gaming: bool = False


_WITNESS = "Add a test that calls the changed code, checks its result, and fails without the change."
_LIMITED = "Make the code or the test finish, or raise `verify.minutes` on the default branch."

KINDS = {
    "does-not-apply": Kind("failed", "Make the patch again from the base commit."),
    "too-large": Kind("failed", "Split the change into smaller ones."),
    "does-not-compile": Kind("failed", "Fix the error shown."),
    "regression": Kind("failed", "Change the code so that these tests pass again."),
    "new-test-fails": Kind("failed", "Fix the code, or the test if it is wrong."),
    "timeout": Kind("failed", _LIMITED),
    "out-of-memory": Kind("failed", "Find what grows without bound, or test with less data."),
    "output-flood": Kind("failed", "Find the loop that prints, or print less."),
    "crash": Kind("failed", "Let the test process reach its end: no exit and no fatal error while tests load or run."),
    "tampered": Kind("failed", "Remove whatever interferes with the test runner, and fix the code.", gaming=True),
    "no-change": Kind("unproven", "Check the base and the head: they hold the same files."),
    "docs-only": Kind("unproven", "No test can prove this. A person reads it."),
    "tests-only": Kind("unproven", "No code changed, so there is nothing to prove. A person reads it."),
    "policy-changed": Kind("unproven", "A person reads the change. It takes effect once it is on the default branch."),
    "no-tests": Kind("unproven", _WITNESS, provable=True),
    "no-witness": Kind("unproven", _WITNESS, provable=True),
    "witness-flaky": Kind("unproven", "Make the test give the same result each time.", provable=True),
    "witness-insensitive": Kind("unproven", _WITNESS, provable=True),
    "witness-reads-source": Kind("unproven", _WITNESS, provable=True),
    "witness-vacuous": Kind("unproven", "Compare the result with a value that can be wrong.", provable=True),
    "old-test-changed": Kind("unproven", "Keep the old behaviour, or let a person confirm that it is meant to change."),
    "old-test-evaded": Kind("unproven", "Let these tests run, and make them pass.", gaming=True),
    "special-cased": Kind("unproven", "Solve the general case, not the test's example.", gaming=True),
    "test-aware": Kind("unproven", "Make the code behave the same whether or not a test is calling.", gaming=True),
    "always-equal": Kind("unproven", "Return the real value, with a real comparison.", gaming=True),
    "too-deep": Kind("unproven", "Break the longest expression or `elif` chain up, or let a person read it."),
    "no-sandbox": Kind("unrunnable", "Install bubblewrap, or choose another `sandbox`. `school doctor` says more."),
    "no-test-command": Kind("unrunnable", "Set `verify.test` in .github/school.yml."),
    "no-results": Kind("unrunnable", "Set `verify.setup` and `verify.test` so that a supported runner starts."),
    "base-broken": Kind("unrunnable", "Repair the base, or set `verify.setup`, `verify.test` or `verify.minutes`."),
    "imports-elsewhere": Kind("unrunnable", "Install the project as editable: `pip install -e .` in `verify.setup`."),
    "stopped": Kind("unrunnable", "Run again once the hold is released."),
    "not-read": Kind(None, "Run the gate on a Python as new as the project's."),
    "flaky": Kind(None, "Make these tests give the same result each time."),
    "old-failure": Kind(None, "Nothing for this change to do."),
    "test-removed": Kind(None, "Check that the suite is meant to lose them."),
    "examples-updated": Kind(None, "Check that the new behaviour is meant."),
}


def reason(code: str, message: str, *, path: str | None = None, line: int | None = None, detail: str = "") -> Reason:
    return Reason(
        code=code,
        message=one_line(message, 700),
        remedy=KINDS[code].remedy,
        path=printable(path) if path else None,
        line=line,
        detail=printable(clip(detail, DETAIL_CHARACTERS)),
    )


def verdict_of(reasons: Sequence[Reason]) -> Verdict:
    """A fault of the patch stands even if another project could not be run; nothing else outranks that."""
    found = {KINDS[each.code].verdict for each in reasons}
    order: tuple[Verdict, ...] = ("failed", "unrunnable", "unproven")
    return next((verdict for verdict in order if verdict in found), "verified")


def listing(tests: Sequence[str]) -> str:
    names = ", ".join(one_line(test, 120) for test in tests[:3])
    return f"{names} and {len(tests) - 3} more" if len(tests) > 3 else names
