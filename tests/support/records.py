"""Records for tests of the pure decisions."""

from datetime import UTC, datetime, timedelta

from school_actions.core.records.claim import Claim, Claimant
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import Row, Score
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Attempt, Task

NOW = datetime(2026, 1, 2, 12, tzinfo=UTC)
ISSUE = Issue(title="mean() rounds down", number=7, source="github")
RUNNER = Claimant(run="1")


def claim(**changes):
    fields = {
        "task": "issue-7", "attempt": 1, "cycle": "loop-1", "runner": RUNNER, "started": NOW,
        "expires": NOW + timedelta(hours=1), "reserved_usd": 3, "kind": "ship", "mode": "no-mistakes",
        "sensitive": False, "student": "ada", "agent": "command", "model": None, "model_name": None,
        "role": "Student", "why": "First.", "difficulty": "medium", "domain": "", "base": "b" * 40,
        "base_branch": "main", "policy": "b" * 40,
    }  # fmt: skip
    return Claim(**fields | changes)


def task(**changes):
    return Task(id="issue-7", issue=ISSUE, digest=ISSUE.digest, created=NOW, updated=NOW).but(**changes)


def attempt(outcome, number=1, student="ada", model=None, **changes):
    made = claim(attempt=number, student=student, model=model)
    return Attempt(claim=made, round=1, ended=NOW, outcome=outcome, summary=outcome, spend=Spend()).but(**changes)


def row(number=1, **changes):
    fields = {"student": "ada", "agent": "command", "outcome": "accepted", "score": Score(total=80), "charged_usd": 0.5}
    return Row(task=f"issue-{number}", attempt=1, at=NOW, **fields).but(**changes)
