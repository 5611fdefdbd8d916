"""A `firstmate` student: FirstMate, else a direct Orca worktree, else the agent alone in the sandbox."""

import contextlib
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from school_actions.agents.adapters.base import OUTPUT_BYTES
from school_actions.agents.exchange import BRIEF, Exchange
from school_actions.core.records.work import Trajectory, Work
from school_actions.crew import check, copy, ending
from school_actions.crew.direct import run_direct
from school_actions.crew.firstmate import harness, project, watch
from school_actions.crew.firstmate.mate import FirstMateTerminal
from school_actions.crew.firstmate.orca import Orca, OrcaTerminal
from school_actions.crew.firstmate.tools import HostTools, LaunchUnavailable, Terminal
from school_actions.crew.session import StudentSession
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.repo.survey import TooLarge
from school_actions.workspace.environment import Environment

_SPARE_SECONDS = 30  # the harness's own limit only backs the supervisor's


def run_crew(
    environment: Environment, session: StudentSession, cleanup: contextlib.ExitStack
) -> tuple[Work, Trajectory]:
    """Run the student the first way that works. Teardown is left on `cleanup`, to follow the caller's record."""
    ctx, order = session.ctx, session.order
    tools = HostTools.without_secrets(ctx.environ, session.secrets, ctx.scratch)
    ways: dict[str, Callable[[str, Path], Terminal]] = {
        "FirstMate": lambda task, exchange: FirstMateTerminal(tools, task, scout=order.scout, stop=session.interrupted),
        "Orca": lambda task, exchange: OrcaTerminal(Orca(tools), task, exchange),
    }
    if session.hidden:
        session.note("FirstMate and Orca were not used: on the host, sensitive paths cannot be hidden from this model.")
        ways = {}
    for name, open_terminal in ways.items():
        # FirstMate never overwrites a brief, so each try needs a name of its own.
        task = f"school-{re.sub(r'[^a-z0-9]+', '-', order.task.lower())[:30].strip('-')}-{secrets.token_hex(3)}"
        try:
            with contextlib.ExitStack() as undo:
                folder = undo.enter_context(places.scratch(ctx.scratch, "exchange-"))
                result = _run_in(open_terminal(task, folder), session, task, folder, undo)
                cleanup.enter_context(undo.pop_all())
                return result
        except LaunchUnavailable as error:
            if session.interrupted():
                return session.unstarted()
            session.note(f"{name} was not used: {error}.")
    session.note(f"Fell back to {session.student.program} alone, in the sandbox.")
    return run_direct(environment, session)


def _run_in(
    terminal: Terminal, session: StudentSession, task: str, folder: Path, undo: contextlib.ExitStack
) -> tuple[Work, Trajectory]:
    ctx, order, agent = session.ctx, session.order, session.agent
    seen = ctx.trees.without(order.start, agent.set_aside)
    slot = undo.enter_context(project.slot(ctx))
    undo.callback(places.remove, slot)
    repository = project.make_project(ctx.trees, seen, slot)
    exchange = Exchange(folder, str(folder), str(terminal.status), str(terminal.report))
    exchange.put(BRIEF, order.brief)
    with check.serving(session, exchange, seen, None) as checker:
        script = harness.write_script(exchange, _plan(session, exchange, seen, checker))
        undo.callback(_teardown, terminal, session)
        worktree, finished = _supervise(terminal, session, exchange, repository, script, checker)
    session.note(f"Ran on the host, outside the sandbox, through {terminal.name}, as `run_on_host` allows.")
    work, trajectory = ending.debrief(
        session.student.program, agent, exchange, finished, session.sanitiser, scout=order.scout
    )
    if not order.scout:
        try:
            left = project.export(ctx.trees, seen, repository, worktree, task)
            work = session.with_patch(work, copy.candidate(ctx.trees, order.start, seen, left, agent.set_aside))
        except (GitError, OSError, TooLarge) as error:
            undo.pop_all()
            message = f"The work could not be exported ({error}). Its worktree is left at {worktree}."
            work = work.but(ending="failed", message=message)
    return session.close(work.but(sandbox="host"), cut_short=finished.ended == "stopped"), trajectory


def _plan(session: StudentSession, exchange: Exchange, seen: str, checker: check.Checker) -> harness.HarnessPlan:
    # No test commands: the project's environment exists only in the sandbox.
    launch = checker.on_path(session.launch(exchange, session.install(None), seen, tests=()))
    return harness.HarnessPlan(
        agent=session.student.program,
        argv=list(launch.argv),
        env=dict(launch.env),
        reads_brief=launch.reads_brief,
        seconds=session.seconds + _SPARE_SECONDS,
        keep=OUTPUT_BYTES,
        gateway=session.gateway.socket if session.gateway else None,
    )


def _supervise(
    terminal: Terminal,
    session: StudentSession,
    exchange: Exchange,
    repository: Path,
    script: Path,
    checker: check.Checker,
) -> tuple[Path, Finished]:
    begun, ended = time.monotonic(), None
    try:
        with places.locked(exchange.folder / harness.LEASE):
            worktree = terminal.spawn(repository, script, exchange.folder / BRIEF)
            ended = watch.watch(session, exchange, checker.poll)
    finally:  # also after a spawn that failed half-way: no second student starts while this one runs
        finished = watch.collect(exchange, ended, time.monotonic() - begun)
    return worktree, finished


def _teardown(terminal: Terminal, session: StudentSession) -> None:
    try:
        terminal.teardown()
    except LaunchUnavailable as error:
        session.say(f"{terminal.name}'s worktree was not removed ({error}). Remove it by hand.")
