"""What admission must find out before it decides: the issue's exact text, and the commits to start from."""

import contextlib
from dataclasses import dataclass

from school_actions.core import privacy
from school_actions.core.commands import TaskRequest
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Task
from school_actions.forge.base import ForgeError, IssueGone
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime import private_store
from school_actions.runtime.school import School
from school_actions.state import patches


@dataclass(frozen=True)
class StartingPoint:
    issue: Issue | None = None
    sensitive: bool = False
    base: str = ""
    base_branch: str = ""
    parent: str | None = None
    resumable: int | None = None  # the attempt whose saved patch applies to `base`
    problem: str = ""  # why no attempt can start
    attempts: int = 0  # how many the task had made when this was found out

    @property
    def text(self) -> Issue:
        assert self.issue
        return self.issue


def find(school: School, request: TaskRequest, task: Task | None) -> StartingPoint:
    issue = _exact_issue(school, request, task)
    if issue is None:
        return StartingPoint(problem="This sensitive task's text is not stored, and its issue has changed or is gone.")
    if request.issue is None and request.action != "resume":  # a person may ask for work on a closed issue
        issue = issue.but(open=_is_open(school, issue))
    rules, chosen = school.config.sensitive, school.config.publish.base_branch
    said = "\n".join(item.text for item in request.guidance)
    files = school.trees.entries(school.policy) if rules.paths else ()
    sensitive = privacy.is_sensitive(rules, issue, said, files)
    branch = chosen or school.forge.default_branch()
    base = request.base or (school.tip_of(chosen) if chosen else school.policy)
    if base is None:
        return StartingPoint(issue, sensitive, problem=f"publish.base_branch names `{branch}`, which does not exist.")
    parent = resumable = None
    if task and task.published and (request.action == "fix" or (task.continues and task.state != "done")):
        parent = None if task.fate else school.tip_of(task.published.branch)
        if parent:
            earlier = school.obtain(task.attempt(task.published.attempt).claim.base)
            # If a person has merged the base branch into ours, the change is measured from there.
            fork = school.user.maybe("merge-base", parent, base)
            base = fork if fork and fork != parent else earlier
    if task and task.resume is not None and request.action != "fix":
        base, resumable = _resumption(school, task, base, parent)
    return StartingPoint(issue, sensitive, base, branch, parent, resumable, attempts=len(task.attempts) if task else 0)


def was_closed(school: School, request: TaskRequest, task: Task) -> bool:
    """Whether the issue has been closed since a person last asked for the task. It costs an API call."""
    return request.action == "resume" and task.issue.open and not _is_open(school, task.issue)


def _is_open(school: School, issue: Issue) -> bool:
    try:
        return school.forge.issue(issue.number).open if school.forge.remote and issue.number else issue.open
    except IssueGone:
        return False
    except ForgeError:  # what was known stands
        return issue.open


def _exact_issue(school: School, request: TaskRequest, task: Task | None) -> Issue | None:
    """The issue's text as it was asked. The stored copy is sanitised, so its source serves while it is unchanged."""
    if request.issue and (request.action != "resume" or task is None or request.issue.digest == task.digest):
        if request.issue.number is None:  # nothing else has its text
            private_store.write(school, request.task, issue=request.issue)
        return request.issue
    if task is None or task.issue.digest == task.digest:
        return task.issue if task else None
    source = private_store.read(school, request.task).issue
    if task.issue.number and school.forge.remote:
        with contextlib.suppress(IssueGone):
            source = school.forge.issue(task.issue.number)
    if source and source.digest == task.digest:
        return source.but(labels=task.issue.labels)
    return None if task.sensitive else task.issue


def _resumption(school: School, task: Task, base: str, parent: str | None) -> tuple[str, int | None]:
    """The base for a saved patch, and its attempt. It takes the newer base where it applies, which may repair it."""
    assert task.resume is not None
    earlier = task.attempt(task.resume).claim
    place = task.patches.get(task.resume)
    patch = patches.load(school.state, school.state.read(), place) if place else None
    if patch is None or parent != earlier.parent:
        return base, None
    if parent is None:
        with contextlib.suppress(DoesNotApply):
            school.trees.apply(base, patch)
            return base, task.resume
    return school.obtain(earlier.base), task.resume
