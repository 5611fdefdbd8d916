"""review: Entire's findings on a candidate that passed the gate."""

from school_actions.core.flow import Records
from school_actions.core.records.review import Entire
from school_actions.core.records.spend import Outage
from school_actions.review.entire import run_entire
from school_actions.runtime import admitting
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.cases import case_of
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox


def run(school: School, bag: Bookbag, records: Records) -> None:
    claim = records.admission.claim
    if stop := admitting.check_spend(school, claim):
        bag.add(Entire(status="stopped", stop=stop))
        return
    with admitting.watching(school, claim) as stopped:
        try:
            bag.add(run_entire(school.context(claim.base, stopped), case_of(school, bag, records)))
        except NoSandbox as error:
            bag.add(Entire(status="unavailable", outage=Outage(kind="judge", detail=str(error))))
