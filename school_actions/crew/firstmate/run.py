"""A `firstmate` student: FirstMate, else a direct Orca worktree, else the agent alone in the sandbox."""

import contextlib
import re
import secrets
import time
from collections.abc import Callable
from pathlib import Path

from school_actions.core.records.work import Trajectory, Work
from school_actions.crew import copy, ending
from school_actions.crew.agents.base import OUTPUT_BYTES
from school_actions.crew.desk import BRIEF, Desk
from school_actions.crew.direct import run_direct
from school_actions.crew.firstmate import harness, project, watch
from school_actions.crew.firstmate.mate import FirstMateBerth
from school_actions.crew.firstmate.orca import Orca, OrcaBerth
from school_actions.crew.firstmate.tools import Berth, Tools, Unavailable
from school_actions.crew.shift import Shift
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.project.environment import Environment
from school_actions.project.survey import TooLarge

_SPARE_SECONDS = 30  # the harness's own limit only backs the supervisor's


def run_crew(environment: Environment, shift: Shift, cleanup: contextlib.ExitStack) -> tuple[Work, Trajectory]:
    """The worktree's teardown is left on `cleanup`, so that the caller can record the outcome first."""
    site, order = shift.site, shift.order
    tools = Tools.without_secrets(site.environ, shift.secrets, site.scratch)
    ways: dict[str, Callable[[str, Path], Berth]] = {
        "FirstMate": lambda task, desk: FirstMateBerth(tools, task, scout=order.scout, stop=shift.interrupted),
        "Orca": lambda task, desk: OrcaBerth(Orca(tools), task, desk),
    }
    if shift.hidden:
        shift.note("FirstMate and Orca were not used: on the host, sensitive paths cannot be hidden from this model.")
        ways = {}
    for name, berth_for in ways.items():
        # FirstMate never overwrites a brief, so each try needs a name of its own.
        task = f"school-{re.sub(r'[^a-z0-9]+', '-', order.task.lower())[:30].strip('-')}-{secrets.token_hex(3)}"
        try:
            with contextlib.ExitStack() as undo:
                folder = undo.enter_context(places.scratch(site.scratch, "desk-"))
                result = _run_in(berth_for(task, folder), shift, task, folder, undo)
                cleanup.enter_context(undo.pop_all())
                return result
        except Unavailable as error:
            if shift.interrupted():
                return shift.unstarted()
            shift.note(f"{name} was not used: {error}.")
    shift.note(f"Fell back to {shift.student.program} alone, in the sandbox.")
    return run_direct(environment, shift)


def _run_in(berth: Berth, shift: Shift, task: str, folder: Path, undo: contextlib.ExitStack) -> tuple[Work, Trajectory]:
    site, order, agent = shift.site, shift.order, shift.agent
    seen = site.trees.without(order.start, agent.set_aside)
    slot = undo.enter_context(project.slot(site))
    undo.callback(places.remove, slot)
    repository = project.make_project(site.trees, seen, slot)
    desk = Desk(folder, str(folder), str(berth.status), str(berth.report))
    desk.put(BRIEF, order.brief)
    script = harness.write_script(desk, _plan(shift, desk, seen))
    undo.callback(_teardown, berth, shift)
    worktree, finished = _supervise(berth, shift, desk, repository, script)
    shift.note(f"Ran on the host, outside the sandbox, through {berth.name}, as `run_on_host` allows.")
    work, trajectory = ending.debrief(shift.student.program, agent, desk, finished, shift.sanitiser, scout=order.scout)
    if not order.scout:
        try:
            left = project.export(site.trees, seen, repository, worktree, task)
            work = shift.with_patch(work, copy.candidate(site.trees, order.start, seen, left, agent.set_aside))
        except (GitError, OSError, TooLarge) as error:
            undo.pop_all()
            message = f"The work could not be exported ({error}). Its worktree is left at {worktree}."
            work = work.but(ending="failed", message=message)
    return shift.close(work.but(sandbox="host"), cut_short=finished.ended == "stopped"), trajectory


def _plan(shift: Shift, desk: Desk, seen: str) -> harness.Plan:
    # No test commands: the project's environment exists only in the sandbox.
    launch = shift.launch(desk, shift.install(None), seen, tests=())
    return harness.Plan(
        agent=shift.student.program,
        argv=list(launch.argv),
        env=dict(launch.env),
        reads_brief=launch.reads_brief,
        seconds=shift.seconds + _SPARE_SECONDS,
        keep=OUTPUT_BYTES,
        gateway=shift.gateway.socket if shift.gateway else None,
    )


def _supervise(berth: Berth, shift: Shift, desk: Desk, repository: Path, script: Path) -> tuple[Path, Finished]:
    begun, ended = time.monotonic(), None
    try:
        with places.locked(desk.folder / harness.LEASE):
            worktree = berth.spawn(repository, script, desk.folder / BRIEF)
            ended = watch.watch(shift, desk)
    finally:  # also after a spawn that failed half-way: no second student starts while this one runs
        finished = watch.collect(desk, ended, time.monotonic() - begun)
    return worktree, finished


def _teardown(berth: Berth, shift: Shift) -> None:
    try:
        berth.teardown()
    except Unavailable as error:
        shift.say(f"{berth.name}'s worktree was not removed ({error}). Remove it in Orca.")
