"""Which tasks are sensitive, and what of a task or an attempt may be stored."""

import re
from collections.abc import Iterable

from school_actions.core import globs
from school_actions.core.config.policy import Sensitive
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Finding
from school_actions.core.records.task import Attempt
from school_actions.core.text import clip

WITHHELD = "(withheld: the task is sensitive)"
_KEPT = 50  # of each list of tests


def is_sensitive(rules: Sensitive, issue: Issue, more: str = "", files: Iterable[str] = ()) -> bool:
    """`files` are the repository's, so that a path with spaces, or a file named without its folder, is seen too."""
    if rules.all or any(issue.has_label(label) for label in rules.labels):
        return True
    if not rules.paths:
        return False
    text = f"{issue.text}\n{more}".replace("\\", "/")
    words = {word.rstrip(".") for word in re.findall(r"[\w./@+-]+", text) if len(word) < 500}
    named = {"/".join(word.split("/")[cut:]) for word in words for cut in range(min(word.count("/"), 20) + 1)}
    if any(globs.matches(word, rules.paths) for word in named if "/" in word or "." in word):
        return True
    paths = list(files)
    hidden = {path for path in paths if globs.matches(path, rules.paths)}
    open_names = {path.rpartition("/")[2] for path in paths if path not in hidden}
    own_names = {name for path in hidden if "." in (name := path.rpartition("/")[2])} - open_names
    return bool(own_names & named) or any("/" in path and path in text for path in hidden)


def stored_issue(issue: Issue, sensitive: bool) -> Issue:
    return issue.but(title=WITHHELD, body="") if sensitive else issue


def stored_attempt(attempt: Attempt, sensitive: bool) -> Attempt:
    if sensitive:
        return _withheld(attempt)
    return attempt.but(gate=trimmed(attempt.gate)) if attempt.gate else attempt


def trimmed(gate: Gate) -> Gate:
    """Enough for a person and for the next brief."""
    reasons = [reason.but(detail=clip(reason.detail, 3000)) for reason in gate.reasons[:20]]
    lists = {name: getattr(gate, name)[:_KEPT] for name in ("fail_to_pass", "regressions", "flaky")}
    return gate.but(reasons=reasons, **lists)


def _withheld(attempt: Attempt) -> Attempt:
    """Facts only: nothing that the issue, the student, a test or a judge wrote."""
    work, gate, review = attempt.work, attempt.gate, attempt.review
    if work:
        work = work.but(message="", report=None, paths=[], refusal=work.refusal and WITHHELD)
    if gate:
        reasons = [Reason(code=reason.code, message=f"{reason.code} {WITHHELD}") for reason in gate.reasons[:20]]
        gate = gate.but(reasons=reasons, notes=[], fail_to_pass=[], regressions=[], flaky=[], witnesses=[])
    if review:
        found = [Finding(judge=f.judge, severity=f.severity, summary=WITHHELD, proof=f.proof) for f in review.findings]
        review = review.but(findings=found, opinions=[], exam=None, notes=[], outage=None)
    outage = attempt.outage
    if outage and outage.kind in ("judge", "agent", "provider"):  # these can quote output
        outage = outage.but(detail=f"The {outage.kind} was unavailable {WITHHELD}.")
    summary = outage.detail if outage else attempt.summary if attempt.stop else f"{attempt.outcome} {WITHHELD}"
    work = work and work.but(outage=work.outage and outage)
    return attempt.but(summary=summary, outage=outage, work=work, gate=gate, review=review)
