"""The action `admit`, and the handling of an event that it shares with the root action."""

import contextlib
import hashlib
from collections.abc import Iterator

from school_actions.cli.stage_step import Step
from school_actions.core.commands import Command, Request
from school_actions.core.errors import InputError
from school_actions.core.flow import next_stage
from school_actions.core.issue_file import task_id
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import fenced
from school_actions.forge.base import Forge
from school_actions.forge.events import BY_LABEL, Ask, Event, Inputs
from school_actions.host import places
from school_actions.loop import sweep
from school_actions.loop.commands import Obeyed, obey
from school_actions.project.nix import is_offered
from school_actions.project.source import Source
from school_actions.stages import admit as admission
from school_actions.stages.bookbag import Bookbag
from school_actions.stages.school import School, open_school
from school_actions.stages.settle import settle
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Unreadable


def admit(step: Step) -> int:
    places.remove(step.bookbag)
    if (forge := step.forge()) is None:
        step.note("notice", "There is no token, so the loop runs in one job and writes nothing to GitHub.")
        step.output(next="local")
        return 0
    if (ask := asked(step, forge)) is None:
        return 0
    if is_approval(ask):  # it posts statuses, which is for the job that can hold an App's token
        step.output(owed=forge.may_write(ask.sender or ""))
        return 0
    with school_for(step, forge, ask) as school:
        if isinstance(ask, Request):
            return _claim(step, school, ask)
        obeyed = carry_out(step, school, ask)
        step.output(task=obeyed.task, owed=obeyed.ok and (obeyed.task is not None or ask.name == "release"))
        return _claim(step, school, obeyed.request) if obeyed.request else 0


def _claim(step: Step, school: School, request: Request) -> int:
    sweep.sweep(school, 0 if _is_claimed(school, request.task) else sweep.YOUNG)
    admitted = admission.admit(school, request, Bookbag(step.bookbag))
    if admitted.task:
        step.output(task=admitted.task.id, state=admitted.task.state, owed=True)
    if admitted.refusal:
        step.note("notice", admitted.refusal.reason)
    if admitted.claim and admitted.bag:
        nix = school.config.verify.env != "host" and is_offered(Source(school.trees, admitted.claim.policy))
        step.output(next=next_stage(admitted.bag.records()), student=admitted.claim.student, nix=nix)
        school.say(f"Attempt {admitted.claim.attempt}: {admitted.claim.why}")
        for problem in settle(school, request.task, kinds=["comment"]).problems:
            step.note("warning", problem)
    return 0


def _is_claimed(school: School, task: str) -> bool:
    """Then it is worth a call to find out whether that run is still alive."""
    with contextlib.suppress(Unreadable):  # admission reports it
        return any(claim.task == task for claim in controls.read_claims(school.state.read()))
    return False


def asked(step: Step, forge: Forge) -> Ask | None:
    inputs = Inputs(*(step.input(name) for name in ("task", "issue", "switch", "reason")))
    ask = Event.read(step.environ).ask(inputs, forge)
    if ask is None:
        step.out.say("This event asks nothing of the school.")
    return ask


def is_approval(ask: Ask | None) -> bool:
    return isinstance(ask, Command) and ask.name == "approve"


def carry_out(step: Step, school: School, command: Command) -> Obeyed:
    by_label = command.issue if (command.event or "").startswith(BY_LABEL) else None
    if by_label and tasks.read_task(school.state.read(), task_id(by_label)) is None:
        return Obeyed(True, "The issue is no task yet. Admission sees the label if it becomes one.")
    obeyed = obey(school, command)
    step.note("notice" if obeyed.ok else "warning", obeyed.message)
    return obeyed


@contextlib.contextmanager
def school_for(step: Step, forge: Forge, ask: Ask) -> Iterator[School]:
    """A fault in the config is told to whoever asked, and never stands in the way of a hold."""
    configured = not (isinstance(ask, Command) and ask.name == "hold")
    with contextlib.ExitStack() as stack:
        opening = open_school(
            step.repo, step.environ, step.out.say, forge=forge, staged=forge.remote is not None, configured=configured
        )
        try:
            school = stack.enter_context(opening)
        except InputError as error:
            _tell_of(step, forge, ask, error)
            raise
        yield school


def _tell_of(step: Step, forge: Forge, ask: Ask, error: InputError) -> None:
    stored = (ask.task or "").removeprefix("issue-")
    number = ask.issue.number if ask.issue else int(stored) if stored.isdecimal() else None
    if number and (ask.sender is None or forge.may_write(ask.sender)):
        cause = Sanitiser.from_environment(step.environ).text(str(error))
        key = hashlib.sha256(f"{ask.event} {cause}".encode()).hexdigest()[:12]
        who = f"@{ask.sender} " if ask.sender else ""
        step_next = "Fix that on the default branch, then add the label or give the command again."
        forge.tell(number, f"config-{key}", f"{who}The school could not start.\n\n{fenced(cause)}\n\n{step_next}")
