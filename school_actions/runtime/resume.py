"""Filling a bookbag with the work that an earlier attempt paid for."""

from school_actions.core.records.claim import Claim
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Task
from school_actions.core.text import storable
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.state import patches


def refill(school: School, bag: Bookbag, task: Task, claim: Claim) -> None:
    """The verdict is kept too, if it is whole and about this very base and policy."""
    if claim.resumes is None:
        return
    earlier = task.attempt(claim.resumes)
    patch = patches.load(school.state, school.state.read(), task.patches[claim.resumes])
    assert earlier.work and patch is not None
    tree = school.trees.apply(claim.base, patch)
    bag.write(PATCH, patch)
    paths = [storable(change.path) for change in school.trees.changes(claim.base, tree)]
    bag.add(earlier.work.but(tree=tree, paths=paths, spend=Spend(), seconds=0))
    gate = earlier.gate
    unchanged = gate and (gate.base, gate.tree, earlier.claim.policy) == (claim.base, tree, claim.policy)
    if gate and unchanged and gate.verdict != "unrunnable" and not task.sensitive:
        bag.add(gate)
