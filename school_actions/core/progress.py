"""How a task moves between its four states, and what each move leaves owing."""

from datetime import datetime

from school_actions.core.admission import Refusal
from school_actions.core.flow import without_candidate
from school_actions.core.records.followup import Rebase
from school_actions.core.records.review import Review
from school_actions.core.records.task import Attempt, Cause, Owed, Task
from school_actions.core.roster import RoutingInputs, Stuck, Wait, deferral, next_move

_STOPS: dict[str, Cause] = {
    "hold": "hold",
    "budget": "budget",
    "cancelled": "cancelled",
    "person": "policy",
    "not_reproduced": "question",
}


def owe(task: Task, owed: Owed) -> Task:
    if any((owed.kind, owed.key) == (each.kind, each.key) for each in task.owed):
        return task
    return task.but(owed=[*task.owed, owed])


def paid(task: Task, kind: str) -> Task:
    return task.but(owed=[owed for owed in task.owed if owed.kind != kind])


def acted_on(task: Task, event: str | None) -> Task:
    """Record an event, so that a repeat of it is no new request."""
    return task.but(events=[*task.events, event][-50:]) if event else task


def notify(task: Task, text: str) -> Task:
    number = task.notices + 1
    return owe(task.but(notices=number), Owed(kind="notice", key=f"notice-{number}", text=text))


def moved(task: Task, **changes: object) -> Task:
    """Change a task's state, and owe the status comment if what it shows has changed."""
    after = task.but(**{"cause": None, "not_before": None, "dispatched": None, "dispatches": 0, **changes})
    changed = (after.state, after.reason) != (task.state, task.reason)
    return owe(after, Owed(kind="comment")) if changed and task.issue.number else after


def queue(task: Task, reason: str, not_before: datetime | None = None) -> Task:
    return moved(task, state="queued", reason=reason, not_before=not_before)


def finish(task: Task, reason: str) -> Task:
    done = moved(task, state="done", reason=reason)
    return owe(done, Owed(kind="source")) if task.issue.source == "beads" else done


def hold(task: Task, cause: Cause, reason: str) -> Task:
    """Hold the task and owe a notice. It is the only way to wait for a person."""
    known = (task.state, task.cause, task.reason) == ("held", cause, reason)
    held = moved(task, state="held", cause=cause, reason=reason)
    return held if known or task.kind == "practice" else notify(held, reason)


def cancel(task: Task, reason: str) -> Task:
    """Hold a task that would go on to a new attempt. Finished work is still handed over."""
    return hold(task, "cancelled", reason) if task.state == "queued" and not task.owes_work else task


def refused(task: Task, refusal: Refusal) -> Task:
    """Hold a task that admission refused, for its own hold or the school's."""
    return hold(task, "paused" if refusal.kind == "paused" else "hold", refusal.reason)


def publish_next(task: Task) -> Task:
    return owe(queue(task, "Ready to be published."), Owed(kind="publish"))


def give_up(task: Task, stuck: Stuck) -> Task:
    """Hold a task that has no attempt left, or publish this round's unproven work for a person to judge."""
    candidate = task.attempt(task.candidate) if task.candidate else None
    shown = task.published and task.published.attempt == task.candidate
    if candidate and candidate.round == task.round and not shown:
        return publish_next(task if stuck.cause == "attempts" else notify(task, stuck.reason))
    return hold(task, stuck.cause, stuck.reason)


def retry(task: Task) -> Task:
    """Queue a person's retry. Work that only failed to be published is not paid for again."""
    if task.owes("publish") or (task.cause == "publish" and task.candidate in task.patches):
        return publish_next(task)
    return new_round(task)


def new_round(task: Task, reason: str = "A person asked for a new round.") -> Task:
    return queue(paid(task, "publish").but(round=task.round + 1, candidate=None), reason)


def rebase(task: Task, wanted: Rebase, reason: str) -> Task:
    return new_round(task, reason).but(rebase=wanted, resume=None)


def learn(task: Task, review: Review | None) -> Task:
    """Keep each test that has shown a fault for the task's later attempts."""
    if review is None:
        return task
    shown = [finding for finding in review.findings if finding.proof == "demonstrated" and finding.test]
    new = [finding for finding in shown if all(finding.test != old.test for old in task.required)]
    return task.but(required=[*task.required, *new])


def after(task: Task, attempt: Attempt, outlook: RoutingInputs) -> Task:
    """The task once an attempt has ended."""
    work, for_a_person = attempt.work, attempt.stop and attempt.stop.kind == "person"
    finished = work and without_candidate(work, scout=task.kind == "scout") is None
    unjudged = finished and not attempt.counts and not for_a_person and not attempt.claim.regate
    task = task.but(attempts=[*task.attempts, attempt], resume=attempt.number if unjudged else None)
    task = learn(task, attempt.review)
    if attempt.stop:
        cause = "paused" if attempt.stop.kind == "hold" and task.paused else _STOPS[attempt.stop.kind]
        return hold(task, cause, attempt.summary)
    if task.kind == "practice":
        return finish(task, attempt.summary) if attempt.counts else queue(task, attempt.summary)
    if attempt.outcome == "reported":
        return owe(queue(task, "The report is ready."), Owed(kind="report", key=str(attempt.number)))
    if attempt.claim.regate and attempt.outcome == "rejected" and task.rebase and not task.rebase.needs_student:
        return rebase(task, task.rebase.but(needs_student=True), f"On the new base it needs work. {attempt.summary}")
    if attempt.outcome in ("accepted", "unproven"):
        task = task.but(candidate=attempt.number)
        first = sum(each.outcome == "unproven" for each in task.this_round) == 1 and not attempt.claim.regate
        if not (attempt.outcome == "unproven" and first and attempt.gate and attempt.gate.provable):
            return publish_next(task)
    move = next_move(task, task.issue, outlook)
    if isinstance(move, Stuck):
        return give_up(task, move)
    if attempt.outage and attempt.outage.kind in ("key", "balance", "account"):  # it needs mending all the same
        task = notify(task, f"{attempt.summary} Another student takes over meanwhile.")
    if not isinstance(move, Wait):
        move = deferral(task, attempt.ended) or move
    if isinstance(move, Wait):
        return queue(task, move.reason, move.until)
    return queue(task, f"Trying again. {attempt.summary}")
