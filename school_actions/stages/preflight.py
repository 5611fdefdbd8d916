"""preflight: before any spend, show that there is a sandbox and that the gate will be able to run."""

from school_actions.core.flow import Records
from school_actions.core.records.claim import Preflight
from school_actions.crew.protocol import test_commands
from school_actions.gate.preflight import preflight
from school_actions.project.environment import prepare
from school_actions.sandbox.base import NoSandbox
from school_actions.stages.bookbag import Bookbag
from school_actions.stages.school import School
from school_actions.stages.verify import no_sandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    claim = records.admission.claim
    try:
        site = school.site(claim.base)
        record = Preflight(sandbox=site.sandbox.name)
        if claim.kind != "scout":
            problem = preflight(site)
            record = record.but(problem=problem, tests=[] if problem else test_commands(prepare(site).projects))
    except NoSandbox as error:
        record = Preflight(problem=no_sandbox(error))
    bag.add(school.sanitiser.record(record, personal=False))
