"""Choosing the view of a task that the state branch, a pull request or a job's log gets."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from school_actions.core import flow, globs, privacy, views
from school_actions.core.flow import Records
from school_actions.core.issue_file import opaque_id, task_id
from school_actions.core.records.base import Record
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Attempt
from school_actions.core.sanitise import REDACTED, rewritten
from school_actions.repo.disclosure import quotations, screened_gate
from school_actions.runtime.school import School
from school_actions.state import tasks
from school_actions.state.branch import BRANCH

R = TypeVar("R", bound=Record)


def name_local_task(school: School, issue: Issue) -> str:
    """Return the id of an issue file's task, and say where a new one's text will be stored."""
    if stored := {task_id(issue), opaque_id(issue)} & tasks.task_ids(school.state.read()):
        return min(stored)
    if privacy.is_sensitive(school.config.sensitive, issue, files=school.trees.entries(school.policy)):
        return opaque_id(issue)
    school.say(
        f"note: the issue's text is stored on the branch {BRANCH}, which `git push --all` would publish. "
        "The text of a sensitive task is not: see `sensitive` in .github/school.yml."
    )
    return task_id(issue)


def hidden_in(school: School, base: str) -> list[str]:
    """Return the patterns of sensitive paths, if the base has such a file for a test to read."""
    patterns = school.config.sensitive.paths
    return patterns if patterns and any(globs.matches(path, patterns) for path in school.trees.entries(base)) else []


def for_log(school: School, gate: Gate, sensitive: bool) -> Gate:
    return views.public(screened_gate(school.trees, gate, hidden_in(school, gate.base)), sensitive)


def screened(school: School, records: Records, attempt: Attempt) -> Attempt:
    """Return the attempt without what could quote a sensitive file: tests' output, and lines that an agent repeated."""
    base = attempt.claim.base
    if not (hidden := hidden_in(school, base)):
        return attempt
    parts = {name: views.screened(part, hidden) for name, part in vars(records).items() if part}
    if records.gate:
        parts["gate"] = screened_gate(school.trees, records.gate, hidden)
    # Concluded anew, because the summary is made from the parts.
    return unquoted(school, base, flow.conclude(replace(records, **parts), attempt.round, attempt.ended))


def unquoted(school: School, base: str, record: R) -> R:
    """Redact the lines that only sensitive files hold."""
    if not (hidden := hidden_in(school, base)):
        return record
    texts: list[str] = []

    def collect(text: str) -> str:
        texts.append(text)
        return text

    rewritten(record, collect)
    clean: R = rewritten(record, _redacting(quotations(school.trees, base, hidden, "\n".join(texts))))
    return clean


def _redacting(lines: list[str]) -> Callable[[str], str]:
    def redact(text: str) -> str:
        for line in lines:
            text = text.replace(line, REDACTED)
        return text

    return redact
