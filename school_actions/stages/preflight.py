"""preflight: before any spend, show that there is a sandbox and that the gate will be able to run."""

from school_actions.core.flow import Records
from school_actions.core.records.claim import Preflight
from school_actions.gate.preflight import preflight
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.stages.verify import no_sandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    claim = records.admission.claim
    try:
        ctx = school.context(claim.base)
        record = Preflight(problem=None if claim.kind == "scout" else preflight(ctx), sandbox=ctx.sandbox.name)
    except NoSandbox as error:
        record = Preflight(problem=no_sandbox(error))
    bag.add(school.sanitiser.record(record, personal=False))
