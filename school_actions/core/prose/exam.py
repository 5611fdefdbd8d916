"""The exam in words: for the student, and for whoever waits on the task."""

from collections.abc import Sequence

from school_actions.core.prose.evidence import some
from school_actions.core.records.exam import Exam, ExamReport
from school_actions.core.text import clip, count, fenced, one_line

NO_EXAMINER = "No examiner is configured."
UNTIED = "Nothing ties this change to the issue"
_CHORE = (
    "This task is a chore: behaviour must not change, so it needs no test that fails first. Instead, tests that "
    "already exist and pass must run every line of code that you change."
)


def for_student(exam: Exam | None, *, chore: bool) -> str:
    """Return the brief's section on the exam, or nothing."""
    parts = [_CHORE] if chore else []
    for file in exam.shown if exam else ():
        parts.append(
            f"{one_line(file.path)} is in your copy. It is the issue's own example as a test, and becomes part of your "
            "change. Make it pass. You may add to it or reformat it, but not weaken it. If it is wrong, follow the "
            f"issue and write your own test in another file.\n\n{fenced(clip(file.content, 8000))}"
        )
    if exam and any(not file.shown for file in exam.files):
        parts.append("Hidden tests will try the issue's requirement with other inputs, and the behaviour around it.")
    if exam and exam.obsolete:
        names = ", ".join(exam.obsolete[:20])
        parts.append(f"The issue makes these tests obsolete, so update or remove them: {names}.")
    return "\n\n".join(["## What must be proven", *parts]) if parts else ""


def not_reproduced(tests: Sequence[str], base: str) -> str:
    """Return why the task is held. `tests` are left out for a sensitive task."""
    which = f" ({some([one_line(test, 120) for test in tests])})" if tests else ""
    return (
        f"The issue does not reproduce: its own example, written as a test{which}, already passes on {base[:10]}. "
        "No attempt was paid for. Close the issue or correct its example; /retry goes ahead anyway."
    )


def result(report: ExamReport) -> str:
    """Say in a line what the tests that were written from the issue found."""
    ran = report.fixed + report.kept + report.failed
    if report.failed:
        return f"{report.failed} of {count(ran, 'test')} written from the issue fail."
    kept = f"; {count(report.kept, 'test')} of other behaviour passed on both sides" if report.kept else ""
    if report.fixed:
        return f"{count(report.fixed, 'test')} failed before and passed after{kept}."
    if report.chore:
        return f"The issue asks for no change of behaviour{kept}."
    return f"{UNTIED}: no independent test fails without it and passes with it."
