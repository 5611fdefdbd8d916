"""Running an agent in the sandbox, in a copy of the repository."""

from collections.abc import Sequence

from school_actions.core.records.work import Trajectory, Work
from school_actions.crew import copy, ending, protocol
from school_actions.crew.agents.base import OUTPUT_BYTES, Launch
from school_actions.crew.checkpoints import export_checkpoints
from school_actions.crew.desk import BRIEF, INSIDE, STATUS, Desk
from school_actions.crew.install import Installed
from school_actions.crew.shift import Shift
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.project.environment import Environment, Workspace
from school_actions.project.survey import TooLarge
from school_actions.sandbox.base import Mount


def run_direct(environment: Environment, shift: Shift) -> tuple[Work, Trajectory]:
    site, order, agent = shift.site, shift.order, shift.agent
    installed = shift.install(site.sandbox)
    tests = protocol.test_commands(environment.projects)
    brief = order.brief + protocol.about_tests(shift.student, tests)
    kept_out = [*shift.hidden, *agent.set_aside]
    seen = site.trees.without(order.start, kept_out)
    with environment.workspace(seen) as workspace, places.scratch(site.scratch, "desk-") as folder:
        copy.withhold(workspace.folder, shift.hidden)
        copy.begin_history(site.trees, seen, workspace.folder)
        desk = Desk(folder, site.sandbox.place(folder, INSIDE))
        desk.put(BRIEF, brief)
        desk.put(STATUS, "")
        launch = shift.launch(desk, installed, seen, tests=tests)
        finished = _run(shift, workspace, desk, launch, installed)
        work, trajectory = ending.debrief(
            shift.student.program, agent, desk, finished, shift.sanitiser, scout=order.scout
        )
        if not order.scout:
            work = _harvest(shift, work, workspace, seen, kept_out)
        if order.checkpoints and work.tree:
            export_checkpoints(site, workspace, order.checkpoints)
    return shift.close(work, cut_short=finished.ended == "stopped"), trajectory


def _run(shift: Shift, workspace: Workspace, desk: Desk, launch: Launch, installed: Installed | None) -> Finished:
    progress = shift.progress(desk)

    def stop() -> bool:
        progress.poll()
        return shift.interrupted() or desk.overflow() is not None

    programs = [Mount(folder, str(folder)) for folder in (installed.folders if installed else ())]
    finished = workspace.run(
        launch.argv,
        seconds=shift.seconds,
        env=launch.env,
        mounts=[*programs, Mount(desk.folder, desk.inside, writable=True)],
        stdin=(desk.folder / BRIEF).read_bytes() if launch.reads_brief else b"",
        gateway=shift.gateway.socket if shift.gateway else None,
        stop=stop,
        keep=OUTPUT_BYTES,
    )
    progress.poll(last=True)
    return finished


def _harvest(shift: Shift, work: Work, workspace: Workspace, seen: str, kept_out: Sequence[str]) -> Work:
    try:
        tree = copy.candidate(shift.site.trees, shift.order.start, seen, workspace.capture(), kept_out)
    except TooLarge as error:
        return work.but(refusal=f"The patch was dropped. {error}")
    except (GitError, OSError) as error:
        return work.but(ending="failed", message=f"The student left files that git cannot take: {error}")
    return shift.with_patch(work, tree)
