"""The right to make one attempt, and the controls that decide who gets it."""

from typing import Literal

from pydantic import AwareDatetime, Field

from school_actions.core.config.policy import ShipMode
from school_actions.core.records.base import Difficulty, Record, Stored
from school_actions.core.records.gate import Reason
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Spend

Kind = Literal["ship", "scout", "practice"]


class Claimant(Record):
    """A workflow run, or else a process."""

    run: str | None = None
    attempt: int = 1
    machine: str = ""  # a digest
    pid: int = 0
    born: str = ""  # the process's start time, since ids are reused


class Claim(Record):
    """A task and an attempt number key everything that follows. It holds none of the issue's text."""

    task: str
    attempt: int
    cycle: str  # loop-*
    runner: Claimant
    started: AwareDatetime
    expires: AwareDatetime
    reserved_usd: float
    kind: Kind
    mode: ShipMode
    sensitive: bool
    student: str
    agent: str
    model: str | None  # a name under `models`
    model_name: str | None  # the provider's
    role: str
    why: str  # the Principal's reason
    difficulty: Difficulty
    domain: str
    base: str
    base_branch: str
    parent: str | None = None  # the head of the pull request that this attempt continues
    policy: str
    provider: str | None = None  # whose default models apply
    resumes: int | None = None  # the attempt whose patch this one takes up

    @property
    def key(self) -> tuple[str, int, str]:
        return self.task, self.attempt, self.cycle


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


class Admission(Stored):
    claim: Claim
    issue: Issue
    guidance: list[Guidance] = Field(default_factory=list)


class Wording(Stored):
    """A model's sentence for what the attempt taught."""

    text: str | None = None
    spend: Spend = Field(default_factory=Spend)


class Preflight(Stored):
    problem: Reason | None = None
    sandbox: str = ""
