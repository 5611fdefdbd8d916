"""Running an agent in the sandbox, in a copy of the repository."""

from collections.abc import Sequence

from school_actions.agents.adapters.base import OUTPUT_BYTES, Launch
from school_actions.agents.exchange import BRIEF, INSIDE, STATUS, Exchange
from school_actions.agents.install import Installed
from school_actions.core.records.work import Trajectory, Work
from school_actions.crew import copy, ending, instructions
from school_actions.crew.checkpoints import export_checkpoints
from school_actions.crew.session import AgentSession
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.repo.survey import TooLarge
from school_actions.sandbox.base import Mount
from school_actions.workspace.environment import Environment
from school_actions.workspace.workspace import Workspace


def run_direct(environment: Environment, session: AgentSession) -> tuple[Work, Trajectory]:
    ctx, order, agent = session.ctx, session.order, session.agent
    installed = session.install(ctx.sandbox)
    tests = instructions.test_commands(environment.projects)
    brief = order.brief + instructions.about_tests(session.student, tests)
    kept_out = [*session.hidden, *agent.set_aside]
    seen = ctx.trees.without(order.start, kept_out)
    with environment.workspace(seen) as workspace, places.scratch(ctx.scratch, "desk-") as folder:
        copy.withhold(workspace.folder, session.hidden)
        copy.begin_history(ctx.trees, seen, workspace.folder)
        exchange = Exchange(folder, ctx.sandbox.place(folder, INSIDE))
        exchange.put(BRIEF, brief)
        exchange.put(STATUS, "")
        launch = session.launch(exchange, installed, seen, tests=tests)
        finished = _run(session, workspace, exchange, launch, installed)
        work, trajectory = ending.debrief(
            session.student.program, agent, exchange, finished, session.sanitiser, scout=order.scout
        )
        if not order.scout:
            work = _harvest(session, work, workspace, seen, kept_out)
        if order.checkpoints and work.tree:
            export_checkpoints(ctx, workspace, order.checkpoints)
    return session.close(work, cut_short=finished.ended == "stopped"), trajectory


def _run(
    session: AgentSession, workspace: Workspace, exchange: Exchange, launch: Launch, installed: Installed | None
) -> Finished:
    progress = session.progress(exchange)

    def stop() -> bool:
        progress.poll()
        return session.interrupted() or exchange.overflow() is not None

    programs = [Mount(folder, str(folder)) for folder in (installed.folders if installed else ())]
    finished = workspace.run(
        launch.argv,
        seconds=session.seconds,
        env=launch.env,
        mounts=[*programs, Mount(exchange.folder, exchange.inside, writable=True)],
        stdin=(exchange.folder / BRIEF).read_bytes() if launch.reads_brief else b"",
        gateway=session.gateway.socket if session.gateway else None,
        stop=stop,
        keep=OUTPUT_BYTES,
    )
    progress.poll(last=True)
    return finished


def _harvest(session: AgentSession, work: Work, workspace: Workspace, seen: str, kept_out: Sequence[str]) -> Work:
    try:
        tree = copy.candidate(session.ctx.trees, session.order.start, seen, workspace.capture(), kept_out)
    except TooLarge as error:
        return work.but(refusal=f"The patch was dropped. {error}")
    except (GitError, OSError) as error:
        return work.but(ending="failed", message=f"The student left files that git cannot take: {error}")
    return session.with_patch(work, tree)
