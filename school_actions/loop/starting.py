"""Starting queued tasks: by a new workflow run, or in this process."""

import contextlib
from collections.abc import Callable
from datetime import timedelta

from school_actions.core import admission, progress
from school_actions.core.commands import Request
from school_actions.core.errors import SchoolError
from school_actions.core.records.task import Task
from school_actions.forge.base import Refused
from school_actions.loop.run import run_task
from school_actions.stages import door
from school_actions.stages.school import School
from school_actions.stages.settle import settle
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Changes, Snapshot, Unreadable

CALLER = "school.yml"  # the workflow that `school init` writes
_DISPATCH_TAKES = timedelta(minutes=15)  # after which a dispatch that started nothing is repeated

Start = Callable[[School, Task], bool]  # False if another run was there first


def startable(school: School, state: Snapshot) -> list[Task]:
    """The oldest queued tasks, as many as admission would not send back to wait for a place."""
    if door.ask(school, state, "start", None):
        return []
    now = school.now()
    waiting = [task for task in tasks.open_tasks(state)[0] if task.state == "queued" and not task.owes_work]
    sent = {task.id for task in waiting if task.dispatched and now - task.dispatched < _DISPATCH_TAKES}
    due = [task for task in waiting if task.id not in sent and (task.not_before is None or task.not_before <= now)]
    if not due:
        return []
    charged = 0.0
    with contextlib.suppress(Unreadable):  # admission holds the task for that, and tells a person
        charged = door.charged_today(school, state)
    room = admission.room(school.limits, controls.read_claims(state), charged)
    return due[: max(0, room - len(sent))]


def by_dispatch(school: School, task: Task) -> bool:
    """The new run asks admission itself, on the stored task's authority."""

    def take(state: Changes) -> bool:
        """Every run that ends looks for the next task, so the one whose write lands is the one that starts it."""
        newest = next((each for each in startable(school, state) if each.id == task.id), None)
        if newest:
            school.save(state, newest.but(dispatched=school.now()))
        return newest is not None

    if not school.state.update(f"Dispatch {task.id}", take):
        return False
    try:
        school.forge.dispatch(task.workflow or CALLER, task.id)
    except Refused as error:
        reason = f"Its next attempt could not be started. {error}"
        school.amend(task.id, f"Hold {task.id}", lambda t: progress.hold(t, "policy", reason))
        raise SchoolError(" ".join([reason, *settle(school, task.id).problems])) from error
    except SchoolError:
        school.amend(task.id, f"Could not dispatch {task.id}", lambda t: t.but(dispatched=None))
        raise
    return True


def in_process(school: School, task: Task) -> bool:
    if problems := run_task(school, Request("resume", task.id)).problems:
        raise SchoolError(" ".join(problems))
    return True
