"""What a student is asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Order:
    task: str
    student: str  # a name under `students`
    brief: str
    start: str  # a tree: the base's, or an earlier round's
    usd: float
    scout: bool = False
    sensitive: bool = False
    files: Sequence[str] = ()  # ranked, for agents that must be handed files
    checkpoints: Path | None = None  # where to put a git bundle of the student's Entire checkpoints, if it made any
