"""The ledger's rows, kept for good. Scores derive from them."""

from typing import Literal

from pydantic import AwareDatetime, Field

from school_actions.core.records.base import Difficulty, Name, Outcome, Record, Stored, Verdict
from school_actions.core.records.spend import Spend

PullOutcome = Literal["merged", "edited", "closed", "reverted"]


class Score(Record):
    total: float  # 0 to 100, before the adjustment for difficulty
    parts: dict[str, float] = Field(default_factory=dict)  # they add up to the total

    @property
    def gamed(self) -> bool:
        return "gaming" in self.parts


class Row(Stored):
    """An attempt, or, with a `fate`, a person's later word on one: then it repeats that attempt's row at no cost."""

    task: Name
    attempt: int
    at: AwareDatetime
    cycle: Name = ""  # loop-*
    student: Name
    agent: Name
    model: Name | None = None  # the provider's name for it
    outcome: Outcome
    verdict: Verdict | None = None
    score: Score | None = None  # None: not scored
    difficulty: Difficulty = "medium"
    domain: str = ""
    failures_before: int = 0  # scored attempts at this task that came before and did not succeed
    spend: Spend = Field(default_factory=Spend)
    charged_usd: float = 0  # what counts against the day's budget; the whole reservation if the cost is unknown
    practice: bool = False
    fate: PullOutcome | None = None
    earlier_fate: PullOutcome | None = None  # the word that this one replaces, as when a merge is reverted
    sandbox: Name = ""
