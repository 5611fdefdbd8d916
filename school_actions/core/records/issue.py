"""What a person asked for."""

import hashlib
from typing import Literal

from pydantic import Field

from school_actions.core.records.base import Name, Record


class Issue(Record):
    title: str
    body: str = ""
    labels: list[str] = Field(default_factory=list)
    source: Literal["github", "file", "beads", "practice"] = "file"
    number: int | None = None
    ref: Name = ""  # the file's name, the bead's id, or the commit that practice was mined from
    open: bool = True
    author: Name = ""  # a login

    @property
    def text(self) -> str:
        return f"{self.title}\n\n{self.body}".strip()

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.text.encode(errors="replace")).hexdigest()

    def has_label(self, label: str) -> bool:
        return label.casefold() in (own.casefold() for own in self.labels)
