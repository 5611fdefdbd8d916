"""A project of the repository, and the failure to set one up."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from school_actions.core.errors import SchoolError
from school_actions.core.records.gate import Reason

Blame = Literal["base", "patch"]


class SetupFailed(SchoolError):
    """`blame` is "patch" only if the base could be set up and the candidate could not."""

    def __init__(self, reason: Reason, blame: Blame = "base") -> None:
        super().__init__(f"{reason.message} {reason.remedy}".strip())
        self.reason = reason
        self.blame = blame


@dataclass(frozen=True)
class Check:
    """A command that is judged by its exit code."""

    name: str
    command: str
    files: tuple[str, ...] = ()  # for a lock file's check: it runs only if one of these changed, and on them as written


@dataclass(frozen=True)
class Project:
    path: str  # "" is the root
    language: str  # the name of its folder under languages/
    test: str  # a shell command, from config or detected on the base
    configured: bool = False  # whether `test` is from config
    build: str | None = None
    junit: str | None = None
    seconds: float = 1200
    setup: str | None = None  # from config
    services: Sequence[str] = ()
    checks: tuple[Check, ...] = ()
    coverage_tool: str | None = None  # its folder, as jobs see it
    variables: Mapping[str, str] = field(default_factory=dict, hash=False)
