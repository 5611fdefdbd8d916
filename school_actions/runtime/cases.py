"""Gathering what is put before the examiner and the judges."""

import contextlib
from collections.abc import Sequence

from school_actions.core import exams
from school_actions.core.flow import Records
from school_actions.core.records.issue import Issue
from school_actions.core.roster import refusing_models
from school_actions.core.routing import best_judges
from school_actions.core.text import clip
from school_actions.memory import agent_guides, guides
from school_actions.memory.query import Query
from school_actions.memory.sleep import slipped
from school_actions.review.case import Case
from school_actions.runtime import admitting, private_store
from school_actions.runtime.bookbag import CHECKPOINTS, PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.state import ledger
from school_actions.state.snapshot import Unreadable
from school_actions.state.tasks import read_task

_CONVENTIONS_CHARACTERS = 16_000


def conventions(school: School, issue: Issue, paths: Sequence[str] = ()) -> str:
    """Return the parts of the default branch's guides that bear on the issue and on these paths."""
    query = Query(issue, school.policy, school.policy, hidden=school.config.sensitive.paths)
    items = agent_guides.gather(school.trees, school.config.memory, query, paths)
    items += guides.gather(school.trees, school.config.memory, query, paths, [item.source for item in items])
    text = "\n\n".join(f"{item.source}:\n{item.text}" for item in items)
    return school.sanitiser.text(clip(text, _CONVENTIONS_CHARACTERS), personal=False)


def case_of(school: School, bag: Bookbag, records: Records) -> Case:
    claim, state, config = records.admission.claim, school.state.read(), school.config
    task = read_task(state, claim.task)
    assert task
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
    issue = exams.statement(records.admission)
    return Case(
        issue=issue,
        gate=records.gate,
        usd=max(0.0, claim.reserved_usd - (records.spend.usd or 0)),
        student_model=claim.model,
        sensitive=claim.sensitive,
        exam=records.exam,
        marks=records.marks,
        conventions=conventions(school, issue, records.work.paths if records.work else ()),
        required=task.required,
        slipped=slipped(state, config.sensitive.paths),
        preferred=list(dict.fromkeys([*(model for model in config.models if model not in taken), *taken])),
        exhausted=[model for model in config.models if outlook.closed_until(model)],
        refused=[*refusing_models(task, config), *(records.exam.refused_by if records.exam else ())],
        checkpoints=bag.folder / CHECKPOINTS if (bag.folder / CHECKPOINTS).exists() else None,
        opinions=earlier.opinions if earlier else (),
    )
