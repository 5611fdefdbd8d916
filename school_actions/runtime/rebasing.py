"""Bringing a task's work onto the tip of its base branch."""

from dataclasses import dataclass

from school_actions.core.errors import SchoolError
from school_actions.core.prose.pull import TRAILER
from school_actions.core.records.claim import Claim, Rebasing
from school_actions.core.records.task import Attempt, Task
from school_actions.host.git import IDENTITY
from school_actions.repo.merging import merge
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School
from school_actions.state import patches

START = "start.diff"  # in a bookbag: from the new base to the work merged with it
_DEPTHS = (200, 2**31 - 1)  # commits of history to fetch, in search of where a branch began; the last is git's "all"


class CannotRebase(SchoolError):
    pass


@dataclass(frozen=True)
class Rebased:
    tree: str  # the tip with the work on it
    conflicts: tuple[str, ...]  # the paths in it that a student must resolve
    how: Rebasing | None  # None: the work is on no branch yet
    reviewed: bool = False  # it holds nothing but work that has been through review


def fork_point(school: School, one: str, other: str) -> str | None:
    """The newest commit that both have. A job's checkout holds one commit, so history is fetched until it shows."""
    commits = [school.obtain(one), school.obtain(other)]
    for depth in _DEPTHS:
        if school.forge.remote and school.user.maybe("merge-base", *commits) is None:
            school.user.fetch(school.forge.remote, *commits, depth=depth)
    return school.user.maybe("merge-base", *commits)


def of_branch(school: School, task: Task | None, head: str, fork: str, tip: str) -> Rebased:
    """Merge the task's branch, which is at `head` and left the base at `fork`, with the base's `tip`."""
    merged = merge(school.trees, fork, tip, head)
    reviewed = False
    if task and (shipped := task.published):
        own_base = task.attempt(shipped.attempt).claim.base
        # A person who only pressed "Update branch" has added nothing to review.
        reviewed = head == shipped.head or merged == merge(
            school.trees, school.obtain(own_base), tip, school.obtain(shipped.head)
        )
    how: Rebasing = "replace" if task and _all_ours(school, task, fork, head) else "merge"
    return Rebased(merged.tree, merged.conflicts, how, reviewed)


def if_behind(school: School, task: Task, head: str, tip: str) -> Rebased | None:
    """What `of_branch` gives, or None if the branch stands on the tip already, or the tip has all of its work."""
    fork = fork_point(school, head, tip)
    if fork is None or fork in (head, tip):
        return None
    rebased = of_branch(school, task, head, fork, tip)
    return None if rebased.tree == school.trees.tree_of(tip) and not rebased.conflicts else rebased


def of_saved(school: School, task: Task, attempt: Attempt, head: str | None, tip: str) -> Rebased:
    """Merge a patch that was never pushed with the base's `tip`. `head` is the branch that it was to go on."""
    claim = attempt.claim
    place = task.patches.get(attempt.number)
    patch = patches.load(school.state, school.state.read(), place) if place else None
    if patch is None or head != claim.parent:
        raise CannotRebase("The saved patch is gone, or its branch has moved. `/fix <text>` starts from the branch.")
    merged = merge(school.trees, school.obtain(claim.base), tip, school.trees.apply(claim.base, patch))
    how: Rebasing | None = None
    if head:
        how = "replace" if _all_ours(school, task, fork_point(school, head, tip) or tip, head) else "merge"
    return Rebased(merged.tree, merged.conflicts, how, reviewed=True)


def start_tree(school: School, bag: Bookbag, claim: Claim) -> str:
    """What the student's copy holds: the base, the pull request's head, or the two merged."""
    if (patch := bag.read(START)) is not None:
        return school.trees.apply(claim.base, patch)
    return school.trees.tree_of(claim.parent or claim.base)


def is_ours(school: School, commit: str, task: str) -> bool:
    """Whether the school made the commit for the task. One that a person amended has another committer."""
    header, _, message = school.user.text("cat-file", "commit", commit).partition("\n\n")
    ours = f"\ncommitter {IDENTITY}" in header or (school.config.publish.signed and "[bot] <" in header)
    return ours and f"\n{TRAILER}: {task}\n" in message


def _all_ours(school: School, task: Task, fork: str, head: str) -> bool:
    commits = school.user.text("rev-list", f"{fork}..{head}").split()
    return task.foreign is None and all(is_ours(school, commit, task.id) for commit in commits)
