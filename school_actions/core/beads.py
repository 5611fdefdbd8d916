"""Beads as issues: what `bd ready --json` prints, and the JSONL export."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from pydantic import Field, ValidationError

from school_actions.core import limits
from school_actions.core.errors import InputError
from school_actions.core.records.base import Record
from school_actions.core.records.issue import Issue
from school_actions.core.text import decode

EXPORT = ".beads/issues.jsonl"
EXPORT_BYTES = 64 * limits.MIB

_NOT_WORK = ("merge-request", "gate", "molecule", "message", "agent", "role", "rig")  # which `bd ready` leaves out


class _Link(Record):
    depends_on_id: str = ""
    type: str = "blocks"
    metadata: Any = None  # JSON, or a string of it

    @property
    def any_child_will_do(self) -> bool:
        return "any-children" in str(self.metadata)


class Bead(Record):
    id: str = Field(pattern=r"^\w[\w.:-]{0,99}$")  # it is passed to `bd`, so it must not look like a flag
    title: str = Field(min_length=1)
    priority: int = 2
    description: str = ""
    design: str = ""
    acceptance_criteria: str = ""
    notes: str = ""
    status: str = "open"
    issue_type: str = "task"
    pinned: bool = False
    ephemeral: bool = False
    assignee: str = ""
    labels: list[str] = Field(default_factory=list)
    defer_until: datetime | None = None
    dependencies: list[_Link] = Field(default_factory=list)

    @property
    def is_active(self) -> bool:
        return self.status.lower() not in ("closed", "pinned")

    @property
    def is_work(self) -> bool:
        return self.issue_type.lower() not in _NOT_WORK and not (self.pinned or self.ephemeral)

    def as_issue(self) -> Issue:
        more = {"Design": self.design, "Acceptance criteria": self.acceptance_criteria, "Notes": self.notes}
        body = "\n\n".join([self.description, *(f"## {name}\n\n{text}" for name, text in more.items() if text)])
        if len(body) > limits.ISSUE_BYTES:
            raise InputError(f"The bead {self.id} is over the limit of 1 MiB for an issue. Shorten it.")
        return Issue(title=self.title, body=body.strip(), labels=self.labels, source="beads", ref=self.id)


def parse_listing(text: str) -> list[Bead]:
    """Parse a bare array, or one in the envelope of later versions."""
    try:
        listed = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError("`bd ready --json` did not print JSON. Run it by hand to see why.") from error
    return _beads(listed.get("data") if isinstance(listed, dict) else listed, "`bd ready --json`")


def parse_export(data: bytes, name: str = EXPORT) -> list[Bead]:
    """Parse JSON values, a line each, spread out or in an array. The last word on an id wins."""
    if len(data) > EXPORT_BYTES:
        raise InputError(f"{name} is over the limit of {EXPORT_BYTES // limits.MIB} MiB. Export fewer issues.")
    text, decoder = decode(data, name), json.JSONDecoder()
    found: dict[str, Bead] = {}
    place, line = 0, 1
    while place < len(text):
        end = place + 1
        if not (text[place].isspace() or text[place] == ","):
            try:
                value, end = decoder.raw_decode(text, place)
            except (ValueError, RecursionError) as error:
                raise InputError(f"{name}, line {line}: not valid JSON. Write it again with `bd export`.") from error
            found |= {b.id: b for b in _beads(value if isinstance(value, list) else [value], f"{name}, line {line}")}
        line, place = line + text.count("\n", place, end), end
    return list(found.values())


def ready(beads: Iterable[Bead], now: datetime) -> list[Bead]:
    """List the open, unassigned beads that nothing defers or blocks, the most urgent first."""
    known = {bead.id: bead for bead in beads}

    children: dict[str, list[Bead]] = {}
    for bead in known.values():
        for link in bead.dependencies:
            if link.type == "parent-child":
                children.setdefault(link.depends_on_id, []).append(bead)

    def blocks(link: _Link) -> bool:
        if link.type == "waits-for":  # the other's children, not the other itself
            active = [child.is_active for child in children.get(link.depends_on_id, [])]
            return any(active) and (all(active) or not link.any_child_will_do)
        other = known.get(link.depends_on_id)
        return link.type in ("blocks", "conditional-blocks") and other is not None and other.is_active

    def blocked(bead: Bead) -> bool:
        seen, line = {bead.id}, [bead]
        for each in line:
            for link in each.dependencies:
                other = known.get(link.depends_on_id)
                if blocks(link):
                    return True
                if other and link.type == "parent-child" and other.id not in seen:
                    seen.add(other.id)
                    line.append(other)
        return False

    def due(bead: Bead) -> bool:
        until = bead.defer_until
        return until is None or (until if until.tzinfo else until.replace(tzinfo=UTC)) <= now

    free = (bead for bead in known.values() if bead.status.lower() == "open" and not bead.assignee and due(bead))
    return sorted((bead for bead in free if bead.is_work and not blocked(bead)), key=lambda bead: bead.priority)


def _beads(values: Any, where: str) -> list[Bead]:
    if not isinstance(values, list | None) or not all(isinstance(value, Mapping) for value in values or ()):
        raise InputError(f"{where}: expected Beads issues as JSON objects. Write them again with `bd export`.")
    items = [{key.strip().lower(): v for key, v in value.items() if v not in (None, "")} for value in values or ()]
    try:
        return [Bead.model_validate(item) for item in items if item.get("_type", "issue") == "issue"]
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{where}: `{first['loc'][0]}` is missing or wrong ({first['msg']}). Correct it.") from error
