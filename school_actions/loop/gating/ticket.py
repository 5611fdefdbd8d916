"""What the jobs of school-gate.yml hand one another. It travels as job outputs, which no other job can replace."""

import base64
from typing import Literal, TypeVar

from school_actions.core.errors import SchoolError
from school_actions.core.records.base import Record
from school_actions.core.records.gate import Gate
from school_actions.core.records.review import Review
from school_actions.core.text import clip, count, one_line

R = TypeVar("R", bound=Record)
_KEPT = 10  # of each list: a job's inputs are environment variables, of at most 128 KiB


class Ticket(Record):
    """What `find` decided, from the default branch and from GitHub alone."""

    pull: int
    head: str
    base: str
    policy: str
    queued: bool = False
    proof: bool = False  # unproven work waits for `/approve`
    private: bool = False  # `verify.fetch` gets its token
    sensitive: bool = False
    chore: bool = False
    # person: `/approve` stands in for the judges; carried: the queued pull request's counts; settled: it has one
    review: Literal["off", "judges", "person", "carried", "settled"] = "off"
    why: str = ""  # that a person stands in
    usd: float = 0
    reservation: str = ""


class Answer(Record):
    """What of a review reaches a status."""

    status: str
    words: str
    usd: float | None


def brief(gate: Gate) -> Gate:
    """What the statuses and the judges need of a verdict."""

    def names(tests: list[str]) -> list[str]:
        return [one_line(test, 120) for test in tests[:_KEPT]]

    reasons, notes = (
        [r.but(message=one_line(r.message), remedy="", detail="", path=r.path and r.path[:100]) for r in some[:_KEPT]]
        for some in (gate.reasons, gate.notes)
    )
    witnesses = [w.but(test=one_line(w.test, 120), before=clip(w.before, 300)) for w in gate.witnesses[:_KEPT]]
    lists = {name: names(getattr(gate, name)) for name in ("fail_to_pass", "regressions", "flaky")}
    return gate.but(reasons=reasons, notes=notes, witnesses=witnesses, **lists)


def words_of(review: Review) -> str:
    if review.status == "passed":
        return f"{', '.join(review.judges)}."
    if vetoes := [finding for finding in review.findings if finding.vetoes]:
        return f"{count(len(vetoes), 'finding')}. {vetoes[0].summary[:200]}"
    if review.stop:
        return review.stop.detail[:200]
    if review.outage:
        return review.outage.detail[:200]
    return "review.pulls asks for judges, and no model or judge is configured."


def encode(record: Record) -> str:
    """The runner prints a step's inputs, and what tests and judges wrote has no place there."""
    return base64.b64encode(record.model_dump_json().encode()).decode()


def decode(kind: type[R], text: str) -> R | None:
    """None if the job gave nothing that can be read, which is never a pass."""
    try:
        return kind.model_validate_json(base64.b64decode(text, validate=True))
    except ValueError:
        return None


def needed(kind: type[R], text: str) -> R:
    if (record := decode(kind, text)) is None:
        raise SchoolError(f"The {kind.__name__.lower()} from an earlier job is missing. Re-run all jobs.")
    return record
