"""What must stay off the state branch but is needed again, kept in the git directory.

A workflow's runner starts without it, so there a sensitive task's retry knows only what the branch holds.
"""

from pydantic import Field

from school_actions.core import progress
from school_actions.core.records.base import Stored
from school_actions.core.records.claim import Guidance
from school_actions.core.records.exam import Exam
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Attempt, Task
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School

_FOLDER, _FILE = "shelf", "shelved.json"  # as every release has named them, so that open tasks survive an upgrade


class PrivateWork(Stored):
    issue: Issue | None = None  # exact, where the stored one is sanitised or withheld
    guidance: list[Guidance] = Field(default_factory=list)
    exam: Exam | None = None
    attempts: dict[str, Attempt] = Field(default_factory=dict)  # by cycle


def read(school: School, task: str) -> PrivateWork:
    return _folder(school, task).get(PrivateWork, _FILE) or PrivateWork()


def write(school: School, task: str, **changes: object) -> PrivateWork:
    kept = read(school, task).but(**changes)
    _folder(school, task).write(_FILE, kept.model_dump_json().encode())
    return kept


def restored(school: School, task: Task) -> Task:
    """The task with its withheld attempts whole again. Never store the result."""
    whole = read(school, task.id).attempts
    for attempt in whole.values():
        task = progress.learn(task, attempt.review)
    return task.but(attempts=[whole.get(attempt.claim.cycle, attempt) for attempt in task.attempts])


def _folder(school: School, task: str) -> Bookbag:
    return Bookbag(school.state.folder / _FOLDER / task)
