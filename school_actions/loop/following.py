"""Looking after an open pull request: reviews, a base that has moved, red CI, and one reminder.

A wake-up only says where to look. All that is acted on is read from GitHub and git, so the cycle does the same.
"""

from dataclasses import replace
from datetime import timedelta
from functools import partial

from school_actions.core import progress
from school_actions.core.commands import TaskRequest
from school_actions.core.prose import comments
from school_actions.core.records.followup import Rebase
from school_actions.core.records.task import Owed, Task
from school_actions.core.text import count, one_line
from school_actions.forge import ci
from school_actions.forge.base import Pull
from school_actions.forge.github import api_of
from school_actions.loop import feedback
from school_actions.loop.feedback import Feedback
from school_actions.runtime import admitting, rebasing
from school_actions.runtime.school import School
from school_actions.stages.admit import admit
from school_actions.state import tasks
from school_actions.state.snapshot import Snapshot

CHECK_ROUNDS = 2
_REBASES_AN_APPROVAL = 3  # or an approved pull request that nobody merges would be gated for every push to its base
_A_CYCLE = 20  # pull requests, at two to four API calls each


def task_of(state: Snapshot, pull: Pull) -> Task | None:
    if pull.fork:
        return None
    return tasks.of_branch(state, pull.head_branch) or tasks.read_task(state, f"pull-{pull.number}")


def look(school: School, task: Task | None, pull: Pull) -> TaskRequest | None:
    """The round that the pull request needs, if any. Where it needs a person instead, the task is held."""
    if task and task.state in ("working", "queued"):
        school.amend(task.id, f"Look at {task.id} later", lambda t: progress.owe(t, Owed(kind="look")))
        return None
    if admitting.ask(school, school.state.read(), "publish", task):  # the cycle looks again once the hold is lifted
        return None
    said = feedback.gather(school, task, pull.number)
    if (review := said.asking) and not (task and f"review-{review.id}" in task.events):
        request = (
            feedback.foreign_request(school, pull) if task is None or task.foreign else TaskRequest("fix", task.id)
        )
        asked = replace(request, sender=review.author, event=f"review-{review.id}", at=review.at, pull=pull.number)
        return said.added_to(asked)
    if task is None or task.foreign or task.published is None or not (task.state == "done" or task.cause == "approval"):
        return None
    if needed := _for_the_base(school, task, pull, said) or _for_checks(school, task, pull):
        return needed
    _remind(school, task, pull, said)
    return None


def watched(school: School, pulls: list[Pull]) -> list[Pull]:
    """Those of the pull requests that are open and hold the school's work."""
    agenda = tasks.read_agenda(school.state.read())
    numbers = {entry.pull for entry in agenda.watched.values() if entry.fate is None}
    return [pull for pull in pulls if pull.state == "open" and pull.number in numbers][:_A_CYCLE]


def put_off(school: School) -> list[Pull]:
    """The pull requests whose wake-up came while their task was at work, if it no longer is."""
    pulls = []
    for task in tasks.open_tasks(school.state.read())[0] if school.forge.remote else ():
        if task.owes("look") and task.state in ("done", "held"):
            number = task.foreign.number if task.foreign else task.published and task.published.pull
            pulls += [school.forge.pull(number)] if number else []
            school.amend(task.id, f"Look at {task.id}", partial(progress.paid, kind="look"))
    return [pull for pull in pulls if pull.state == "open"]


def queue_round(school: School, pull: Pull) -> list[str]:
    """Queue the round that a pull request needs, if its task is at rest, and return that task."""
    task = task_of(school.state.read(), pull)
    if task is None or task.state in ("working", "queued") or (request := look(school, task, pull)) is None:
        return []
    admit(school, request, claim=False)
    return [task.id]


def _for_the_base(school: School, task: Task, pull: Pull, said: Feedback) -> TaskRequest | None:
    """A rebase, if the pull request conflicts, or is approved and behind."""
    assert task.published
    claim = task.attempt(task.published.attempt).claim
    tip = school.tip_of(claim.base_branch)
    if tip is None or tip == claim.base or pull.base_branch != claim.base_branch:
        return None
    if (rebased := rebasing.if_behind(school, task, pull.head, tip)) is None:
        return None
    if rebased.conflicts:
        event = f"conflict-{pull.head[:12]}-{tip[:12]}"
    elif said.approval and task.approval is None and task.state == "done":  # a push would void an `/approve`
        earlier = f"behind-{said.approval.id}-"
        if sum(event.startswith(earlier) for event in task.events) >= _REBASES_AN_APPROVAL:
            return None
        event = earlier + tip[:12]
    else:
        return None
    return TaskRequest("rebase", task.id, event=event, pull=pull.number, rebase=Rebase(attempt=task.published.attempt))


def _for_checks(school: School, task: Task, pull: Pull) -> TaskRequest | None:
    """A round for the checks that the school's own commit broke."""
    assert task.published
    api, event = api_of(school.forge), f"checks-{pull.head[:12]}"
    if api is None or pull.head != task.published.head or event in task.events:
        return None
    failures = ci.failures(api, pull.head, pull.base_branch)
    if failures.new and task.check_rounds < CHECK_ROUNDS:
        return TaskRequest("mend", task.id, event=event, pull=pull.number, checks=tuple(failures.new))
    if failed := failures.new or failures.unknown:
        names = ", ".join(f"{one_line(check.name, 80)} ({check.url})" for check in failed)
        why = f"It has not run on {pull.base_branch}, so the change may not be the cause."
        if failures.new:
            why = f"It passes on {pull.base_branch}, and {count(CHECK_ROUNDS, 'round')} did not mend it."
        reason = f"CI fails on the pull request: {names}. {why}"

        def held(newest: Task) -> Task:
            if newest.state not in ("done", "held"):
                return newest
            return progress.hold(progress.acted_on(newest.but(asked_on=pull.number), event), "checks", reason)

        school.amend(task.id, f"Hold {task.id}", held)
    return None


def _remind(school: School, task: Task, pull: Pull, said: Feedback) -> None:
    shipped, days = task.published, school.config.publish.remind_days
    if not (shipped and shipped.opened and days) or shipped.reminded or said.reviewed or task.approval:
        return
    if school.now() - shipped.opened < timedelta(days=days):
        return
    people = comments.mentions(pull.reviewers or ([task.asked_by] if task.asked_by else school.config.notify.owners))
    text = f"{people} This has waited for a review since {shipped.opened:%Y-%m-%d}. It is the only reminder."
    school.forge.tell(pull.number, "reminder", text.strip())
    school.amend(
        task.id, f"Remind of {task.id}", lambda t: t.but(published=t.published and t.published.but(reminded=True))
    )
