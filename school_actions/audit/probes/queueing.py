"""Probes of tasks that wait for their turn on GitHub."""

import contextlib

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, MAINTAINER, Lab, RecordingForge, admitted
from school_actions.audit.probe import demand, probe
from school_actions.core.commands import TaskRequest
from school_actions.core.errors import SchoolError
from school_actions.core.issue_file import task_id
from school_actions.core.records.issue import Issue
from school_actions.host.git import Git, Remote
from school_actions.loop import starting
from school_actions.stages.admit import admit

_CLOSED, _OPEN = ISSUE, ISSUE.but(number=2)
_CYCLES = 6


class _IdleForge(RecordingForge):
    """A repository where one issue has been closed, and where no run takes up a dispatch."""

    def __init__(self, user: Git) -> None:
        super().__init__(user)
        self.remote = Remote(str(user.folder))
        self.dispatches = 0

    def issue(self, number: int) -> Issue:
        return ISSUE.but(number=number, open=number != _CLOSED.number)

    def dispatch(self, workflow: str, task: str) -> None:
        self.dispatches += 1


@probe(4, "Nothing is spent on a closed issue")
def closed_issue_costs_nothing(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    trial.forge = _IdleForge(trial.git)
    with trial.open() as school:
        for issue in (_CLOSED, _OPEN):
            admit(school, trial.request(issue), claim=False)
        claim = admit(school, TaskRequest("resume", task_id(_CLOSED))).claim
        demand(claim is None, "An issue was closed while its task was queued, and an attempt started all the same.")
        admitted(school, TaskRequest("resume", task_id(_OPEN)))
    return "Of two queued tasks, the one whose issue had been closed got no attempt, and the other did."


@probe(7, "A task that no run takes up tells a person")
def dead_dispatch_tells(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    trial.forge = forge = _IdleForge(trial.git)
    with trial.open() as school, contextlib.suppress(SchoolError):  # the cycle that gives up also fails its job
        admit(school, trial.request(_OPEN), claim=False)
        for _ in range(_CYCLES):
            overdue = school.amend(task_id(_OPEN), "Time passes", lambda task: task.but(dispatched=None))
            starting.by_dispatch(school, overdue)
    told = any(f"@{MAINTAINER}" in body for body in forge.comments)
    demand(told, f"A task was dispatched {forge.dispatches} times, no run took it up, and nobody was told.")
    return f"After {forge.dispatches} dispatches that started no run, a comment mentioned the person who asked."
