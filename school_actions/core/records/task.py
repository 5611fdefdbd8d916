"""A task as the state branch keeps it."""

from typing import Literal

from pydantic import AwareDatetime, Field

from school_actions.core.records.base import Name, Outcome, Record, Stored, TaskState, Verdict
from school_actions.core.records.claim import Claim, Claimant, Guidance, Kind
from school_actions.core.records.exam import ExamReport
from school_actions.core.records.followup import FailedCheck, ForeignPull, Rebase
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import PullOutcome, Score
from school_actions.core.records.review import ExamFiles, Finding, Review
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.core.records.work import Work

LAST_CYCLE = "data/cycle.json"

# Why a task is held. `release` queues the first two.
Cause = Literal[
    "hold",
    "paused",
    "attempts",
    "question",
    "approval",
    "outage",
    "budget",
    "policy",
    "publish",
    "state",
    "rejected",
    "cancelled",
    "duplicate",
    "checks",
]


class Attempt(Record):
    claim: Claim
    round: int
    ended: AwareDatetime
    outcome: Outcome
    summary: str
    spend: Spend
    score: Score | None = None
    outage: Outage | None = None
    stop: Stop | None = None
    work: Work | None = None
    gate: Gate | None = None
    review: Review | None = None
    exam: ExamReport | None = None
    refused_by: list[str] = Field(default_factory=list)  # models that would not examine or judge it
    swept: bool = False  # its run was gone before it could report
    entire: str = ""  # whether Entire ran, in words

    @property
    def number(self) -> int:
        return self.claim.attempt

    @property
    def verdict(self) -> Verdict | None:
        return self.gate.verdict if self.gate else None

    @property
    def counts(self) -> bool:
        """Whether it is one of the four."""
        return self.outcome not in ("unavailable", "stopped")


class Owed(Record):
    """Committed before it is acted on, and struck off afterwards."""

    kind: Literal["publish", "comment", "report", "notice", "source", "look"]
    key: Name = ""
    text: str = ""
    sent: list[Name] = Field(default_factory=list)  # the channels that a notice has reached


class Delivery(Record):
    key: Name
    channel: Name
    at: AwareDatetime


class Published(Record):
    attempt: int
    branch: Name
    head: Name
    pull: int | None = None
    url: Name | None = None
    merge: Name | None = None  # the commit that merged it
    title: str = ""
    opened: AwareDatetime | None = None
    reminded: bool = False  # that it waits for a review
    unwanted: bool = False  # it was closed because its issue was dropped, which says nothing of the work


class Approval(Stored):
    """A person accepted one commit. The verdict stays what it was."""

    commit: Name
    by: str
    at: AwareDatetime
    pull: int | None = None


class Task(Stored):
    id: Name
    issue: Issue  # sanitised; without its text if the task is sensitive
    digest: Name  # of the issue's text as it was asked
    kind: Kind = "ship"
    sensitive: bool = False
    asked_by: Name | None = None
    asked_at: AwareDatetime | None = None  # when a person last asked for a round; None: when `asked_by` labelled it
    asked_on: int | None = None  # the pull request, if that is where the round was asked for
    foreign: ForeignPull | None = None
    created: AwareDatetime
    updated: AwareDatetime

    state: TaskState = "queued"
    reason: str = ""
    cause: Cause | None = None
    paused: str | None = None  # this task's own hold: who set it, and why
    not_before: AwareDatetime | None = None
    dispatched: AwareDatetime | None = None
    dispatches: int = 0  # since a run last took it up
    workflow: Name | None = None  # the caller's file, for retries
    runner: Claimant | None = None  # who wrote last, and is presumed to be doing what is owed
    events: list[Name] = Field(default_factory=list)  # already acted on, so that a re-run is no new request

    round: int = 1  # a person's retry starts a new round of four
    continues: bool = False  # whether this round builds on the published branch
    guidance: list[Guidance] = Field(default_factory=list)
    reviews: list[int] = Field(default_factory=list)  # of the pull request, that a round has taken in
    threads: list[int] = Field(default_factory=list)  # of those reviews, that wait for an answer
    checks: list[FailedCheck] = Field(default_factory=list)  # that this round is to mend
    check_rounds: int = 0  # since a person last asked for a round
    rebase: Rebase | None = None
    duplicates: list[int] = Field(default_factory=list)  # other pull requests for the issue, that a person knows of
    discussion: str = ""  # a digest of the comments that the last attempt was given
    left_out: list[str] = Field(default_factory=list)  # of the conversation: what and why, without its text
    attempts: list[Attempt] = Field(default_factory=list)
    resume: int | None = None  # the attempt whose patch still needs the gate or the judges
    candidate: int | None = None  # the attempt whose patch may be published
    patches: dict[int, Name] = Field(default_factory=dict)  # by attempt: a path on this branch, or a ref
    exam: ExamFiles | None = None
    exam_ref: Name | None = None  # where the exam is kept, off this branch
    required: list[Finding] = Field(default_factory=list)  # demonstrated: their tests must pass from now on

    owed: list[Owed] = Field(default_factory=list)
    notices: int = 0
    deliveries: list[Delivery] = Field(default_factory=list)
    comment: int | None = None
    published: Published | None = None
    approval: Approval | None = None
    fate: PullOutcome | None = None

    @property
    def this_round(self) -> list[Attempt]:
        return [attempt for attempt in self.attempts if attempt.round == self.round]

    @property
    def spend(self) -> Spend:
        return sum((attempt.spend for attempt in self.attempts), Spend())

    @property
    def unfinished(self) -> Attempt | None:
        """The attempt whose student was cut off by its provider, if the files that it left are still kept."""
        for attempt in reversed(self.attempts):
            if attempt.counts or attempt.gate:
                return None
            if attempt.outage and attempt.outage.model and attempt.number in self.patches:
                return attempt
        return None

    def attempt(self, number: int) -> Attempt:
        return next(attempt for attempt in self.attempts if attempt.number == number)

    @property
    def branch(self) -> str | None:
        """The branch that further work goes on."""
        return self.foreign.branch if self.foreign else self.published.branch if self.published else None

    def owes(self, kind: str) -> bool:
        return any(owed.kind == kind for owed in self.owed)

    @property
    def owes_work(self) -> bool:
        """Whether finished work waits to be handed over, so that no new attempt is due."""
        return self.owes("publish") or self.owes("report")


class Watched(Record):
    """Published work whose fate is still of interest."""

    head: Name
    pull: int | None = None
    merge: Name | None = None
    fate: PullOutcome | None = None


class Agenda(Stored):
    """Derived from the tasks, so that no run has to read them all."""

    open: list[Name] = Field(default_factory=list)  # queued, stopped by a hold, or owed something
    watched: dict[str, Watched] = Field(default_factory=dict)


class LastCycle(Stored):
    """When the cycle last ran."""

    at: AwareDatetime
    ignored: list[int] = Field(default_factory=list)  # labelled issues that nobody with write access asked for
