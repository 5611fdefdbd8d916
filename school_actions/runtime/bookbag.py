"""The folder that stages pass along. Each adds its own record and changes no other."""

import os
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from school_actions.core.errors import InputError, SchoolError
from school_actions.core.flow import Records
from school_actions.core.records.base import Stored
from school_actions.core.records.claim import Admission, Preflight, Wording
from school_actions.core.records.exam import Exam, Marks
from school_actions.core.records.gate import Gate
from school_actions.core.records.interruption import Interruption
from school_actions.core.records.memory import Context
from school_actions.core.records.review import Entire, Review
from school_actions.core.records.work import Trajectory, Work

R = TypeVar("R", bound=Stored)
BRIEF, PATCH, CHECKPOINTS = "brief.md", "patch.diff", "checkpoints.bundle"


class Bookbag:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def get(self, kind: type[R], name: str = "") -> R | None:
        name = name or f"{kind.__name__.lower()}.json"
        data = self.read(name)
        try:
            return None if data is None else kind.model_validate_json(data)
        except ValidationError as error:
            raise SchoolError(f"The bookbag's {name} is damaged or from another release. Use /retry.") from error

    def add(self, record: Stored) -> None:
        name = f"{type(record).__name__.lower()}.json"
        if (self.folder / name).exists():
            raise SchoolError(f"The bookbag already has {name}, and a record is never replaced.")
        self.write(name, record.model_dump_json(indent=1).encode())

    def read(self, name: str) -> bytes | None:
        try:
            return (self.folder / name).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, name: str, data: bytes) -> None:
        """Whole or not at all, since a run may die at any point."""
        self.folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        partial = self.folder / f"{name}.partial"
        partial.write_bytes(data)
        os.replace(partial, self.folder / name)

    @property
    def trajectory(self) -> Trajectory | None:
        return self.get(Trajectory)

    def records(self) -> Records:
        if (admission := self.get(Admission)) is None:
            raise InputError(f"{self.folder} holds no admitted task. Run the `admit` action first.")
        return Records(
            admission,
            self.get(Preflight),
            self.get(Context),
            self.get(Work),
            self.get(Gate),
            self.get(Entire),
            self.get(Review),
            self.get(Wording),
            self.get(Exam),
            self.get(Marks),
            interruption=self.get(Interruption),
        )
