"""What an event asks, and opening the school for it: shared by `admit`, `publish` and the root action."""

import contextlib
import hashlib
from collections.abc import Iterator

from school_actions.cli.steps.step import JobStep
from school_actions.core.commands import Command
from school_actions.core.errors import InputError, SchoolError
from school_actions.core.issue_file import task_id
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import fenced
from school_actions.forge.base import Forge
from school_actions.forge.events import BY_LABEL, Ask, Event, Inputs
from school_actions.forge.runner import run_url
from school_actions.loop.commands import Obeyed, obey
from school_actions.runtime.school import School, open_school
from school_actions.state import tasks


def asked(step: JobStep, forge: Forge) -> Ask | None:
    inputs = Inputs(*(step.input(name) for name in ("task", "issue", "switch", "reason")))
    ask = Event.read(step.environ).ask(inputs, forge)
    if ask is None:
        step.out.say("This event asks nothing of the school.")
    return ask


def is_approval(ask: Ask | None) -> bool:
    return isinstance(ask, Command) and ask.name == "approve"


def carry_out(step: JobStep, school: School, command: Command) -> Obeyed:
    by_label = command.issue if (command.event or "").startswith(BY_LABEL) else None
    if by_label and tasks.read_task(school.state.read(), task_id(by_label)) is None:
        return Obeyed(True, "The issue is no task yet. Admission sees the label if it becomes one.")
    obeyed = obey(school, command)
    step.note("notice" if obeyed.ok else "warning", obeyed.message)
    return obeyed


@contextlib.contextmanager
def school_for(step: JobStep, forge: Forge, ask: Ask) -> Iterator[School]:
    """A fault in the config is told to whoever asked, and never stands in the way of a hold."""
    configured = not (isinstance(ask, Command) and ask.name == "hold")
    with contextlib.ExitStack() as stack:
        opening = open_school(
            step.repo, step.environ, step.out.say, forge=forge, staged=forge.remote is not None, configured=configured
        )
        try:
            school = stack.enter_context(opening)
        except InputError as error:
            next_step = "Fix that on the default branch, then add the label or give the command again."
            _tell_of(step, forge, ask, "The school could not start.", error, next_step)
            raise
        yield school


def tell_of_state(step: JobStep, error: SchoolError) -> None:
    """Say on the issue that the state branch cannot be written, since no notice can be recorded there."""
    try:
        if (forge := step.forge()) and (ask := asked(step, forge)):
            next_step = "`school doctor` names a rule that is in the way. Mend it, then ask again."
            _tell_of(step, forge, ask, "The school could not record this, so it has stopped.", error, next_step)
    except SchoolError as second:
        step.note("error", f"That could not be said on the issue. {second}")


def _tell_of(step: JobStep, forge: Forge, ask: Ask, what: str, error: SchoolError, next_step: str) -> None:
    stored = (ask.task or "").removeprefix("issue-")
    number = ask.issue.number if ask.issue else int(stored) if stored.isdecimal() else None
    if number and (ask.sender is None or forge.may_write(ask.sender)):
        cause = Sanitiser.from_environment(step.environ).text(str(error))
        key = hashlib.sha256(f"{ask.event} {cause}".encode()).hexdigest()[:12]
        who = f"@{ask.sender} " if ask.sender else ""
        link = f" [The run]({url})." if (url := run_url(step.environ)) else ""
        forge.tell(number, f"config-{key}", f"{who}{what}{link}\n\n{fenced(cause)}\n\n{next_step}")
