"""What models cost, and the ways in which they are not there."""

from typing import Literal

from pydantic import AwareDatetime

from school_actions.core.records.base import Name, Record


class Spend(Record):
    usd: float | None = 0.0  # None: some call had no price, so the cost is unknown
    subscription_usd: float = 0.0  # the list price of calls that a plan paid for; never part of `usd`
    subscription_tokens: int = 0  # the share of `tokens` that a plan paid for, known even where the list price is not
    calls: int = 0
    input_tokens: int = 0  # cache tokens included
    output_tokens: int = 0  # reasoning tokens included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    estimated: bool = False  # some call was cut short or reported no usage

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Spend") -> "Spend":
        summed = (name for name in Spend.model_fields if name not in ("usd", "estimated"))
        return Spend(
            usd=None if self.usd is None or other.usd is None else self.usd + other.usd,
            estimated=self.estimated or other.estimated,
            **{name: getattr(self, name) + getattr(other, name) for name in summed},
        )


class Outage(Record):
    """Something that an attempt needed was not there. It is never the student's fault."""

    kind: Literal[
        "rate_limit", "overload", "window", "balance", "key", "account", "refusal", "retention", "provider",
        "agent", "gate", "judge", "run",
    ]  # fmt: skip
    detail: str  # the cause and the fix, for a person
    model: Name | None = None  # a name under `models`
    until: AwareDatetime | None = None

    @property
    def is_busy(self) -> bool:
        """Whether the provider only had too much to do, so that the same model is worth waiting for."""
        return self.kind in ("rate_limit", "overload")


class Stop(Record):
    """Why running work was ended from outside."""

    kind: Literal["hold", "budget", "cancelled", "person", "not_reproduced"]
    detail: str
