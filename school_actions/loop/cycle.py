"""reconcile: do what is owed, sweep dead claims and start queued tasks. The `record` job and the cycle both run it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import timedelta

from school_actions.core.errors import SchoolError
from school_actions.core.records.task import Task
from school_actions.core.text import count
from school_actions.forge.base import Pull
from school_actions.loop import following, holds, intake, pull_outcomes, replies, sweep
from school_actions.loop.settle import settle
from school_actions.loop.starting import Start, in_process, is_the_remotes, startable
from school_actions.runtime.school import School
from school_actions.state import tasks

_TRUSTED_FOR = timedelta(minutes=15)  # after which what another run still owes is done for it


@dataclass
class CycleReport:
    started: list[str] = field(default_factory=list)
    settled: list[str] = field(default_factory=list)
    found: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # these turn the run red

    @property
    def done(self) -> list[str]:
        """In words, a line for each kind."""
        parts = (("Found", self.found), ("Settled", self.settled), ("Started", self.started))
        return [f"{what}: {', '.join(names)}" for what, names in parts if names]

    @contextlib.contextmanager
    def part(self) -> Iterator[None]:
        """One part that fails does not keep the others from running."""
        try:
            yield
        except SchoolError as error:
            self.problems.append(str(error))


def reconcile(school: School, start: Start, *, scheduled: bool = False) -> CycleReport:
    """The `scheduled` cycle also looks for what no event told it: lost labels, other sources, news of open PRs."""
    report = CycleReport()
    with report.part():
        sweep.sweep(school, 0 if scheduled or school.forge.remote is None else sweep.YOUNG)
        school.state.update("Queue what the hold stopped", lambda state: holds.wake(school, state))
    pulls: list[Pull] = []
    with report.part():
        pulls += following.put_off(school)
    if scheduled:
        with report.part():
            pulls += following.watched(school, pull_outcomes.collect(school))
        with report.part():
            replies.collect(school)
        for find in (intake.lost_labels, intake.ready_beads):
            with report.part():
                report.found += find(school)
    for pull in {pull.number: pull for pull in pulls}.values():
        with report.part():
            report.found += following.queue_round(school, pull)
    listed, unreadable = tasks.open_tasks(school.state.read())
    report.problems += unreadable
    theirs = [task for task in listed if is_the_remotes(school, task)]
    if theirs:
        school.say(f"Left to the school on GitHub: {count(len(theirs), 'task')}. With GITHUB_TOKEN, this is its cycle.")
    for task in listed:
        if task.owed and task not in theirs and not _in_hand(school, task, scheduled):
            with report.part():
                settled = settle(school, task.id)
                report.problems += settled.problems
                report.settled += [task.id] if settled.task != task else []  # a hold may keep it all owing
    with report.part():
        for task in startable(school, school.state.read()):
            with report.part():
                report.started += [task.id] if start(school, task) else []
    report.problems = list(dict.fromkeys(report.problems))
    return report


def drain(school: School) -> list[str]:
    """Work off the queue in this process, where no workflow can be dispatched. Returns the problems."""
    tried: set[str] = set()
    while True:
        report = reconcile(school, in_process)
        if report.problems or tried.issuperset(report.started):
            return report.problems
        tried.update(report.started)


def _in_hand(school: School, task: Task, scheduled: bool) -> bool:
    """Whether the run that left something owing is still there to do it.

    Asking costs an API call, and in a burst every run would ask about every other. So a run that is not the cycle
    asks only for the sake of paid work.
    """
    if task.state == "working" and all(owed.kind == "comment" for owed in task.owed):
        return True  # its run has shown that, and strikes it off when the attempt ends
    if task.runner is None or task.runner == school.runner:
        return False
    if task.runner.run and school.now() - task.updated > _TRUSTED_FOR:
        return False
    if task.runner.run and not (scheduled or task.owes_work):
        return True
    return bool(sweep.is_alive(school, task.runner))
