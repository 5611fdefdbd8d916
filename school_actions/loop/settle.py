"""Doing what a task owes. Each act can be repeated, and is struck off only after it has been done."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial

from school_actions.core import progress
from school_actions.core.errors import NoTask, SchoolError
from school_actions.core.prose import comments
from school_actions.core.records.task import Attempt, Delivery, Owed, Task
from school_actions.forge.base import IssueGone
from school_actions.loop import notices
from school_actions.runtime import admitting, sources
from school_actions.runtime.school import School
from school_actions.stages.publish import publish
from school_actions.state import tasks

EVERYTHING = ("publish", "report", "source", "comment", "notice")


@dataclass
class Settled:
    task: Task
    problems: list[str] = field(default_factory=list)  # what stays owed, and why: these turn the run red


def settle(school: School, name: str, whole: Attempt | None = None, kinds: Collection[str] = EVERYTHING) -> Settled:
    """`whole` is the attempt that has just ended, with what a sensitive task keeps off the state branch."""
    task = tasks.read_task(school.state.read(), name)
    if task is None:
        raise NoTask(name)
    settled = Settled(task)
    try:
        with school.state.batch(f"Settle {name}"):
            _act(school, settled, whole, [kind for kind in kinds if kind != "notice"])
    except SchoolError as error:
        return Settled(task, [*settled.problems, f"{name}: what was done could not be recorded. {error}"])
    if settled.task != task:
        settled.task = tasks.read_task(school.state.read(), name) or settled.task
    _act(school, settled, whole, [kind for kind in kinds if kind == "notice"])
    return settled


def announce(school: School, task: Task) -> None:
    """Show on the issue that an attempt has begun. The comment stays owed, which spares a write of the state."""
    try:
        if task.owes("comment"):
            _show(school, task)
    except SchoolError as error:
        school.say(f"warning: the comment on {task.id} could not be written. {error}")


def _act(school: School, settled: Settled, whole: Attempt | None, kinds: Collection[str]) -> None:
    name = settled.task.id
    acts = {"publish": _publish, "report": _report, "source": _source, "comment": _comment, "notice": _notice}
    for kind in (kind for kind in EVERYTHING if kind in kinds):
        for owed in [owed for owed in settled.task.owed if owed.kind == kind]:
            try:
                acts[kind](school, settled, owed, whole)
            except IssueGone as error:
                school.say(f"warning: {error}")
                settled.task = school.amend(name, f"Drop the {kind} of {name}", partial(_dropped, owed=owed))
            except SchoolError as error:
                settled.problems.append(f"{name}: the {kind} is still owed. {error}")


def _without(task: Task, owed: Owed) -> Task:
    return task.but(owed=[each for each in task.owed if (each.kind, each.key) != (owed.kind, owed.key)])


def _dropped(task: Task, owed: Owed) -> Task:
    """With its issue gone, a report has no reader."""
    if owed.kind == "report":
        task = progress.moved(task, state="held", cause="rejected", reason="The issue is gone.")
    return _without(task, owed)


def _publish(school: School, settled: Settled, owed: Owed, whole: Attempt | None) -> None:
    settled.task = publish(school, settled.task, whole)


def _report(school: School, settled: Settled, owed: Owed, whole: Attempt | None) -> None:
    task = settled.task
    if refusal := admitting.ask(school, school.state.read(), "publish", task):
        settled.task = school.amend(task.id, f"Hold {task.id}", lambda t: progress.refused(t, refusal))
        return
    attempt = task.attempt(int(owed.key))
    if whole and whole.number == attempt.number and not (attempt.work and attempt.work.report):
        attempt = whole  # a sensitive task's report is not stored
    text = attempt.work.report if attempt.work else None
    if text is None:
        lost = "The scout's report was sensitive, so it was not stored, and its run ended before posting it."
        settled.task = school.amend(
            task.id, f"Hold {task.id}", lambda t: progress.hold(_without(t, owed), "policy", lost)
        )
        return
    if task.issue.number:
        body = comments.report(attempt.claim.student, school.sanitiser.text(text))
        school.forge.tell(task.issue.number, f"report-{owed.key}", body)
    settled.task = school.amend(
        task.id, f"Report on {task.id}", lambda t: progress.finish(_without(t, owed), attempt.summary)
    )


def _source(school: School, settled: Settled, owed: Owed, whole: Attempt | None) -> None:
    sources.close(school, settled.task)
    settled.task = school.amend(settled.task.id, f"Close the source of {settled.task.id}", lambda t: _without(t, owed))


def _show(school: School, task: Task) -> int | None:
    assert task.issue.number
    body = school.sanitiser.text(comments.status(task, notices.links(school, task)))
    return school.forge.show(task.issue.number, "status", body, task.comment)


def _comment(school: School, settled: Settled, owed: Owed, whole: Attempt | None) -> None:
    task = settled.task
    comment = _show(school, task)

    def shown(newest: Task) -> Task:
        current = (newest.state, newest.reason) == (task.state, task.reason)
        return (_without(newest, owed) if current else newest).but(comment=comment)

    settled.task = school.amend(task.id, f"Comment on {task.id}", shown)


def _notice(school: School, settled: Settled, owed: Owed, whole: Attempt | None) -> None:
    """Each channel is recorded as soon as it is reached, so that one which fails makes no other repeat itself."""
    task, failed = settled.task, False
    for channel, send in notices.channels(school, task, whole).items():
        if channel in owed.sent:
            continue
        try:
            send(owed)
        except IssueGone as error:  # the other channels remain
            school.say(f"warning: {error}")
            continue
        except SchoolError as error:
            settled.problems.append(f"{task.id}: the notice by {channel} is still owed. {error}")
            failed = True
            continue

        def delivered(newest: Task, channel: str = channel) -> Task:
            owing = [o.but(sent=[*o.sent, channel]) if o.key == owed.key else o for o in newest.owed]
            delivery = Delivery(key=owed.key, channel=channel, at=school.now())
            return newest.but(owed=owing, deliveries=[*newest.deliveries, delivery][-50:])

        settled.task = school.amend(task.id, f"Notify by {channel} about {task.id}", delivered)
    if not failed:
        settled.task = school.amend(task.id, f"Notified about {task.id}", lambda t: _without(t, owed))
