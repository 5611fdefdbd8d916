"""What a change is asked to prove."""

from dataclasses import dataclass

from school_actions.core.commands import CHORE
from school_actions.core.records.exam import Exam
from school_actions.core.records.issue import Issue


@dataclass(frozen=True)
class Terms:
    """They come from a label, a flag or the examiner, and never from the patch or its author."""

    chore: bool = False  # behaviour must not change: old tests run every changed line, in place of a witness
    obsolete: tuple[str, ...] = ()  # old tests that the issue contradicts: updating them needs no person
    general: bool = False  # the change passed inputs that its author never saw, so it is no special case
    advice: bool = False  # for `school-check`: nothing that only doubts a witness, and no sign of gaming

    @classmethod
    def of(cls, issue: Issue, exam: Exam | None) -> "Terms":
        chore = issue.has_label(CHORE) or bool(exam and exam.chore)
        return cls(chore, tuple(exam.obsolete) if exam and not chore else ())


FIX = Terms()
