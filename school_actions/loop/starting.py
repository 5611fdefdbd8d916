"""Starting queued tasks: by a new workflow run, or in this process."""

import contextlib
from collections.abc import Callable
from datetime import timedelta

from school_actions.core import admission, progress
from school_actions.core.commands import TaskRequest
from school_actions.core.errors import SchoolError
from school_actions.core.records.task import Task
from school_actions.forge.base import Refused
from school_actions.loop.run import run_task
from school_actions.loop.settle import settle
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.state import tasks
from school_actions.state.snapshot import Changes, Snapshot, Unreadable

CALLER = "school.yml"  # the workflow that `school init` writes
_DISPATCH_TAKES = timedelta(minutes=15)  # after which a dispatch that started nothing is repeated
_DISPATCHES = 4  # in a row that start nothing, after which the task no longer keeps a place from others
_NEVER_STARTED = (
    f"Its workflow was dispatched {_DISPATCHES} times, and no run took it up. See those runs: the workflow must pass "
    "its input `task` on, and needs a runner."
)

Start = Callable[[School, Task], bool]  # False if another run was there first


def is_the_remotes(school: School, task: Task) -> bool:
    """A clone with no token sees the tasks of the school on GitHub, which would pay for them a second time."""
    if school.forge.remote or task.issue.source not in ("github", "beads"):
        return False
    return any(task.id in tasks.task_ids(school.state.at(tip)) for tip in school.state.tracking().values())


def startable(school: School, state: Snapshot) -> list[Task]:
    """The oldest queued tasks, as many as admission would not send back to wait for a place."""
    if admitting.ask(school, state, "start", None):
        return []
    now = school.now()
    queued = [task for task in tasks.open_tasks(state)[0] if task.state == "queued" and not task.owes_work]
    waiting = [task for task in queued if not is_the_remotes(school, task)]
    sent = {task.id for task in waiting if task.dispatched and now - task.dispatched < _DISPATCH_TAKES}
    due = [task for task in waiting if task.id not in sent and (task.not_before is None or task.not_before <= now)]
    if not due:
        return []
    charged = 0.0
    with contextlib.suppress(Unreadable):  # admission holds the task for that, and tells a person
        charged = admitting.charged_today(school, state)
    room = admission.room(school.limits, admitting.own_claims(school, state), charged)
    return due[: max(0, room - len(sent))]


def by_dispatch(school: School, task: Task) -> bool:
    """The new run asks admission itself, on the stored task's authority."""

    def take(state: Changes) -> Task | None:
        """Every run that ends looks for the next task, so the one whose write lands is the one that starts it."""
        newest = next((each for each in startable(school, state) if each.id == task.id), None)
        if newest and newest.dispatches >= _DISPATCHES:
            return school.save(state, progress.hold(newest, "policy", _NEVER_STARTED))
        return newest and school.save(state, newest.but(dispatched=school.now(), dispatches=newest.dispatches + 1))

    taken = school.state.update(f"Dispatch {task.id}", take)
    if taken is None:
        return False
    if taken.state == "held":
        raise SchoolError(" ".join([f"{task.id}: {taken.reason}", *settle(school, task.id).problems]))
    try:
        school.forge.dispatch(task.workflow or CALLER, task.id)
    except Refused as error:
        reason = f"Its next attempt could not be started. {error}"
        school.amend(task.id, f"Hold {task.id}", lambda t: progress.hold(t, "policy", reason))
        raise SchoolError(" ".join([reason, *settle(school, task.id).problems])) from error
    except SchoolError:
        school.amend(task.id, f"Could not dispatch {task.id}", lambda t: t.but(dispatched=None, dispatches=0))
        raise
    return True


def in_process(school: School, task: Task) -> bool:
    if problems := run_task(school, TaskRequest("resume", task.id)).problems:
        raise SchoolError(" ".join(problems))
    return True
