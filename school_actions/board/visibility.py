"""Which text may be shown. The state holds none of a sensitive task, but the rules may have tightened since."""

import re
from collections.abc import Iterable, Set
from dataclasses import dataclass

from school_actions.core import globs, privacy
from school_actions.core.config.policy import Sensitive
from school_actions.core.records.memory import Lesson
from school_actions.core.records.task import Attempt, Task


@dataclass(frozen=True)
class Visibility:
    rules: Sensitive
    public: bool  # anyone may read the site, so it shows facts and no text at all

    def of_task(self, task: Task) -> bool:
        """Whether its title, reason and guidance may be shown."""
        return not (self.public or task.sensitive or privacy.is_sensitive(self.rules, task.issue))

    def of_attempt(self, attempt: Attempt) -> bool:
        """Of a task whose text may be shown."""
        return not (attempt.claim.sensitive or self._hides(attempt.work.paths if attempt.work else ()))

    def of_lesson(self, lesson: Lesson, withheld: Set[str]) -> bool:
        """A lesson quotes the tasks that taught it. `withheld` are the ids of those that show no text."""
        if self.public or self.rules.all or self._hides([*lesson.files, *lesson.touched]):
            return False
        return withheld.isdisjoint(re.findall(r"[\w-]+", " ".join([lesson.text, *lesson.evidence])))

    def _hides(self, paths: Iterable[str]) -> bool:
        return bool(self.rules.paths) and any(globs.matches(path, self.rules.paths) for path in paths)
