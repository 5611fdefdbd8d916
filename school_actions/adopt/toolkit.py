"""Which repository the caller workflows fetch the school from. It gets their tokens and keys."""

import re
from dataclasses import dataclass
from typing import Self

from school_actions.core.errors import InputError
from school_actions.core.text import one_line
from school_actions.host import places

_NAME = r"[A-Za-z0-9][A-Za-z0-9_-]*/[A-Za-z0-9_-][A-Za-z0-9_.-]*"
_REF = r"[A-Za-z0-9_][A-Za-z0-9_./+-]*"
_CALL = re.compile(rf"""(?m)^[ \t]*uses:\s*["']?({_NAME})/\.github/workflows/school-[a-z]+\.yml@({_REF})""")


@dataclass(frozen=True)
class Toolkit:
    repository: str  # owner/name
    ref: str

    def __str__(self) -> str:
        return f"{self.repository}@{self.ref}"

    @classmethod
    def parse(cls, text: str) -> Self:
        found = re.fullmatch(rf"({_NAME})@({_REF})", text.strip())
        if found is None or found[1].endswith(".git") or re.search(r"\.\.|//|[./]$", found[2]):
            raise InputError(
                f"--from is {one_line(text, 100)!r}. Give OWNER/NAME@REF, such as acme/loop@v1: "
                "a repository that holds a release of the school, and its tag or commit."
            )
        return cls(found[1], found[2])

    @classmethod
    def called_by(cls, workflow: str) -> Self | None:
        found = _CALL.search(workflow)
        return cls(found[1], found[2]) if found else None

    @classmethod
    def released(cls) -> Self:
        """Return the place that this program was released from."""
        found = cls.called_by(places.shipped("config/workflows/school.yml").read_text(encoding="utf-8"))
        assert found
        return found

    def replacing(self, old: "Toolkit", text: str) -> str:
        """Return a workflow or a config in which whatever was fetched from `old` is fetched from here."""
        name = re.escape(old.repository)
        uses = rf"""(?mi)^([ \t-]*uses:\s*["']?){name}((?:/[\w./-]+)?)@{_REF}(?: # v\d[\w.]*)?"""
        text = re.sub(uses, rf"\g<1>{self.repository}\2@{self.ref}", text)
        return re.sub(rf"/{name}/\S+(/config/school\.schema\.json)", rf"/{self.repository}/{self.ref}\1", text)
