"""A student in the sandbox: its brief goes in, and its files come out."""

from collections.abc import Sequence
from pathlib import Path

from school_actions.agents.adapters.base import Launch
from school_actions.agents.exchange import BRIEF, INSIDE, STATUS, Exchange
from school_actions.agents.install import Installed
from school_actions.agents.session import open_copy
from school_actions.core import limits
from school_actions.core.records.work import Trajectory, Work
from school_actions.crew import check, copy, ending, instructions
from school_actions.crew.session import StudentSession
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.repo.survey import TooLarge
from school_actions.sandbox.base import Mount
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.workspace import Workspace

BUNDLE_BYTES = 50 * limits.MIB
_BUNDLE = """
refs=$(git for-each-ref --format='%(refname)' refs/heads/entire/checkpoints refs/entire/checkpoints)
[ -n "$refs" ] && printf '%s\\n' "$refs" | git bundle create --quiet "$1" --stdin
"""


def run_direct(environment: Environment, session: StudentSession) -> tuple[Work, Trajectory]:
    ctx, order, agent = session.ctx, session.order, session.agent
    installed = session.install(ctx.sandbox)
    tests = instructions.test_commands(environment)
    brief = order.brief + instructions.about_tests(session.student, tests)
    brief += "" if order.scout else instructions.about_checks(environment.projects)
    kept_out = [*session.hidden, *agent.set_aside]
    seen = ctx.trees.without(order.start, kept_out)
    with open_copy(environment, seen, session.hidden) as workspace, places.scratch(ctx.scratch, "exchange-") as folder:
        exchange = Exchange(folder, ctx.sandbox.place(folder, INSIDE))
        exchange.put(BRIEF, brief)
        exchange.put(STATUS, "")
        launch = session.launch(exchange, installed, seen, tests=tests)
        with check.serving(session, exchange, seen, ctx.sandbox) as checker:
            finished = _run(session, workspace, exchange, checker.on_path(launch), installed, checker)
        work, trajectory = ending.debrief(
            session.student.program, agent, exchange, finished, session.sanitiser, scout=order.scout
        )
        if not order.scout:
            work = _with_files(session, work, workspace, seen, kept_out)
        if order.checkpoints and work.tree:
            _export_checkpoints(ctx, workspace, order.checkpoints)
    return session.close(work, cut_short=finished.ended == "stopped"), trajectory


def _run(
    session: StudentSession,
    workspace: Workspace,
    exchange: Exchange,
    launch: Launch,
    installed: Installed | None,
    checker: check.Checker,
) -> Finished:
    progress = session.progress(exchange)

    def stop() -> bool:
        progress.poll()
        checker.poll()
        return exchange.overflow() is not None

    mounts = [Mount(folder, str(folder)) for folder in (installed.folders if installed else ())]
    mounts += [Mount(exchange.folder, exchange.inside, writable=True), checker.mount]
    brief = (exchange.folder / BRIEF).read_bytes() if launch.reads_brief else b""
    finished = session.run(workspace, launch, seconds=session.seconds, mounts=mounts, stdin=brief, stop=stop)
    progress.poll(last=True)
    return finished


def _with_files(session: StudentSession, work: Work, workspace: Workspace, seen: str, kept_out: Sequence[str]) -> Work:
    try:
        tree = copy.candidate(session.ctx.trees, session.order.start, seen, workspace.capture(), kept_out)
    except TooLarge as error:
        return work.but(refusal=f"The patch was dropped. {error}")
    except (GitError, OSError) as error:
        if places.is_full(session.ctx.scratch, str(error)):
            raise
        return work.but(ending="failed", message=f"The student left files that git cannot take: {error}")
    return session.with_patch(work, tree)


def _export_checkpoints(ctx: RunContext, workspace: Workspace, target: Path) -> None:
    """Write a git bundle of Entire's checkpoints, if there are any. Only the sandbox may run git on this copy."""
    with places.scratch(ctx.scratch, "bundle-") as folder:
        inside = ctx.sandbox.place(folder, INSIDE)
        mounts = [Mount(folder, inside, writable=True)]
        done = workspace.run(["sh", "-c", _BUNDLE, "sh", f"{inside}/bundle"], seconds=60, mounts=mounts, stop=ctx.stop)
        bundle = places.read_untrusted(folder / "bundle", BUNDLE_BYTES) if done.ok else None
    if bundle and len(bundle) > BUNDLE_BYTES:
        ctx.say(f"The student's checkpoints pass the limit of {BUNDLE_BYTES // limits.MIB} MiB and are left out")
    elif bundle:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(bundle)
