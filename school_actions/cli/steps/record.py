"""The actions that write: `checkpoint`, `publish`, `board` and `cycle`. None runs anything from the repository."""

from collections.abc import Sequence
from datetime import timedelta

from school_actions.cli.steps import asking
from school_actions.cli.steps.step import JobStep
from school_actions.core import flow
from school_actions.core.commands import Command
from school_actions.core.prose import comments, evidence
from school_actions.core.records.task import Attempt, Task
from school_actions.forge.choose import address_from
from school_actions.forge.events import Event, Inputs
from school_actions.forge.github import GitHubForge
from school_actions.host.git import Git
from school_actions.loop import interruptions, notices, schedule, sweep
from school_actions.loop.cycle import CycleReport, reconcile
from school_actions.loop.gating.missed import Missed, gate_missed
from school_actions.loop.settle import settle
from school_actions.loop.starting import by_dispatch
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School, open_school
from school_actions.stages import checkpoint as checkpoints
from school_actions.state import controls, tasks
from school_actions.state.branch import BRANCH

_IN_USE = timedelta(days=1)  # since an open pull request last changed


def checkpoint(step: JobStep) -> int:
    bag, forge = Bookbag(step.bookbag), step.github()
    jobs = interruptions.parse_jobs(step.input("jobs"))
    if not bag.folder.is_dir():
        with open_school(step.repo, step.environ, step.out.say, forge=forge, staged=True) as school:
            for claim in controls.read_claims(school.state.read()):
                if claim.runner.run == school.runner.run and step.input("task") in ("", claim.task):
                    sweep.abandon(school, claim, jobs)
        return 0
    claim = bag.records().admission.claim
    with open_school(step.repo, step.environ, step.out.say, forge=forge, policy=claim.policy, staged=True) as school:
        attempt = checkpoints.checkpoint(school, bag, interruptions.of_jobs(school, bag, jobs)).task.attempt(
            claim.attempt
        )
        step.output(outcome=attempt.outcome)
        school.say(evidence.ending(attempt))
        sweep.clear_artifacts(school, claim)
    return 0


def publish(step: JobStep) -> int:
    """Settle this run's task, then whatever else is owed. A retry starts here, by dispatch."""
    bag, forge = Bookbag(step.bookbag), step.github()
    records = bag.records() if bag.folder.is_dir() else None
    name = records.admission.claim.task if records else step.input("task")
    with open_school(step.repo, step.environ, step.out.say, forge=forge, staged=True) as school:
        report, whole = CycleReport(), None
        ask = Event.read(step.environ).ask(Inputs(), forge)
        if isinstance(ask, Command) and asking.is_approval(ask):
            name = asking.carry_out(step, school, ask).task or ""
        if name:
            whole = flow.conclude(records, 0, school.now()) if records else None
            with report.part():
                report.problems += settle(school, name, whole).problems
        problems = [*report.problems, *reconcile(school, by_dispatch).problems]
        return conclude(step, school, tasks.read_task(school.state.read(), name) if name else None, whole, problems)


def conclude(step: JobStep, school: School, task: Task | None, attempt: Attempt | None, problems: Sequence[str]) -> int:
    """Outputs, summary and exit code. The run is red if something stays owed, or if its attempt ended in a stop."""
    for problem in dict.fromkeys(problems):
        step.note("error", problem)
    if task is None:
        return int(bool(problems))
    shipped, spend = task.published, task.spend
    step.output(
        task=task.id,
        state=task.state,
        branch=shipped and shipped.branch,
        pull_request=shipped and shipped.url,
        cost_usd="unknown" if spend.usd is None else f"{spend.usd:.4f}",
        tokens=spend.tokens,
    )
    step.summarise(school.sanitiser.text(comments.status(task, notices.links(school, task))))
    stopped = attempt is not None and task.state == "held" and task.cause != "approval"
    step.note("error" if stopped else "notice" if task.state == "done" else "warning", f"{task.state}: {task.reason}")
    return int(stopped or bool(problems))


def cycle(step: JobStep) -> int:
    with open_school(step.repo, step.environ, step.out.say, forge=step.github(), staged=True) as school:
        report = reconcile(school, by_dispatch, scheduled=True)
        _after_cycle(step, school, report)
        step.output(started=" ".join(report.started), idle=not report.done)
        said = "\n".join(f"- {line}" for line in report.done)
        step.summarise(said or "Nothing to do.")
        school.say(said or "Nothing to do.")
        return conclude(step, school, None, None, report.problems)


def _after_cycle(step: JobStep, school: School, report: CycleReport) -> None:
    """Gate what no wake-up did, set the timer, and name the environments to cache if the repository is in use."""
    from school_actions.cli.steps.environment import key_of

    forge, missed = school.forge, Missed()
    assert isinstance(forge, GitHubForge)
    with report.part():
        missed = gate_missed(school, forge)
        report.found += [f"#{number}" for number in missed.started]
    with report.part():
        busy = schedule.is_busy(school)
        schedule.set_timer(school, forge.api, busy or missed.more)
        pushed = missed.newest is not None and school.now() - missed.newest < _IN_USE
        if busy or pushed or step.environ.get("GITHUB_EVENT_NAME") != "schedule":
            step.output(key=key_of(school))


def board(step: JobStep) -> int:
    """A job's checkout lacks the state branch, so it is fetched to where `school board` looks."""
    from school_actions.cli.board import write

    user, folder = Git.open(step.repo), step.temp / "school-board"
    if (address := address_from(step.environ, user)) and user.remote_tip(address.remote, BRANCH):
        user.fetch(address.remote, f"+refs/heads/{BRANCH}:refs/remotes/origin/{BRANCH}")
    public = step.input("public").lower() not in ("", "false")  # a misspelt `true` must not publish text
    write(step.repo, folder, step.out, public=public)
    step.output(path=folder)
    return 0
