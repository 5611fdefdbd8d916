"""What the audit observed."""

from typing import Literal

from pydantic import AwareDatetime

from school_actions.core.records.base import Record, Stored

PATH = "data/audit.json"


class Control(Record):
    id: str
    rule: int  # of the design's ten
    promise: str
    status: Literal["in_force", "broken", "unknown"]
    evidence: str


class Audit(Stored):
    at: AwareDatetime
    controls: list[Control]

    @property
    def broken(self) -> list[Control]:
        return [control for control in self.controls if control.status == "broken"]
