"""The two statuses that a verdict and a review come to. No I/O."""

from collections.abc import Mapping

from school_actions.core.prose import evidence
from school_actions.core.prose.pull import REVIEW, UNPROVEN, VERIFY
from school_actions.core.records.gate import Gate
from school_actions.forge.base import Status, StatusState
from school_actions.loop.gating.ticket import Answer, Ticket

RUNNING = "The gate is running."
PASSED, VETOED = "No veto from", "Vetoed"  # how the description of the judges' own answer begins
_AGAIN = "See the run, then dispatch school-gate again."


def running() -> list[Status]:
    return [Status(context, "pending", RUNNING) for context in (VERIFY, REVIEW)]


def not_started() -> list[Status]:
    return [Status(context, "error", f"The gate could not start. {_AGAIN}") for context in (VERIFY, REVIEW)]


def concluded(ticket: Ticket, gate: Gate | None, answer: Answer | None, before: Mapping[str, Status]) -> list[Status]:
    """`before`, in the merge queue, holds the statuses of the pull request's own head."""
    verify = _verify(ticket, gate, before.get(VERIFY))
    return [verify] if ticket.review == "settled" else [verify, _review(ticket, verify, answer, before.get(REVIEW))]


def _verify(ticket: Ticket, gate: Gate | None, before: Status | None) -> Status:
    if gate is None or gate.base != ticket.base:
        return Status(VERIFY, "error", f"The gate gave no verdict. {_AGAIN}")
    codes = ", ".join(dict.fromkeys(reason.code for reason in gate.reasons))
    said, on = codes if ticket.sensitive else evidence.headline(gate), f"on {ticket.base[:7]}"
    if gate.verdict == "verified":
        return Status(VERIFY, "success", f"Verified {on}: {evidence.headline(gate)}")
    if gate.verdict == "failed":
        return Status(VERIFY, "failure", f"Failed {on}: {said}")
    if gate.verdict == "unrunnable":
        return Status(VERIFY, "error", f"Unrunnable {on}: {said}")
    if not ticket.proof:
        return Status(VERIFY, "success", f"{UNPROVEN} {on}: {said}")
    if not ticket.queued:
        return Status(VERIFY, "pending", f"{UNPROVEN} {on}, waiting for /approve: {codes}")
    # No comment reaches the queue's commit, so nothing waits there.
    if before and before.state == "success":
        return Status(VERIFY, "success", f"{UNPROVEN} {on}, but #{ticket.pull} passed or was approved: {codes}")
    return Status(
        VERIFY, "failure", f"{UNPROVEN}, and #{ticket.pull} is not approved. Approve it, then queue it again."
    )


def _review(ticket: Ticket, verify: Status, answer: Answer | None, before: Status | None) -> Status:
    if ticket.queued and before and before.state == "success":
        return Status(REVIEW, "success", f"As on #{ticket.pull}: {before.description}")
    if ticket.review == "off":
        return Status(REVIEW, "success", "Not reviewed: the judges do not read this pull request (review.pulls).")
    if ticket.review == "carried":
        return Status(REVIEW, "failure", f"#{ticket.pull} has not passed its review. Queue it again when it has.")
    if verify.state in ("failure", "error"):
        return Status(REVIEW, verify.state, "Not reviewed: nobody reads a change that did not pass the gate.")
    if ticket.review == "person":
        return _waiting(ticket.why)
    if answer is None:
        return Status(REVIEW, "error", f"The judges gave no answer. {_AGAIN}")
    if answer.status == "stopped":
        return _waiting(answer.words)
    outcomes: dict[str, tuple[StatusState, str]] = {"passed": ("success", PASSED), "vetoed": ("failure", f"{VETOED}:")}
    state, start = outcomes.get(answer.status, ("error", "Not reviewed:"))
    return Status(REVIEW, state, f"{start} {answer.words}")


def _waiting(why: str) -> Status:
    """`/approve` looks for its own name in the description, so that comes before anything that may be cut."""
    return Status(REVIEW, "pending", f"Not reviewed, waiting for /approve. {why}")
