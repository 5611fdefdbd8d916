"""What admission must find out before it decides: the issue's exact text, and the commits to start from."""

import contextlib
from dataclasses import dataclass, replace

from school_actions.core import privacy
from school_actions.core.commands import TaskRequest
from school_actions.core.records.claim import Rebasing
from school_actions.core.records.followup import ForeignPull
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Attempt, Task
from school_actions.forge.base import ForgeError, IssueGone
from school_actions.forge.shapes import as_issue
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime import private_store, rebasing
from school_actions.runtime.rebasing import CannotRebase, Rebased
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
    rebased: Rebased | None = None  # the work so far, merged with `base`
    rebases: Rebasing | None = None
    regates: Attempt | None = None  # whose work merged cleanly, and needs no student

    @property
    def needs_models(self) -> bool:
        """False where only the gate runs: work that has been reviewed has merged cleanly."""
        reviewed = self.regates and (self.regates.review or self.regates.claim.mode == "direct-PR")
        return not (reviewed and self.rebased and self.rebased.reviewed)

    @property
    def text(self) -> Issue:
        assert self.issue
        return self.issue


def find(school: School, request: TaskRequest, task: Task | None) -> StartingPoint:
    issue = _exact_issue(school, request, task)
    if issue is None:
        return StartingPoint(problem="This sensitive task's text is not stored, and its issue has changed or is gone.")
    if task and request.issue is None and request.action != "resume":  # a person may ask for work on a closed issue
        issue = issue.but(open=_is_open(school, task))
    sensitive = is_sensitive(school, issue, "\n".join(item.text for item in request.guidance))
    start = StartingPoint(issue, sensitive, attempts=len(task.attempts) if task else 0)
    foreign = request.foreign or (task.foreign if task else None)
    continuing = task and not task.fate and (request.continues or (task.continues and task.state != "done"))
    own = foreign.branch if foreign else task.branch if task and continuing else None
    parent = school.tip_of(own) if own else None
    if foreign and parent is None:
        return replace(start, problem=f"The branch of #{foreign.number} is gone.")
    branch, tip = _base(school, foreign, task if parent or request.action == "rebase" else None)
    if task and task.rebase and school.forge.remote:  # this process may have read its policy before the base moved
        tip = school.tip_of(branch)
    if (base := request.base or tip) is None:
        return replace(start, problem=f"The base branch `{branch}` does not exist. Check publish.base_branch.")
    start = replace(start, base=base, base_branch=branch, parent=parent)
    if task and task.resume is not None and not request.continues:
        base, resumable = _resumption(school, task, base, parent)
        if resumable is not None:
            return replace(start, base=base, resumable=resumable, rebases=task.attempt(resumable).claim.rebases)
    try:
        return _on_the_work_so_far(school, request, task, start)
    except CannotRebase as error:
        return replace(start, problem=str(error))


def is_sensitive(school: School, issue: Issue, more: str = "") -> bool:
    rules = school.config.sensitive
    return privacy.is_sensitive(rules, issue, more, school.trees.entries(school.policy) if rules.paths else ())


def was_closed(school: School, request: TaskRequest, task: Task) -> bool:
    """Whether the issue has been closed since a person last asked for the task. It costs an API call."""
    return request.action == "resume" and task.issue.open and not _is_open(school, task)


def _base(school: School, foreign: ForeignPull | None, begun: Task | None) -> tuple[str, str | None]:
    """The branch that the work is for, and its tip. Work that has been begun stays with its own."""
    default = school.forge.default_branch()
    branch = foreign.base_branch if foreign else school.config.publish.base_branch or default
    if begun and begun.attempts and not foreign:
        own = begun.attempts[-1].claim.base_branch
        if own != branch and (tip := school.tip_of(own)):
            return own, tip
    return branch, school.policy if branch == default else school.tip_of(branch)


def _on_the_work_so_far(school: School, request: TaskRequest, task: Task | None, start: StartingPoint) -> StartingPoint:
    """Stay on the base that the work has, unless a rebase is asked for or the work conflicts with the tip."""
    wanted = request.rebase if request.action == "rebase" else task.rebase if task else None
    source = task.attempt(wanted.attempt) if task and wanted else None
    published = task.attempt(task.published.attempt) if task and task.published else None
    if task and source and source != published and (source.number in task.patches or not request.continues):
        rebased = rebasing.of_saved(school, task, source, start.parent, start.base)
    elif start.parent:
        # A person may have merged the base branch into ours, and the change is measured from there.
        fork = rebasing.fork_point(school, start.parent, start.base)
        if fork is None or fork == start.parent:
            return replace(start, base=school.obtain(published.claim.base)) if published else start
        rebased = rebasing.of_branch(school, task, start.parent, fork, start.base)
        if fork == start.base or not (wanted or rebased.conflicts):
            return replace(start, base=fork)
    else:
        return start
    if rebased.tree == school.trees.tree_of(start.base) and not rebased.conflicts:
        raise CannotRebase(f"`{start.base_branch}` has all of this change already.")
    free = wanted and not (wanted.needs_student or rebased.conflicts or request.action in ("fix", "mend"))
    return replace(start, rebased=rebased, rebases=rebased.how, regates=source if free else None)


def _source(school: School, task: Task) -> Issue | None:
    """The issue, or the pull request that stands for one, as GitHub has it now."""
    if not (school.forge.remote and task.issue.number):
        return None
    return as_issue(school.forge.pull(task.foreign.number)) if task.foreign else school.forge.issue(task.issue.number)


def _is_open(school: School, task: Task) -> bool:
    try:
        return (_source(school, task) or task.issue).open
    except IssueGone:
        return False
    except ForgeError:  # what was known stands
        return task.issue.open


def _exact_issue(school: School, request: TaskRequest, task: Task | None) -> Issue | None:
    """The issue's text as it was asked. The stored copy is sanitised, so its source serves while it is unchanged."""
    if request.issue and (request.action != "resume" or task is None or request.issue.digest == task.digest):
        if request.issue.number is None:  # nothing else has its text
            private_store.write(school, request.task, issue=request.issue)
        return request.issue
    if task is None or task.issue.digest == task.digest:
        return task.issue if task else None
    source = private_store.read(school, request.task).issue
    with contextlib.suppress(IssueGone):
        source = _source(school, task) or source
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
