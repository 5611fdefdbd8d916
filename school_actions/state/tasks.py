"""Tasks on the state branch, and the agenda that lists those which need something."""

import contextlib

from school_actions.core.records.task import Agenda, Task, Watched
from school_actions.state.snapshot import Changes, Snapshot, Unreadable, parse

FOLDER = "data/bookbags"
AGENDA = "data/agenda.json"
_WATCHED = 300


def read_task(state: Snapshot, task: str) -> Task | None:
    path = f"{FOLDER}/{task}.json"
    data = state.read(path)
    return None if data is None else parse_task(data, path)


def parse_task(data: bytes, path: str) -> Task:
    """Parse a task's file. Its name is the id, which an earlier release could store redacted."""
    task, name = parse(Task, data, path), path[len(FOLDER) + 1 : -len(".json")]
    return task if task.id == name else task.but(id=name)


def of_branch(state: Snapshot, branch: str) -> Task | None:
    """The task that published `school/<task>` or `school/<task>-2`, whoever has pushed to it since."""
    name = branch.removeprefix("school/")
    for candidate in (name, name.rpartition("-")[0]) if name != branch else ():
        task = read_task(state, candidate)
        if task and task.published and task.published.branch == branch:
            return task
    return None


def task_ids(state: Snapshot) -> set[str]:
    return {path[len(FOLDER) + 1 : -5] for path in state.names(FOLDER) if path.endswith(".json")}


def all_tasks(state: Snapshot) -> tuple[list[Task], list[str]]:
    """Every task that can be read, oldest first, and what is wrong with each that cannot."""
    tasks, problems = [], []
    for path, data in state.read_all(FOLDER).items():
        if path.endswith(".json"):
            try:
                tasks.append(parse_task(data, path))
            except Unreadable as error:
                problems.append(str(error))
    return sorted(tasks, key=lambda task: task.created), problems


def read_agenda(state: Snapshot) -> Agenda:
    with contextlib.suppress(Unreadable):
        if stored := state.get(Agenda, AGENDA):
            return stored
    agenda = Agenda()
    for task in all_tasks(state)[0]:
        agenda = _listing(agenda, task)
    return agenda


def open_tasks(state: Snapshot) -> tuple[list[Task], list[str]]:
    """As `all_tasks`, but only those that are queued, stopped by a hold, or owed something."""
    tasks, problems = [], []
    for name in read_agenda(state).open:
        try:
            tasks.append(read_task(state, name))
        except Unreadable as error:
            problems.append(str(error))
    return [task for task in tasks if task], problems


def write_task(state: Changes, task: Task) -> Task:
    state.put(AGENDA, _listing(read_agenda(state), task))
    state.put(f"{FOLDER}/{task.id}.json", task)
    return task


def _listing(agenda: Agenda, task: Task) -> Agenda:
    waiting = task.kind != "practice" and (task.state == "queued" or task.cause == "hold" or bool(task.owed))
    listed = [name for name in agenda.open if waiting or name != task.id]
    listed += [task.id] if waiting and task.id not in listed else []
    watched = {name: entry for name, entry in agenda.watched.items() if name != task.id}
    if task.published and task.fate != "reverted":
        shipped = task.published
        watched[task.id] = Watched(head=shipped.head, pull=shipped.pull, merge=shipped.merge, fate=task.fate)
    return Agenda(open=listed, watched=dict(list(watched.items())[-_WATCHED:]))
