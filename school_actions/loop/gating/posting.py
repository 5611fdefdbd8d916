"""Posting on a commit without overwriting what a late run must leave alone."""

import contextlib
import re
from collections.abc import Sequence

from school_actions.core.prose.pull import REVIEW, TRAILER, UNPROVEN, VERIFY
from school_actions.core.records.task import Approval, Attempt
from school_actions.forge.base import CommitStatus
from school_actions.loop.approval import FOLDER
from school_actions.loop.gating.statuses import PASSED, RUNNING, VETOED
from school_actions.runtime.school import School
from school_actions.stages.publish import statuses_of
from school_actions.state import tasks
from school_actions.state.snapshot import Snapshot, Unreadable


def standing(school: School, commit: str) -> dict[str, CommitStatus]:
    return {status.context.lower(): status for status in school.forge.statuses(commit)}


def post(school: School, head: str, wanted: Sequence[CommitStatus]) -> set[str]:
    """Returns the contexts that were not this run's to decide."""
    state, now = school.state.read(), standing(school, head)
    approval, own = _approval(state, head), own_attempt(school, state, head)
    settled = {context for context, status in now.items() if is_settled(status, own, approval)}
    chosen = [_accepted(status, approval) for status in (statuses_of(own) if own else wanted)]
    posted = [status for status in chosen if status.context not in settled]
    school.forge.set_statuses(head, posted)
    # A status cannot be compared and swapped, so an approval that came meanwhile is put back.
    if approval is None and (late := _approval(school.state.read(), head)):
        school.forge.set_statuses(head, [_accepted(status, late) for status in posted if status.context == VERIFY])
    return {VERIFY, REVIEW} if own else settled & {VERIFY, REVIEW}


def is_settled(status: CommitStatus, own: Attempt | None, approval: Approval | None) -> bool:
    """The school's own verdict, a person's approval, or the judges' answer, which is paid for once a commit."""
    if own:
        return status.description != RUNNING
    judged = status.context.lower() == REVIEW and status.description.startswith((PASSED, VETOED))
    return judged or (approval is not None and status.state == "success")


def own_attempt(school: School, state: Snapshot, head: str) -> Attempt | None:
    """The attempt that this commit publishes. Anyone can write the trailer, so it only says where to look."""
    message = school.user.text("cat-file", "commit", school.obtain(head))
    named = re.search(rf"(?m)^{TRAILER}: ([a-z0-9-]{{1,100}})$", message)
    with contextlib.suppress(Unreadable):  # then the commit meets the gate like any other
        task = tasks.read_task(state, named[1]) if named else None
        if task and task.published and task.published.head == head:
            return task.attempt(task.published.attempt)
        if task and task.candidate and task.owes("publish"):  # pushed, and not yet recorded
            attempt = task.attempt(task.candidate)
            parents = "".join(f"parent {parent}\n" for parent in attempt.claim.parents)
            if attempt.gate and message.startswith(f"tree {attempt.gate.tree}\n{parents}author "):
                return attempt
    return None


def _approval(state: Snapshot, head: str) -> Approval | None:
    with contextlib.suppress(Unreadable):  # then a person is asked again
        return state.get(Approval, f"{FOLDER}/{head}.json")
    return None


def _accepted(status: CommitStatus, approval: Approval | None) -> CommitStatus:
    if approval and status.state == "pending" and status.description.startswith(UNPROVEN):
        return CommitStatus(status.context, "success", f"{UNPROVEN}, accepted by {approval.by}")
    return status
