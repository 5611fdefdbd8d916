"""verify: the gate's verdict on the student's patch."""

from school_actions.core.flow import Records
from school_actions.core.records.gate import Gate, Reason
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    bag.add(examine(school, records.admission.claim.base, bag.read(PATCH) or b""))


def examine(school: School, base: str, change: str | bytes) -> Gate:
    """The verdict on a tree or a patch."""
    from school_actions.gate.verify import verify, verify_patch

    try:
        ctx = school.context(base)
        gate = verify_patch(ctx, change) if isinstance(change, bytes) else verify(ctx, change)
    except NoSandbox as error:
        tree = None if isinstance(change, bytes) else change
        gate = Gate(verdict="unrunnable", base=base, tree=tree, reasons=[no_sandbox(error)])
    return school.sanitiser.record(gate, personal=False)


def no_sandbox(error: NoSandbox) -> Reason:
    return Reason(code="no-sandbox", message=f"There is no sandbox: {error}")
