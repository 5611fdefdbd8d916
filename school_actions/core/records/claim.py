"""The right to make one attempt, and the controls that decide who gets it."""

from typing import Literal

from pydantic import AwareDatetime, Field

from school_actions.core.config.policy import ShipMode
from school_actions.core.records.base import Difficulty, Name, Record, Stored
from school_actions.core.records.followup import FailedCheck
from school_actions.core.records.gate import Reason
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Spend

Kind = Literal["ship", "scout", "practice"]
# How rebased work gets onto its branch: as one commit in place of the school's own, or by merging the base in.
Rebasing = Literal["replace", "merge"]


class Claimant(Record):
    """A workflow run, or else a process."""

    run: Name | None = None
    attempt: int = 1
    machine: Name = ""  # a digest
    pid: int = 0
    born: Name = ""  # the process's start time, since ids are reused


class Claim(Record):
    """A task and an attempt number key everything that follows. It holds none of the issue's text."""

    task: Name
    attempt: int
    cycle: Name  # loop-*
    runner: Claimant
    started: AwareDatetime
    expires: AwareDatetime
    reserved_usd: float
    kind: Kind
    mode: ShipMode
    sensitive: bool
    student: Name
    agent: Name
    model: Name | None  # a name under `models`
    model_name: Name | None  # the provider's
    role: Name
    why: str  # the Principal's reason
    difficulty: Difficulty
    domain: str
    base: Name
    base_branch: Name
    parent: Name | None = None  # the head of the pull request that this attempt continues
    policy: Name
    provider: Name | None = None  # whose default models apply
    resumes: int | None = None  # the attempt whose patch this one takes up
    rebases: Rebasing | None = None  # set where `base` is newer than what `parent` stands on
    regate: bool = False  # no student works: the work merged cleanly with the new base, and only meets the gate again

    @property
    def key(self) -> tuple[str, int, str]:
        return self.task, self.attempt, self.cycle

    @property
    def parents(self) -> tuple[str, ...]:
        """The parents of the commit that publishes this attempt."""
        if self.parent is None or self.rebases == "replace":
            return (self.base,)
        return (self.parent, self.base) if self.rebases else (self.parent,)


class Claims(Stored):
    claims: list[Claim]


class Hold(Stored):
    reason: str
    by: str = ""
    at: AwareDatetime | None = None


class Windows(Stored):
    until: dict[str, AwareDatetime] = Field(default_factory=dict)


class Guidance(Record):
    """What a person said with `/fix`, or in a review comment that stood then."""

    by: str
    text: str
    path: str | None = None  # of an inline comment
    thread: int | None = None  # where its answer goes
    round: int = 0  # that it was said for


class Admission(Stored):
    claim: Claim
    issue: Issue
    guidance: list[Guidance] = Field(default_factory=list)
    conflicts: list[str] = Field(default_factory=list)  # the paths that a rebase left for the student
    checks: list[FailedCheck] = Field(default_factory=list)
    round: int = 0
    discussion: str = ""  # a digest of the comments that `issue` includes


class Wording(Stored):
    """A model's sentence for what the attempt taught."""

    text: str | None = None
    spend: Spend = Field(default_factory=Spend)


class Preflight(Stored):
    problem: Reason | None = None
    sandbox: str = ""
