"""The gate's verdict and its evidence."""

from typing import Literal

from pydantic import Field

from school_actions.core.records.base import Name, Record, Stored, Verdict


class Reason(Record):
    code: Name
    message: str
    remedy: str = ""
    path: str | None = None
    line: int | None = None
    detail: str = ""  # the output that shows it


class Witness(Record):
    test: str
    before: str = ""  # how it failed on the base's code


class Evidence(Record):
    """What became of one kind of evidence. It names no file and no test."""

    kind: Name  # a key of `core.reasons.KINDS`
    title: str
    status: Literal["held", "objected", "not_run"]
    summary: str = ""
    figures: dict[str, int] = Field(default_factory=dict)
    codes: list[Name] = Field(default_factory=list)  # of the gate's reasons and notes that bear on it


class Gate(Stored):
    verdict: Verdict
    base: Name  # commit
    tree: Name | None  # the candidate; None if the patch did not apply
    chore: bool = False  # it was gated as one
    evidence: list[Evidence] = Field(default_factory=list)
    reasons: list[Reason] = Field(default_factory=list)  # why it is not `verified`
    notes: list[Reason] = Field(default_factory=list)  # worth knowing, and decide nothing
    fail_to_pass: list[str] = Field(default_factory=list)
    regressions: list[str] = Field(default_factory=list)
    flaky: list[str] = Field(default_factory=list)
    witnesses: list[Witness] = Field(default_factory=list)
    tests_run: int = 0
    provable: bool = False  # unproven, but a further attempt could prove it with a test
    gaming: bool = False  # tampering, or gaming that a run showed; a sign in the source text is not enough
    seconds: float = 0
    sandbox: Name = ""
