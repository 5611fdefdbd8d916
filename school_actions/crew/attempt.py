"""One student's attempt at one task."""

import contextlib
from collections.abc import Callable

from school_actions.core.records.spend import Outage
from school_actions.core.records.work import Trajectory, Work
from school_actions.crew.direct import run_direct
from school_actions.crew.firstmate.run import run_crew
from school_actions.crew.install import NotInstalled
from school_actions.crew.order import Order
from school_actions.crew.shift import Shift, open_shift
from school_actions.project.environment import Environment

__all__ = ["Order", "attempt"]


def attempt(
    environment: Environment, order: Order, record: Callable[[Work, Trajectory], object] | None = None
) -> tuple[Work, Trajectory]:
    """Both are sanitised. `Work.tree` is the whole candidate, or None if it equals `order.start`.

    `record` gets the same result before a crew's worktree is torn down. If it raises, the worktree stays.
    """
    cleanup = contextlib.ExitStack()
    with open_shift(environment.site, order) as shift:
        work, trajectory = _work(environment, shift, cleanup)
    work = shift.billed(work)
    if record:
        record(work, trajectory)
    cleanup.close()
    return work, trajectory


def _work(environment: Environment, shift: Shift, cleanup: contextlib.ExitStack) -> tuple[Work, Trajectory]:
    if shift.interrupted():
        return shift.unstarted()
    try:
        if shift.student.agent == "firstmate":
            return run_crew(environment, shift, cleanup)
        return run_direct(environment, shift)
    except NotInstalled as error:
        return shift.unstarted(Outage(kind="agent", detail=str(error)))
