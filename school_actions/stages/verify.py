"""verify: the gate's verdict on the student's patch, and its marks in the exam."""

from school_actions.core import exams
from school_actions.core.flow import Records
from school_actions.core.records.exam import Exam, Marks
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.issue import Issue
from school_actions.gate.terms import FIX, Terms
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    base, patch = records.admission.claim.base, bag.read(PATCH) or b""
    gate = records.gate or examine(school, base, patch)
    if records.gate is None:
        bag.add(gate)
    if records.exam and records.exam.files and gate.verdict in ("verified", "unproven"):
        tree = school.trees.apply(base, patch)
        bag.add(mark_exam(school, base, tree, records.exam, exams.statement(records.admission)))


def mark_exam(school: School, base: str, tree: str, exam: Exam, issue: Issue) -> Marks:
    from school_actions.gate.exam import mark

    try:
        return school.sanitiser.record(mark(school.context(base), exam, issue, tree), personal=False)
    except NoSandbox as error:
        return Marks(problem=no_sandbox(error))


def examine(school: School, base: str, change: str | bytes, terms: Terms = FIX) -> Gate:
    """The verdict on a tree or a patch."""
    from school_actions.gate.verify import verify, verify_patch

    try:
        ctx = school.context(base)
        gate = verify_patch(ctx, change, terms) if isinstance(change, bytes) else verify(ctx, change, terms)
    except NoSandbox as error:
        tree = None if isinstance(change, bytes) else change
        gate = Gate(verdict="unrunnable", base=base, tree=tree, reasons=[no_sandbox(error)])
    return school.sanitiser.record(gate, personal=False)


def no_sandbox(error: NoSandbox) -> Reason:
    return Reason(code="no-sandbox", message=f"There is no sandbox: {error}")
