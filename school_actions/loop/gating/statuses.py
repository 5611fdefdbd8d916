"""The two statuses that a verdict and a review come to. No I/O."""

from collections.abc import Mapping

from school_actions.core import views
from school_actions.core.prose import evidence
from school_actions.core.prose.pull import REVIEW, UNPROVEN, VERIFY
from school_actions.core.records.gate import Gate
from school_actions.forge.base import CommitStatus, StatusState
from school_actions.loop.gating.ticket import Answer, Ticket

RUNNING = "The gate is running."
PASSED, VETOED = "No veto from", "Vetoed"  # how the description of the judges' own answer begins
_AGAIN = "See the run, then dispatch school-gate again."


def running() -> list[CommitStatus]:
    return [CommitStatus(context, "pending", RUNNING) for context in (VERIFY, REVIEW)]


def not_started() -> list[CommitStatus]:
    return [CommitStatus(context, "error", f"The gate could not start. {_AGAIN}") for context in (VERIFY, REVIEW)]


def concluded(
    ticket: Ticket, gate: Gate | None, answer: Answer | None, before: Mapping[str, CommitStatus]
) -> list[CommitStatus]:
    """`before`, in the merge queue, holds the statuses of the pull request's own head."""
    verify = _verify(ticket, gate, before.get(VERIFY))
    return [verify] if ticket.review == "settled" else [verify, _review(ticket, verify, answer, before.get(REVIEW))]


def _verify(ticket: Ticket, gate: Gate | None, before: CommitStatus | None) -> CommitStatus:
    if gate is None or gate.base != ticket.base:
        return CommitStatus(VERIFY, "error", f"The gate gave no verdict. {_AGAIN}")
    codes = ", ".join(dict.fromkeys(reason.code for reason in gate.reasons))
    said, on = evidence.headline(views.public(gate, ticket.sensitive)), f"on {ticket.base[:7]}"
    if gate.verdict == "verified":
        return CommitStatus(VERIFY, "success", f"Verified {on}: {evidence.headline(gate)}")
    if gate.verdict == "failed":
        return CommitStatus(VERIFY, "failure", f"Failed {on}: {said}")
    if gate.verdict == "unrunnable":
        return CommitStatus(VERIFY, "error", f"Unrunnable {on}: {said}")
    if not ticket.proof:
        return CommitStatus(VERIFY, "success", f"{UNPROVEN} {on}: {said}")
    if not ticket.queued:
        return CommitStatus(VERIFY, "pending", f"{UNPROVEN} {on}, waiting for /approve: {codes}")
    # No comment reaches the queue's commit, so nothing waits there.
    if before and before.state == "success":
        return CommitStatus(VERIFY, "success", f"{UNPROVEN} {on}, but #{ticket.pull} passed or was approved: {codes}")
    return CommitStatus(
        VERIFY, "failure", f"{UNPROVEN}, and #{ticket.pull} is not approved. Approve it, then queue it again."
    )


def _review(ticket: Ticket, verify: CommitStatus, answer: Answer | None, before: CommitStatus | None) -> CommitStatus:
    if ticket.queued and before and before.state == "success":
        return CommitStatus(REVIEW, "success", f"As on #{ticket.pull}: {before.description}")
    if ticket.review == "off":
        return CommitStatus(REVIEW, "success", "Not reviewed: the judges do not read this pull request (review.pulls).")
    if ticket.review == "carried":
        return CommitStatus(REVIEW, "failure", f"#{ticket.pull} has not passed its review. Queue it again when it has.")
    if verify.state in ("failure", "error"):
        return CommitStatus(REVIEW, verify.state, "Not reviewed: nobody reads a change that did not pass the gate.")
    if ticket.review == "person":
        return _waiting(ticket.why)
    if answer is None:
        return CommitStatus(REVIEW, "error", f"The judges gave no answer. {_AGAIN}")
    if answer.status == "stopped":
        return _waiting(answer.words)
    outcomes: dict[str, tuple[StatusState, str]] = {"passed": ("success", PASSED), "vetoed": ("failure", f"{VETOED}:")}
    state, start = outcomes.get(answer.status, ("error", "Not reviewed:"))
    return CommitStatus(REVIEW, state, f"{start} {answer.words}")


def _waiting(why: str) -> CommitStatus:
    """`/approve` looks for its own name in the description, so that comes before anything that may be cut."""
    return CommitStatus(REVIEW, "pending", f"Not reviewed, waiting for /approve. {why}")
