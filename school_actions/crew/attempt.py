"""One student's attempt at one task."""

from school_actions.core.records.work import Trajectory, Work
from school_actions.crew.direct import run_direct
from school_actions.crew.order import Order
from school_actions.crew.shift import open_shift
from school_actions.project.environment import Environment

__all__ = ["Order", "attempt"]


def attempt(environment: Environment, order: Order) -> tuple[Work, Trajectory]:
    """Both are sanitised. `Work.tree` is the whole candidate, or None if it equals `order.start`."""
    with open_shift(environment.site, order) as shift:
        if shift.interrupted():
            return shift.unstarted()
        return run_direct(environment, shift)
