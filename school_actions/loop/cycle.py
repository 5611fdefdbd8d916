"""reconcile: do what is owed, sweep dead claims and start queued tasks. The `record` job and the cycle both run it."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from school_actions.core import progress
from school_actions.core.commands import Request
from school_actions.core.errors import SchoolError
from school_actions.core.records.task import Task
from school_actions.forge.base import Refused
from school_actions.loop import fates, holds, intake, replies, sweep
from school_actions.loop.run import run_task
from school_actions.stages import door
from school_actions.stages.admit import limits_of
from school_actions.stages.school import School
from school_actions.stages.settle import settle
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Snapshot

CALLER = "school.yml"  # the workflow that `school init` writes
_DISPATCH_TAKES = timedelta(minutes=15)  # after which a dispatch that started nothing is repeated


@dataclass
class Tally:
    started: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # these turn the run red

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        """One part that fails does not keep the others from running."""
        try:
            yield
        except SchoolError as error:
            self.problems.append(str(error))


Start = Callable[[School, Task], None]


def by_dispatch(school: School, task: Task) -> None:
    """The new run asks admission itself, on the stored task's authority."""
    school.amend(task.id, f"Dispatch {task.id}", lambda t: t.but(dispatched=school.now()) if t == task else t)
    try:
        school.forge.dispatch(task.workflow or CALLER, task.id)
    except Refused as error:
        reason = f"Its next attempt could not be started. {error}"
        school.amend(task.id, f"Hold {task.id}", lambda t: progress.hold(t, "policy", reason))
        raise SchoolError(" ".join([reason, *settle(school, task.id).problems])) from error
    except SchoolError:
        school.amend(task.id, f"Could not dispatch {task.id}", lambda t: t.but(dispatched=None))
        raise


def in_process(school: School, task: Task) -> None:
    if problems := run_task(school, Request("resume", task.id)).problems:
        raise SchoolError(" ".join(problems))


def reconcile(school: School, start: Start, *, scheduled: bool = False) -> Tally:
    """The `scheduled` cycle also looks for what no event told it: lost labels, other sources, the fate of PRs."""
    tally = Tally()
    with tally.part():
        sweep.sweep(school, 0 if scheduled or school.forge.remote is None else sweep.YOUNG)
        school.state.update("Queue what the hold stopped", lambda state: holds.wake(school, state))
    if scheduled:
        with tally.part():
            fates.collect(school)
        with tally.part():
            replies.collect(school)
        for find in (intake.lost_labels, intake.ready_beads):
            with tally.part():
                tally.found += find(school)
    for task in _open_tasks(school.state.read(), tally):
        if task.owed and not _in_hand(school, task):
            with tally.part():
                settled = settle(school, task.id)
                tally.problems += settled.problems
                tally.settled += [task.id] if settled.task != task else []  # a hold may keep it all owing
    with tally.part():
        for task in _startable(school, tally):
            with tally.part():
                start(school, task)
                tally.started.append(task.id)
    tally.problems = list(dict.fromkeys(tally.problems))
    return tally


def _open_tasks(state: Snapshot, tally: Tally) -> list[Task]:
    found = []
    for name in tasks.read_agenda(state).open:
        with tally.part():
            found.append(tasks.read_task(state, name))
    return [task for task in found if task]


def _in_hand(school: School, task: Task) -> bool:
    """Whether the run that left something owing is still there to do it."""
    if task.runner is None or task.runner == school.runner:
        return False
    if task.runner.run and school.now() - task.updated > _DISPATCH_TAKES:
        return False
    return bool(sweep.is_alive(school, task.runner))


def _startable(school: School, tally: Tally) -> list[Task]:
    state, now = school.state.read(), school.now()
    if door.ask(school, state, "start", None):
        return []
    waiting = [
        t for t in _open_tasks(state, tally) if t.state == "queued" and not t.owes("publish") and not t.owes("report")
    ]
    sent = [task for task in waiting if task.dispatched and now - task.dispatched < _DISPATCH_TAKES]
    room = limits_of(school).parallel - len(controls.read_claims(state)) - len(sent)
    due = [task for task in waiting if task not in sent and (task.not_before is None or task.not_before <= now)]
    return due[: max(0, room)]
