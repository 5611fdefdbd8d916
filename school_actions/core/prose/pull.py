"""The commit, the statuses' words and the pull request: what a maintainer reads before merging."""

from collections.abc import Sequence

from school_actions.core.prose import evidence
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import clip, code, count, dollars, fenced, inline, one_line

VERIFY, REVIEW = "school/verify", "school/review"
UNPROVEN = "Unproven"  # how the description of a status that `/approve` may turn green begins
TRAILER = "School-Task"
_FILES = 8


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


def body(task: Task, attempt: Attempt, files: Sequence[tuple[str, str]], base_moved: bool) -> str:
    """Word the pull request. `files` pairs each changed path with its size of change."""
    assert attempt.gate
    claim = attempt.claim
    parts = [f"Closes #{task.issue.number}."] if task.issue.number and not task.foreign else []
    parts.append(evidence.markdown(attempt.gate))
    if attempt.verdict == "unproven":
        parts.append("**A person must judge this.** Comment `/approve`, `/fix <what to change>` or `/reject`.")
    more = f" and {len(files) - _FILES} more" if len(files) > _FILES else ""
    parts.append("**Changed:** " + ", ".join(f"{code(path)} ({size})" for path, size in files[:_FILES]) + more)
    parts += _review(task, attempt)
    who = f"{code(claim.student)} ({claim.agent}{', ' + inline(claim.model_name) if claim.model_name else ''})"
    tries = count(sum(each.counts for each in task.attempts), "attempt")
    parts.append(f"**Student:** {who}. The task took {tries} and cost {cost(task.spend)}.")
    if attempt.work:
        parts += [f"*{inline(note)}*" for note in attempt.work.notes]
        if attempt.work.message:
            parts.append(evidence.folded("The student's own account (unverified)", fenced(attempt.work.message)))
    moved = (
        f" {code(claim.base_branch)} has moved since; the gate has not seen the newer commits." if base_moved else ""
    )
    parts.append(f"<sub>Tested on {claim.base[:10]}.{moved} Cycle {claim.cycle}.</sub>")
    return "\n\n".join(parts)


def _review(task: Task, attempt: Attempt) -> list[str]:
    review = attempt.review
    line = f"**Review:** {inline(reviewed(attempt))} Entire: {attempt.entire}."
    if review is None:
        return [line]
    if review.exam_run:
        line += f" Hidden exam: {review.exam_run - review.exam_failed} of {review.exam_run} passed."
    items = [evidence.finding_line(finding) for finding in review.findings[:10]]
    items += [f"and {len(review.findings) - 10} more"] if len(review.findings) > 10 else []
    items += [inline(note) for note in review.notes]
    parts = [line, *(["\n".join(f"- {item}" for item in items)] if items else [])]
    shown = [*task.required, *(finding for finding in review.findings if finding.proof == "demonstrated")]
    if tests := list(dict.fromkeys(finding.test for finding in shown if finding.test)):
        offered = "\n\n".join(f"{code(test.path)}\n\n{fenced(clip(test.content, 4000))}" for test in tests[:5])
        parts.append(evidence.folded("Tests with which judges showed a fault, offered for the suite", offered))
    return parts
