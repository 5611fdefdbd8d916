"""A person accepts one commit of unproven or unreviewed work. The record says who; it never says `verified`."""

import re
from functools import partial

from school_actions.core import progress
from school_actions.core.commands import Command
from school_actions.core.errors import InputError
from school_actions.core.prose.pull import REVIEW, UNPROVEN, VERIFY
from school_actions.core.records.task import Approval, Task
from school_actions.forge.base import CommitStatus, Pull
from school_actions.runtime import admitting
from school_actions.runtime.school import School

FOLDER = "data/approvals"


def approve(school: School, command: Command, task: Task | None, pull: Pull | None) -> str:
    shipped = task.published if task else None
    if task and (shipped is None or (task.cause == "rejected" and shipped.pull is None)):
        raise InputError("There is nothing to approve: only published work that passed the gate can be accepted.")
    if refusal := admitting.ask(school, school.state.read(), "publish", task):
        raise InputError(refusal.reason)
    pull = pull or (school.forge.pull(shipped.pull) if shipped and shipped.pull else None)
    head = pull.head if pull else school.tip_of(shipped.branch) if shipped else None
    if head is None or (pull and pull.state != "open"):
        raise InputError("There is nothing to approve: the branch is gone or its pull request is closed.")
    named = command.text.strip().lower()
    if re.fullmatch("[0-9a-f]{7,64}", named) and not head.startswith(named):
        raise InputError(f"The head is now {head[:10]}, not {named[:10]}. Read it, then approve again.")
    ours = task is not None and shipped is not None and shipped.head == head
    waiting = _waiting(school, command, head)
    if not waiting and not (ours and task and task.cause == "approval"):
        raise InputError(
            f"Nothing on {head[:10]} waits for approval. Verified work needs none, failed work cannot be approved, "
            "and a new commit must meet the gate first."
        )
    record = Approval(commit=head, by=command.who, at=school.now(), pull=pull.number if pull else None)

    school.state.update(f"Approve {head[:10]}", lambda state: state.put(f"{FOLDER}/{head}.json", record))
    words = {VERIFY: f"{UNPROVEN}, accepted by {command.who}", REVIEW: f"Not reviewed, approved by {command.who}"}
    school.forge.set_statuses(head, [CommitStatus(context, "success", words[context]) for context in waiting])
    if pull and pull.draft and task and not task.foreign:
        school.forge.mark_ready(pull.number)
    if task:  # last, so that a task is never done while its pull request still waits
        school.amend(task.id, f"Accept {task.id}", partial(_accepted, approval=record))
    return f"{head[:10]} is accepted by {command.who}. Any later push voids that."


def _accepted(task: Task, approval: Approval) -> Task:
    shipped = task.published
    verified = shipped and shipped.head == approval.commit and task.attempt(shipped.attempt).verdict == "verified"
    how = "in the judges' place" if verified else "as unproven"
    task = task.but(approval=approval)
    waits = task.cause in ("approval", "rejected", "checks")
    return progress.finish(task, f"{approval.by} accepted {approval.commit[:10]} {how}.") if waits else task


def _waiting(school: School, command: Command, head: str) -> list[str]:
    """The contexts that wait for a person. A failed or missing verdict leaves none."""
    statuses = {status.context.lower(): status for status in school.forge.statuses(head)}
    verify, review = statuses.get(VERIFY), statuses.get(REVIEW)
    unproven = verify is not None and verify.state == "pending" and verify.description.startswith(UNPROVEN)
    if verify is None or not (unproven or verify.state == "success"):
        return []
    unreviewed = review is not None and review.state == "pending" and "/approve" in review.description
    waiting = [context for context, waits in ((VERIFY, unproven), (REVIEW, unreviewed)) if waits]
    if command.at and any((statuses[context].at or command.at) > command.at for context in waiting):
        raise InputError(f"{head[:10]} got its verdict after your comment. Read it, then approve again.")
    return waiting
