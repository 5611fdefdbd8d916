"""verify: the gate's verdict on the student's patch, and its marks in the exam."""

from collections.abc import Callable
from dataclasses import replace

from school_actions.core import exams
from school_actions.core.flow import Records
from school_actions.core.records.exam import Exam, Marks
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Stop
from school_actions.gate.terms import FIX, Terms
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    base, patch = records.admission.claim.base, bag.read(PATCH) or b""
    issue, exam = exams.statement(records.admission), records.exam
    terms = Terms.of(issue, exam)
    gate, marks = records.gate or examine(school, base, patch, terms), None
    if exam and exam.files and gate.verdict in ("verified", "unproven"):
        school.trees.apply(base, patch)  # where the verdict is an earlier attempt's, this makes the candidate's tree
        gate, marks = sit_exam(school, gate, exam, issue, terms)
    if records.gate is None:
        bag.add(gate)
    if marks:
        bag.add(marks)


def sit_exam(school: School, gate: Gate, exam: Exam, issue: Issue, used: Terms) -> tuple[Gate, Marks]:
    """Mark a candidate. Where the exam can answer the doubt of a gate on the `used` terms, it runs again."""
    from school_actions.gate.exam import mark

    assert gate.tree
    try:
        marks = school.sanitiser.record(mark(school.context(gate.base), exam, issue, gate.tree), personal=False)
    except NoSandbox as error:
        return gate, Marks(problem=no_sandbox(error))
    terms = replace(Terms.of(issue, exam), general=exams.clears_signs(marks))
    codes = {each.code for each in gate.reasons}
    answers = [
        terms.general and "special-cased" in codes,
        terms.chore and not used.chore and gate.verdict == "unproven",
        terms.obsolete != used.obsolete and "old-test-changed" in codes,
    ]
    if any(answers):
        return examine(school, gate.base, gate.tree, replace(terms, chore=terms.chore or used.chore)), marks
    return gate, marks


def examine(
    school: School, base: str, change: str | bytes, terms: Terms = FIX, stop: Callable[[], Stop | None] = lambda: None
) -> Gate:
    """The verdict on a tree or a patch."""
    from school_actions.gate.verify import verify, verify_patch

    try:
        ctx = school.context(base, stop)
        gate = verify_patch(ctx, change, terms) if isinstance(change, bytes) else verify(ctx, change, terms)
    except NoSandbox as error:
        tree = None if isinstance(change, bytes) else change
        gate = Gate(verdict="unrunnable", base=base, tree=tree, reasons=[no_sandbox(error)])
    return school.sanitiser.record(gate, personal=False)


def no_sandbox(error: NoSandbox) -> Reason:
    return Reason(code="no-sandbox", message=f"There is no sandbox: {error}")
