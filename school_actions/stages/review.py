"""review: Entire's findings on a candidate that passed the gate."""

import contextlib

from school_actions.core.flow import Records
from school_actions.core.records.review import Entire
from school_actions.core.records.spend import Outage
from school_actions.core.routing import best_judges
from school_actions.memory.sleep import slipped
from school_actions.review.case import Case
from school_actions.review.entire import run_entire
from school_actions.runtime import admitting, private_store
from school_actions.runtime.bookbag import CHECKPOINTS, PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.state import ledger
from school_actions.state.snapshot import Unreadable
from school_actions.state.tasks import read_task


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


def case_of(school: School, bag: Bookbag, records: Records) -> Case:
    claim, state, config = records.admission.claim, school.state.read(), school.config
    task = read_task(state, claim.task)
    assert task and records.gate
    task = private_store.restored(school, task)
    school.trees.apply(claim.base, bag.read(PATCH) or b"")  # in a job of its own, this makes the candidate's tree
    summary = ledger.Summary()
    with contextlib.suppress(Unreadable):  # it only orders the judges
        summary = ledger.summary(state)
    outlook = admitting.outlook(school, state, summary)
    ranked = best_judges([outlook.candidate(name) for name in config.students], outlook.standings)
    # A model that no student uses is there to judge.
    taken = [model for name in ranked if (model := config.students[name].model)]
    earlier = task.attempt(claim.resumes).review if claim.resumes else None
    issue = records.admission.issue
    asked = "".join(f"\n\nA maintainer added:\n{item.text}" for item in records.admission.guidance)
    return Case(
        issue=issue.but(body=issue.body + asked),
        gate=records.gate,
        usd=max(0.0, claim.reserved_usd - (records.spend.usd or 0)),
        student_model=claim.model,
        sensitive=claim.sensitive,
        exam=task.exam,
        required=task.required,
        slipped=slipped(state, config.sensitive.paths),
        preferred=list(dict.fromkeys([*(model for model in config.models if model not in taken), *taken])),
        exhausted=[model for model in config.models if outlook.closed_until(model)],
        checkpoints=bag.folder / CHECKPOINTS if (bag.folder / CHECKPOINTS).exists() else None,
        opinions=earlier.opinions if earlier else (),
    )
