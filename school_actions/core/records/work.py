"""What a student did."""

from typing import Literal

from pydantic import Field

from school_actions.core.records.base import Name, Record, Stored
from school_actions.core.records.spend import Outage, Spend, Stop


class Step(Record):
    kind: Literal["message", "command", "output", "status"]
    text: str


class Trajectory(Stored):
    """Any agent's run, in one format."""

    agent: Name
    steps: list[Step] = Field(default_factory=list)


class Work(Stored):
    ending: Literal["done", "blocked", "failed", "timeout", "silent"]  # silent: no terminal status
    message: str = ""  # the student's own last word, or the supervisor's account of the crash
    tree: Name | None = None  # the candidate; None if nothing changed
    paths: list[str] = Field(default_factory=list)
    answers: dict[int, str] = Field(default_factory=dict)  # to review threads, by their ids
    report: str | None = None  # a scout's
    spend: Spend = Field(default_factory=Spend)
    outage: Outage | None = None  # outranks `ending`
    stop: Stop | None = None  # outranks `ending`
    refusal: str | None = None  # why the patch may go no further, such as a secret in it
    seconds: float = 0
    sandbox: Name = ""
    notes: list[str] = Field(default_factory=list)  # for the person: fall-backs, host runs
