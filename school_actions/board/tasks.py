"""Tasks as the page lists them."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from school_actions.board.facts import BoardState, Visibility
from school_actions.core.prose.comments import next_step
from school_actions.core.records.claim import Claim
from school_actions.core.records.task import Cause, Task
from school_actions.core.text import dollars, one_line

_CAUSES: dict[Cause, str] = {
    "hold": "Stopped by the hold",
    "paused": "Paused",
    "attempts": "Out of attempts",
    "question": "Question",
    "approval": "Needs approval",
    "outage": "Outage",
    "budget": "Over budget",
    "policy": "Stopped by policy",
    "publish": "Not published",
    "state": "Damaged state",
    "rejected": "Rejected",
    "duplicate": "Already has a PR",
    "checks": "Red CI",
}
_TITLE_CHARACTERS, _REASON_CHARACTERS = 300, 600


@dataclass(frozen=True, slots=True)
class Line:
    """All but `task` is safe to show."""

    task: Task
    told: bool  # whether its text may be shown
    key: str  # its anchor, and its name among the details
    label: str
    title: str
    status: str
    reason: str
    step: str  # what a person can do
    cost: str
    links: list[tuple[str, str]]
    pull: int | None

    @property
    def needs_person(self) -> bool:
        return self.task.state == "held" and self.task.cause != "rejected" and self.task.kind != "practice"

    @property
    def answer_at(self) -> tuple[str, str] | None:
        """The link to where a person answers: the pull request for an approval, and otherwise the issue."""
        return self.links[-1 if self.task.cause == "approval" else 0] if self.links else None


def lines(facts: BoardState, visibility: Visibility) -> list[Line]:
    """List the tasks, the last changed first."""
    claims = {claim.task: claim for claim in facts.claims}
    found = [_line(facts, visibility, task, claims) for task in facts.tasks]
    return sorted(found, key=lambda line: line.task.updated, reverse=True)


def _line(facts: BoardState, visibility: Visibility, task: Task, claims: Mapping[str, Claim]) -> Line:
    told, issue = visibility.of_task(task), task.issue
    mark = hashlib.sha256(task.id.encode()).hexdigest()[:8]  # an id may repeat a file's name
    key = task.id if told or issue.number or task.id.startswith("task-") else f"task-{mark}"
    costs = [attempt.spend.usd for attempt in task.attempts]
    unnamed = f"Issue {issue.number}" if issue.number else "Task"
    if not visibility.public:
        unnamed = "Sensitive task" if facts.config else "Hidden until the config can be read"
    step = next_step(task.but(id=key if key == task.id else "TASK"), on_github=issue.number is not None)
    reason_told = told and all(map(visibility.of_attempt, task.attempts[-1:]))  # the reason quotes the last attempt
    return Line(
        task=task,
        told=told,
        key=key,
        label=f"#{issue.number}" if issue.number else key,
        title=one_line(issue.title, _TITLE_CHARACTERS) if told else unnamed,
        status=_status(task, claims.get(task.id), facts.now),
        reason=one_line(task.reason, _REASON_CHARACTERS) if reason_told else "",
        step="" if visibility.public else step,
        cost=dollars(None if None in costs else sum(filter(None, costs))),
        links=_links(task, facts.url),
        pull=task.published.pull if task.published else None,
    )


def _status(task: Task, claim: Claim | None, now: datetime) -> str:
    if task.state == "held":
        return _CAUSES.get(task.cause, task.cause.capitalize()) if task.cause else "Held"
    if task.state == "working":
        return "Working" if claim is None else "Overdue" if claim.expires < now else f"With {claim.student}"
    if task.state == "queued":
        return "Waiting" if task.not_before and task.not_before > now else "Queued"
    if task.fate:
        return task.fate.capitalize()
    if task.published:
        return "PR open" if task.published.pull else "On a branch"
    return "Reported" if task.kind == "scout" else "Done"


def _links(task: Task, repository: str | None) -> list[tuple[str, str]]:
    links, shipped = [], task.published
    if repository and task.issue.number:
        links.append((f"Issue #{task.issue.number}", f"{repository}/issues/{task.issue.number}"))
    if shipped and shipped.pull and shipped.url:
        links.append((f"Pull request #{shipped.pull}", shipped.url))
    return [(name, url) for name, url in links if url.startswith(("https://", "http://"))]
