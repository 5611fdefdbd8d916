"""What a brief asks of memory, and what a layer answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from school_actions.core.records.issue import Issue
from school_actions.core.records.memory import Item


@dataclass(frozen=True)
class Query:
    issue: Issue
    tree: str  # the code that the student will see
    policy: str  # the commit that the campus, the roles and the repository's own guides come from
    role: str = "student"
    task: str = ""  # its own earlier attempts are left out: the brief has a section for them
    cycle: str = ""
    hidden: Sequence[str] = ()  # patterns of paths that the reader must not learn of
    amnesia: bool = False  # practice: no episodes and no lessons
    sensitive: bool = False  # the issue may go to no model that is not zero-retention


@dataclass(frozen=True)
class LayerResult:
    """What one layer offers, best first."""

    items: list[Item] = field(default_factory=list)
    why_empty: str = ""
    notes: list[str] = field(default_factory=list)
