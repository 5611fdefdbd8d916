"""The design's words, and what all records have in common."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

FORMAT = 1

IDENTIFIER = "identifier"
# What other records or git refer to. It comes from the config, git or the school, and is never sanitised.
Name = Annotated[str, IDENTIFIER]

Verdict = Literal["verified", "unproven", "failed", "unrunnable"]
Outcome = Literal[
    "accepted", "unproven", "rejected", "no_work", "crashed", "declined", "reported", "unavailable", "stopped"
]
TaskState = Literal["queued", "working", "done", "held"]
Difficulty = Literal["easy", "medium", "hard", "blocker"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed. Pydantic alone would accept a misspelt name, and change nothing."""
        if unknown := changes.keys() - type(self).model_fields.keys():
            raise TypeError(f"{type(self).__name__} has no field {', '.join(sorted(unknown))}")
        return self.model_copy(update=changes)


class Stored(Record):
    """A record that is a file of its own. One from a newer release does not validate."""

    format: int = Field(default=FORMAT, ge=1, le=FORMAT)
