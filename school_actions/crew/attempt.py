"""One student's attempt at one task."""

import contextlib
from collections.abc import Callable

from school_actions.agents.install import NotInstalled
from school_actions.agents.session import open_session
from school_actions.core.records.spend import Outage
from school_actions.core.records.work import Trajectory, Work
from school_actions.crew.direct import run_direct
from school_actions.crew.firstmate.run import run_crew
from school_actions.crew.session import Order, StudentSession
from school_actions.gateway.budget import Budget
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed

__all__ = ["Order", "attempt"]


def attempt(
    environment: Environment, order: Order, record: Callable[[Work, Trajectory], object] | None = None
) -> tuple[Work, Trajectory]:
    """Run the student, and return its work, sanitised. `Work.tree` is the candidate, or None if nothing changed.

    `record` gets the same result before a crew's worktree is torn down. If it raises, the worktree stays.
    """
    cleanup = contextlib.ExitStack()
    ctx = environment.ctx
    student, budget = ctx.config.students[order.student], Budget(order.usd, ctx.config.limits.tokens_per_attempt)
    with open_session(ctx, student.model, budget, sensitive=order.sensitive, hosts=student.network) as opened:
        session = StudentSession(ctx, opened.gateway, order, student)
        work, trajectory = _work(environment, session, cleanup)
    work = session.billed(work)
    if record:
        record(work, trajectory)
    cleanup.close()
    return work, trajectory


def _work(environment: Environment, session: StudentSession, cleanup: contextlib.ExitStack) -> tuple[Work, Trajectory]:
    if session.interrupted():
        return session.unstarted()
    try:
        if session.student.agent == "firstmate":
            return run_crew(environment, session, cleanup)
        return run_direct(environment, session)
    except NotInstalled as error:
        return session.unstarted(Outage(kind="agent", detail=str(error)))
    except SetupFailed as error:  # such as a full disk; what the student has spent by then is still billed
        return session.unstarted(Outage(kind="gate", detail=str(error)))
