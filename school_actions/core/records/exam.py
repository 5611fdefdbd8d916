"""The exam: tests written from the issue and the base, and how a candidate fared in them."""

from pydantic import Field

from school_actions.core.records.base import Record, Stored
from school_actions.core.records.gate import Reason
from school_actions.core.records.review import Strike, WrittenTest
from school_actions.core.records.spend import Outage, Spend, Stop


class ExamFile(WrittenTest):
    shown: bool = False  # it holds the issue's own example, and goes to the student


class Purpose(Record):
    """What the examiner says of one test."""

    test: str  # its id or its name
    checks: str = ""  # the kind of behaviour
    basis: str = ""  # what demands it: the issue, the docs or today's behaviour


class Exam(Stored):
    """Set once for each statement of a task. It is never on the state branch."""

    question: str = ""  # a digest of the issue and what maintainers added; empty if it is to be set again
    files: list[ExamFile] = Field(default_factory=list)
    purposes: list[Purpose] = Field(default_factory=list)
    summary: str = ""  # what is wrong today, in a sentence
    obsolete: list[str] = Field(default_factory=list)  # old tests that the issue contradicts
    chore: bool = False  # the issue asks for no change of behaviour
    struck: list[Strike] = Field(default_factory=list)
    problem: str = ""  # why it has no files
    not_reproduced: list[str] = Field(default_factory=list)  # the tests of the example, if all pass on the base
    kept: bool = False  # it comes from an earlier attempt, and so what follows is empty
    spend: Spend = Field(default_factory=Spend)
    stop: Stop | None = None
    outage: Outage | None = None  # one that ends the attempt before its student starts
    refused_by: list[str] = Field(default_factory=list)  # models, on safety grounds

    @property
    def shown(self) -> list[ExamFile]:
        """The files for the student. One with a struck test would hold it to that test."""
        faulty = {strike.path for strike in self.struck}
        return [file for file in self.files if file.shown and file.path not in faulty]


class Mark(Record):
    """One test of the exam, on the base and on a candidate."""

    test: str
    path: str
    shown: bool
    passed_before: bool
    passed: bool
    before: str = ""  # how it failed on the base
    after: str = ""  # and on the candidate


class Marks(Stored):
    """It names hidden tests and their inputs, so it stays in the bookbag."""

    tests: list[Mark] = Field(default_factory=list)
    problem: Reason | None = None  # the exam could not be run, through no fault of the patch

    @property
    def failures(self) -> list[Mark]:
        return [mark for mark in self.tests if not mark.passed]


class ExamReport(Record):
    """What anyone may know of an attempt's exam."""

    summary: str = ""
    problem: str = ""
    chore: bool = False
    examples: list[Mark] = Field(default_factory=list)
    fixed: int = 0  # failed on the base, and pass
    kept: int = 0  # passed on the base, and still do
    failed: int = 0
    struck: list[Strike] = Field(default_factory=list)
    offered: list[WrittenTest] = Field(default_factory=list)  # the hidden files, once the work is accepted
