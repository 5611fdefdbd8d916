"""The kill switch: for the whole school, or for one task."""

from school_actions.core import progress
from school_actions.core.errors import SchoolError
from school_actions.core.records.claim import Hold
from school_actions.core.records.task import Task
from school_actions.runtime.school import School
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Changes, Unreadable


def hold_school(school: School, reason: str, by: str) -> None:
    def put(state: Changes) -> None:
        if not _is_newer(state):  # a newer release's hold is a hold already
            standing = controls.read_hold(state)
            why = reason or (standing.reason if standing and standing.at else "")
            state.put(controls.HOLD, Hold(reason=why, by=by, at=school.now()))

    school.state.update("Hold", put)


def release_school(school: School) -> list[str]:
    """Lift the hold, also a damaged one, and return the tasks that this queues."""

    def lift(state: Changes) -> list[str]:
        if error := _is_newer(state):
            raise SchoolError(str(error))
        state.delete(controls.HOLD)
        return wake(school, state)

    return school.state.update("Release", lift)


def wake(school: School, state: Changes) -> list[str]:
    """Queue what the hold stopped, if it is gone: a person may also have deleted its file by hand."""
    if controls.read_hold(state):
        return []
    return [school.save(state, _released(task)).id for task in tasks.open_tasks(state)[0] if task.cause == "hold"]


def pause(school: School, name: str, reason: str) -> Task:
    """A student at work on it sees this within seconds, and its checkpoint then holds the task."""

    def paused(task: Task) -> Task:
        task = task.but(paused=reason)
        if task.state != "queued" and task.cause != "hold":
            return task
        return progress.moved(task, state="held", cause="paused", reason=f"This task is on hold ({reason}).")

    return school.amend(name, f"Hold {name}", paused)


def unpause(school: School, name: str) -> Task:
    def released(task: Task) -> Task:
        return _released(task.but(paused=None)) if task.cause == "paused" else task.but(paused=None)

    return school.amend(name, f"Release {name}", released)


def _released(task: Task) -> Task:
    return progress.queue(task, "The hold was lifted.")


def _is_newer(state: Changes) -> Unreadable | None:
    try:
        state.get(Hold, controls.HOLD)
    except Unreadable as error:
        return error if error.newer else None
    return None
