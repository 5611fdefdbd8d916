"""What memory is told of an attempt."""

from school_actions.core import globs, views
from school_actions.core.flow import Records
from school_actions.core.records.memory import Episode
from school_actions.core.records.task import Attempt
from school_actions.core.text import clip, lenient
from school_actions.runtime import audience
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School

_ISSUE_CHARACTERS, _DIFF_CHARACTERS = 8000, 20_000


def is_private(school: School, attempt: Attempt) -> bool:
    """A change to a sensitive path is sensitive, whatever the task."""
    paths = attempt.work.paths if attempt.work else []
    return attempt.claim.sensitive or any(globs.matches(path, school.config.sensitive.paths) for path in paths)


def episode_of(school: School, bag: Bookbag, records: Records, attempt: Attempt) -> Episode:
    admission = records.admission
    claim, issue = attempt.claim, admission.issue
    saw_sensitive_paths = school.config.sensitive.paths and not school.config.hidden_from_student(claim.student)
    episode = Episode(
        task=claim.task,
        attempt=claim.attempt,
        cycle=claim.cycle,
        at=attempt.ended,
        title=issue.title,
        issue=clip(school.sanitiser.text(issue.body), _ISSUE_CHARACTERS),
        student=claim.student,
        outcome=attempt.outcome,
        paths=attempt.work.paths if attempt.work else [],
        gate=attempt.gate and views.trimmed(attempt.gate),
        findings=attempt.review.findings if attempt.review else [],
        trajectory=None if saw_sensitive_paths else bag.trajectory,
        corrections=[said for said in admission.guidance if said.round == admission.round] if claim.parent else [],
        diff=clip(school.sanitiser.text(lenient((bag.read(PATCH) or b"")[: 10 * _DIFF_CHARACTERS])), _DIFF_CHARACTERS),
        wording=records.wording.text if records.wording else None,
        source_commit=issue.ref if claim.kind == "practice" else None,
        sensitive=is_private(school, attempt),
    )
    return audience.unquoted(school, claim.base, episode)
