"""The commit's trailers and the statuses' words."""

from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import dollars, one_line

VERIFY, REVIEW = "school/verify", "school/review"
UNPROVEN = "Unproven"  # how the description of a status that `/approve` may turn green begins
TRAILER = "School-Task"


def trailers(task: Task, attempt: Attempt) -> str:
    named = {TRAILER: task.id, "School-Student": one_line(attempt.claim.student), "School-Verdict": attempt.verdict}
    return "".join(f"{key}: {value}\n" for key, value in named.items())


def reviewed(attempt: Attempt) -> str:
    if attempt.claim.mode == "direct-PR":
        return "Not reviewed: a person approves in the judges' place (/approve)."
    if attempt.review is None or attempt.review.status == "not_reviewed":
        return "Not reviewed: no model or judge is configured."
    return f"No veto from {', '.join(attempt.review.judges)}."


def cost(spend: Spend) -> str:
    words = f"{dollars(spend.usd)}{' (estimated)' if spend.estimated and spend.usd is not None else ''}"
    words += f", {spend.tokens:,} tokens" if spend.tokens else ""
    return words + (f", {dollars(spend.subscription_usd)} of a subscription" if spend.subscription_usd else "")
