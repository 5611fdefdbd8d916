"""What the school remembers, and what it recalled for one brief."""

from typing import Literal

from pydantic import AwareDatetime, Field

from school_actions.core.records.base import Name, Outcome, Record, Stored
from school_actions.core.records.claim import Guidance
from school_actions.core.records.gate import Gate
from school_actions.core.records.review import Finding
from school_actions.core.records.work import Trajectory

Layer = Literal["ambient", "structural", "episodic", "archival"]
LAYERS: tuple[Layer, ...] = ("ambient", "structural", "episodic", "archival")


class RankedFile(Record):
    path: str
    score: float = 0
    why: str = ""


class Item(Record):
    """One thing that a layer put in the brief."""

    source: str  # a path, `path:line`, or a name such as `campus`
    text: str
    why: str
    kind: str = ""  # campus, role, anchor, guide, file, symbol, frame, episode, lesson, or an adapter's name


class Layers(Record):
    ambient: list[Item] = Field(default_factory=list)
    structural: list[Item] = Field(default_factory=list)
    episodic: list[Item] = Field(default_factory=list)
    archival: list[Item] = Field(default_factory=list)

    def of(self, layer: Layer) -> list[Item]:
        items: list[Item] = getattr(self, layer)
        return items


class Context(Stored):
    cycle: str = ""  # loop-*
    files: list[RankedFile] = Field(default_factory=list)
    layers: Layers = Field(default_factory=Layers)
    empty: dict[Layer, str] = Field(default_factory=dict)  # why a layer gave nothing
    left_out: list[str] = Field(default_factory=list)  # the sources of items that did not fit the budget
    notes: list[str] = Field(default_factory=list)  # for a person: failed adapters, unreadable files
    tokens: int = 0  # estimated
    budget: int = 0


class Episode(Stored):
    """One attempt, as `data/trajectories/` keeps it."""

    task: Name
    attempt: int
    cycle: Name = ""  # loop-*
    at: AwareDatetime
    title: str
    issue: str = ""
    student: Name
    outcome: Outcome
    paths: list[str] = Field(default_factory=list)  # what the candidate changed
    gate: Gate | None = None
    findings: list[Finding] = Field(default_factory=list)
    corrections: list[Guidance] = Field(default_factory=list)  # what reviewers asked this round to change
    trajectory: Trajectory | None = None
    diff: str = ""  # clipped, for the board
    wording: str | None = None  # a model's sentence for the gate's facts
    source_commit: Name | None = None  # practice: the commit that the task was mined from
    sensitive: bool = False  # nothing of such an attempt is remembered
    consolidated: bool = False  # set by the sleep that drew its lessons
    overruled: bool = False  # a person later rejected or reverted it


class Lesson(Record):
    """A note in `data/consolidation/`, as it reads now."""

    path: str  # on the state branch
    title: str
    text: str
    kind: str = "note"  # worked, broke, refused, slipped, flaky, corrected; `note` if a person wrote it
    files: list[str] = Field(default_factory=list)
    touched: list[str] = Field(default_factory=list)  # every path that its attempts changed
    evidence: list[str] = Field(default_factory=list)  # a line per attempt, newest first
    cycle: str = ""  # the last that added to it
    seen: int = 0  # how many attempts bear it out
    personal: bool = False  # a person wrote or edited it, so the school leaves it alone


LessonKind = Literal["worked", "broke", "refused", "slipped", "flaky", "corrected"]


class Sighting(Record):
    """One attempt that bears a lesson out."""

    task: Name
    attempt: int
    cycle: Name = ""
    at: AwareDatetime
    title: str
    outcome: Outcome
    tests: list[str] = Field(default_factory=list)
    detail: str = ""  # a command that mattered, the gate's remedy, a judge's finding, or a reviewer's words
    demonstrated: bool = False  # a judge's finding, by a test
    wording: str = ""


class Trace(Record):
    """The facts from which the school writes one lesson."""

    kind: LessonKind
    subject: str = ""  # a reason's code, a kind of fault, or a test file
    files: list[str] = Field(default_factory=list)
    touched: list[str] = Field(default_factory=list)
    test_files: list[str] = Field(default_factory=list)  # the lesson goes when they do
    sightings: list[Sighting] = Field(min_length=1)  # the newest few, newest first
    seen: int = 1
    landed: bool = False  # one of its files has been on the base, so that their absence now means they are gone
    clean_runs: int = 0  # verified changes to its files since it was last seen
    digest: Name = ""  # of the note as the school last wrote it


class Register(Stored):
    """`data/lessons.json`. It is how the school knows that a person edited or deleted a note."""

    lessons: dict[str, Trace] = Field(default_factory=dict)  # by path
    deleted: list[Name] = Field(default_factory=list)  # by a person, and never written again
