"""What the audit observed."""

from typing import Literal

from pydantic import AwareDatetime

from school_actions.core.records.base import Name, Record, Stored

PATH = "data/audit.json"


class Control(Record):
    id: Name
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
