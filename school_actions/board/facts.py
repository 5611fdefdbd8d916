"""What a board is made from, and which of its text may be shown."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, field
from datetime import date, datetime

from school_actions.core import globs, privacy
from school_actions.core.config.policy import Sensitive
from school_actions.core.config.root import Config
from school_actions.core.records.audit import Audit
from school_actions.core.records.claim import Claim, Hold
from school_actions.core.records.ledger import Row
from school_actions.core.records.memory import Episode, Lesson
from school_actions.core.records.task import Attempt, LastCycle, Task


@dataclass(frozen=True)
class BoardState:
    """The committed state, as far as it could be read."""

    name: str  # the repository's
    now: datetime
    url: str | None = None  # the repository's page
    commit: str | None = None  # of the state branch
    config: Config | None = None  # None: it cannot be read
    files: Sequence[str] = ()  # of the repository, as far as they bear on what is sensitive
    problems: Sequence[str] = ()  # each needs a person
    hold: Hold | None = None
    tasks: Sequence[Task] = ()
    claims: Sequence[Claim] = ()
    rows: Sequence[Row] = ()
    judged: Sequence[tuple[date, float]] = ()  # what judges cost outside any task
    windows: Mapping[str, datetime] = field(default_factory=dict)  # exhausted, and until when
    episodes: Sequence[Episode] = ()
    lessons: Sequence[Lesson] = ()
    patches: Mapping[str, str] = field(default_factory=dict)  # by their place in `Task.patches`
    audit: Audit | None = None
    pulse: LastCycle | None = None


@dataclass(frozen=True)
class Visibility:
    rules: Sensitive  # as they are now, which may be tighter than when the text was stored
    public: bool  # anyone may read the site, so it shows facts and no text at all
    files: Sequence[str] = ()

    def of_task(self, task: Task) -> bool:
        """Whether its title, reason and guidance may be shown."""
        return not (self.public or task.sensitive or privacy.is_sensitive(self.rules, task.issue, files=self.files))

    def of_attempt(self, attempt: Attempt) -> bool:
        """Whether its text may be shown, given that its task's may."""
        return not (attempt.claim.sensitive or self._hides(attempt.work.paths if attempt.work else ()))

    def of_lesson(self, lesson: Lesson, withheld: Set[str]) -> bool:
        """Whether it may be shown. It quotes tasks, and `withheld` are the ids of those that show no text."""
        if self.public or self.rules.all or self._hides([*lesson.files, *lesson.touched]):
            return False
        return withheld.isdisjoint(re.findall(r"[\w-]+", " ".join([lesson.text, *lesson.evidence])))

    def _hides(self, paths: Iterable[str]) -> bool:
        return bool(self.rules.paths) and any(globs.matches(path, self.rules.paths) for path in paths)
