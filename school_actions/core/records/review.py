"""What the judges and Entire found."""

import hashlib
from typing import Literal

from pydantic import Field

from school_actions.core.records.base import Record, Stored
from school_actions.core.records.spend import Outage, Spend, Stop

Severity = Literal["CRITICAL", "HIGH", "MEDIUM", "LOW"]


class WrittenTest(Record):
    """A test file written by a judge or a teacher."""

    path: str
    content: str
    seal: str = ""  # a digest of the content as it was run

    def sealed(self) -> "WrittenTest":
        return self.but(seal=hashlib.sha256(self.content.encode()).hexdigest()[:12])

    @property
    def altered(self) -> bool:
        """Whether the sanitiser has changed it since, so that it may no longer assert what it did."""
        return self.seal not in ("", self.sealed().seal)


class Finding(Record):
    judge: str  # cto, coo, second, entire, exam, or earlier (a test demonstrated against an earlier attempt)
    severity: Severity
    summary: str
    path: str | None = None
    line: int | None = None
    kind: str = ""  # the kind of fault, in a few words
    test: WrittenTest | None = None
    proof: Literal["untested", "demonstrated", "refuted"] = "untested"
    detail: str = ""

    @property
    def vetoes(self) -> bool:
        return self.severity in ("CRITICAL", "HIGH") and self.proof != "refuted"


class Strike(Record):
    """A test of the exam that the CTO found to demand what the issue does not."""

    test: str
    why: str
    path: str = ""


class ExamFiles(Record):
    """An exam in the form that the first state format kept on the branch. None is written any more."""

    files: list[WrittenTest] = Field(default_factory=list)


class Opinion(Record):
    """One answer of one judge, kept so that a resumed review does not pay for it again."""

    question: str  # a digest of who was asked what
    findings: list[Finding] = Field(default_factory=list)


class Entire(Stored):
    status: Literal["ran", "not_run", "unavailable", "stopped"]
    note: str = ""
    findings: list[Finding] = Field(default_factory=list)
    spend: Spend = Field(default_factory=Spend)
    outage: Outage | None = None
    stop: Stop | None = None
    sandbox: str = ""


class Review(Stored):
    status: Literal["passed", "vetoed", "not_reviewed", "unavailable", "stopped"]
    judges: list[str] = Field(default_factory=list)  # who answered, as "cto (model)"
    findings: list[Finding] = Field(default_factory=list)  # Entire's included
    opinions: list[Opinion] = Field(default_factory=list)  # only if the review was cut short
    exam: ExamFiles | None = None
    struck: list[Strike] = Field(default_factory=list)
    exam_run: int = 0
    exam_failed: int = 0
    notes: list[str] = Field(default_factory=list)
    refused_by: list[str] = Field(default_factory=list)  # models, on safety grounds
    spend: Spend = Field(default_factory=Spend)  # Entire's not included
    outage: Outage | None = None
    stop: Stop | None = None
    sandbox: str = ""
