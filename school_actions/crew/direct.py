"""Running an agent in the sandbox, in a copy of the repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.spend import Outage
from school_actions.core.records.work import Trajectory, Work
from school_actions.core.text import printable
from school_actions.crew import copy, ending, protocol
from school_actions.crew.agents.base import Account, Agent, Seat
from school_actions.crew.agents.table import AGENTS
from school_actions.crew.checkpoints import export_checkpoints
from school_actions.crew.desk import REPORT, STATUS, Desk, Progress
from school_actions.crew.install import Installed, NotInstalled, install
from school_actions.crew.shift import Shift
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.project.environment import Environment, Workspace
from school_actions.project.trees import EXECUTABLE, FILE
from school_actions.sandbox.base import Mount

_OUTPUT_BYTES = 4 * limits.MIB  # an agent's output is its trajectory
_HANDED_BYTES = 200 * limits.KIB


def run_direct(environment: Environment, shift: Shift) -> tuple[Work, Trajectory]:
    site, order, agent = shift.site, shift.order, AGENTS[shift.student.program]
    try:
        installed = install(agent.package, site.environ, site.say, site.stop) if agent.package else None
    except NotInstalled as error:
        return shift.unstarted(Outage(kind="agent", detail=str(error)))
    kept_out = [*shift.hidden, *agent.set_aside]
    seen = site.trees.without(order.start, kept_out)
    with environment.workspace(seen) as workspace, places.scratch(site.scratch, "desk-") as folder:
        copy.withhold(workspace.folder, shift.hidden)
        copy.begin_history(site.trees, seen, workspace.folder)
        desk = Desk(folder, site.sandbox.place(folder, "/school/desk"))
        desk.lay(order.brief)
        finished = _Run(shift, workspace, desk, seen, protocol.test_commands(environment.projects)).of(agent, installed)
        account, statuses = agent.read(desk, finished), desk.statuses()
        work = ending.conclude(finished, statuses, account, shift.sanitiser)
        if overflow := desk.overflow():
            work = work.but(ending="failed", message=overflow)
        elif order.scout:
            work = work.but(report=_report(desk, work, account))
        if not order.scout:
            work = _harvest(shift, work, workspace, seen, kept_out)
        if order.checkpoints and work.tree:
            export_checkpoints(site, workspace, order.checkpoints)
    trajectory = ending.trajectory(shift.student.program, account.steps, statuses, shift.sanitiser)
    return shift.close(work, cut_short=finished.ended == "stopped"), trajectory


@dataclass(frozen=True)
class _Run:
    shift: Shift
    workspace: Workspace
    desk: Desk
    seen: str
    tests: Sequence[str]

    def of(self, agent: Agent, installed: Installed | None) -> Finished:
        shift, desk, gateway = self.shift, self.desk, self.shift.gateway
        launch = agent.launch(self._seat(installed.program if installed else Path()))
        progress = Progress(desk.folder / STATUS, shift.say)

        def stop() -> bool:
            progress.poll()
            return shift.interrupted() or desk.overflow() is not None

        programs = [Mount(folder, str(folder)) for folder in (installed.folders if installed else ())]
        finished = self.workspace.run(
            launch.argv,
            seconds=shift.seconds,
            env={**(gateway.env if gateway else {}), **desk.env, **launch.env},
            mounts=[*programs, Mount(desk.folder, desk.inside, writable=True)],
            stdin=shift.order.brief.encode(errors="replace") if launch.reads_brief else b"",
            gateway=gateway.socket if gateway else None,
            stop=stop,
            keep=_OUTPUT_BYTES,
        )
        progress.poll(last=True)
        return finished

    def _seat(self, program: Path) -> Seat:
        site, order, student = self.shift.site, self.shift.order, self.shift.student
        model = site.config.models[student.model] if student.model else None
        entries = site.trees.entries(self.seen) if order.files else {}
        files = [
            path
            for path in order.files
            if (entry := entries.get(path)) and entry.mode in (FILE, EXECUTABLE) and entry.size <= _HANDED_BYTES
        ]
        name, api = (model.name, model.api) if model else ("", "")
        return Seat(order, student, self.desk, str(program), name, api, files, self.tests)


def _report(desk: Desk, work: Work, account: Account) -> str | None:
    """A scout that finished without writing the file may have given its report as its last message."""
    written = printable(desk.read(REPORT, limits.REPORT_BYTES)).strip()
    return written or (printable(account.reply).strip() if work.ending == "done" else "") or None


def _harvest(shift: Shift, work: Work, workspace: Workspace, seen: str, kept_out: Sequence[str]) -> Work:
    trees = shift.site.trees
    try:
        copy.end_history(trees, seen, workspace.folder)
        tree = copy.candidate(trees, shift.order.start, seen, workspace.capture(), kept_out)
    except (GitError, OSError) as error:
        return work.but(ending="failed", message=f"The student left files that git cannot take: {error}")
    return shift.with_patch(work, tree)
