"""Earlier work on a task, as diffs for the next brief."""

import contextlib
from collections.abc import Sequence

from school_actions.core.prose.brief import Diffs
from school_actions.core.records.claim import Claim
from school_actions.core.records.task import Task
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime.school import School
from school_actions.state import patches


def diffs(school: School, task: Task, claim: Claim, start: str) -> Diffs:
    """The change that the student's copy holds already, and the patch of the last attempt if that was not kept."""
    hidden = school.config.hidden_from_student(claim.student)
    return Diffs(_diff(school, claim.base, start, hidden), _last_patch(school, task, hidden))


def _last_patch(school: School, task: Task, hidden: Sequence[str]) -> str:
    last = next((attempt for attempt in reversed(task.attempts) if attempt.counts), None)
    if last is None or last.number not in task.patches or last.claim.regate:
        return ""
    if task.published and task.published.attempt == last.number:
        return ""
    if hidden and not school.config.hidden_from_student(last.claim.student):  # its writer could read those paths
        return ""
    earlier = last.claim
    if patch := patches.load(school.state, school.state.read(), task.patches[last.number]):
        with contextlib.suppress(DoesNotApply):
            tree = school.trees.apply(school.obtain(earlier.base), patch)
            return _diff(school, school.obtain(earlier.parents[-1]), tree, hidden)
    return ""


def _diff(school: School, old: str, new: str, hidden: Sequence[str]) -> str:
    before, after = (school.trees.without(school.trees.tree_of(tree), hidden) for tree in (old, new))
    return school.trees.diff(before, after, binary=False).decode(errors="replace")
