"""judge: the appeal against a failed exam, the CTO, the COO and the second opinion."""

from school_actions.core.flow import Records, conclude
from school_actions.core.records.claim import Wording
from school_actions.core.records.review import Review
from school_actions.core.records.spend import Outage
from school_actions.review.panel import judge
from school_actions.runtime import admitting, audience
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.cases import case_of
from school_actions.runtime.episode import episode_of
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.workspace.context import RunContext


def run(school: School, bag: Bookbag, records: Records) -> None:
    claim = records.admission.claim
    if stop := admitting.check_spend(school, claim):
        bag.add(Review(status="stopped", stop=stop))
        return
    assert records.entire
    with admitting.watching(school, claim) as stopped:
        try:
            ctx = school.context(claim.base, stopped)
        except NoSandbox as error:
            bag.add(Review(status="unavailable", outage=Outage(kind="judge", detail=str(error))))
            return
        bag.add(judge(ctx, case_of(school, bag, records), records.entire))
        if school.config.memory.model:
            _word_lesson(school, ctx, bag)


def _word_lesson(school: School, ctx: RunContext, bag: Bookbag) -> None:
    """Here, because the job that stores lessons has no model key."""
    from school_actions.memory.wording import word_lesson

    records = bag.records()
    attempt = audience.screened(school, records, conclude(records, 0, school.now()))
    episode = episode_of(school, bag, records, attempt)
    if attempt.counts and not episode.sensitive:
        text, spend = word_lesson(ctx, episode, attempt.claim.reserved_usd - (records.spend.usd or 0))
        bag.add(Wording(text=text, spend=spend))
