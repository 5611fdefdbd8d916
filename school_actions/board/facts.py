"""What a board is made from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime

from school_actions.core.config.root import Config
from school_actions.core.records.audit import Audit
from school_actions.core.records.claim import Claim, Hold
from school_actions.core.records.ledger import Row
from school_actions.core.records.memory import Episode, Lesson
from school_actions.core.records.task import Pulse, Task


@dataclass(frozen=True)
class BoardState:
    """The committed state, as far as it could be read."""

    name: str  # the repository's
    now: datetime
    url: str | None = None  # the repository's page
    commit: str | None = None  # of the state branch
    config: Config | None = None  # None: it cannot be read
    problems: Sequence[str] = ()  # each needs a person
    hold: Hold | None = None
    tasks: Sequence[Task] = ()
    claims: Sequence[Claim] = ()
    rows: Sequence[Row] = ()
    judged: Sequence[tuple[date, float]] = ()  # what judges cost outside any task, in the last week
    windows: Mapping[str, datetime] = field(default_factory=dict)  # exhausted, and until when
    episodes: Sequence[Episode] = ()
    lessons: Sequence[Lesson] = ()
    patches: Mapping[str, str] = field(default_factory=dict)  # by their place in `Task.patches`
    audit: Audit | None = None
    pulse: Pulse | None = None
