"""What people ask of the school, by label, comment, mail or command line."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, cast

from school_actions.core.records.claim import Guidance
from school_actions.core.records.followup import FailedCheck, ForeignPull, Rebase
from school_actions.core.records.issue import Issue

SHIP, SCOUT, HOLD, CHORE = "school", "school:scout", "school:hold", "school:chore"
Name = Literal["approve", "reject", "fix", "retry", "rebase", "hold", "release", "wake"]  # nobody types the last
_COMMAND = re.compile(
    r"/(?:school[ \t]+)?(approve|reject|fix|retry|rebase|hold|release)[.,:!]*(?:\s+(.*))?", re.DOTALL | re.I
)


@dataclass(frozen=True)
class TaskRequest:
    """A wish that a task be worked on.

    start: a label or `school run`, which leaves a done task alone and gives a held one a new round.
    resume: the school's own retry, which takes up a queued task and nothing else.
    retry, fix: a person's new round, also on a done task.
    rebase, mend: a round on published work, for a base that has moved or a check that has failed.
    """

    action: Literal["start", "resume", "retry", "fix", "rebase", "mend"]
    task: str
    issue: Issue | None = None  # as the person saw it; None for the stored one
    sender: str | None = None  # None: whoever runs the command line, or the stored task
    guidance: tuple[Guidance, ...] = ()
    event: str | None = None  # the same for a re-run of the same event
    workflow: str | None = None  # the caller's file, for retries
    base: str | None = None  # practice only
    student: str | None = None  # practice only
    at: datetime | None = None  # when the sender asked, unless by a label
    pull: int | None = None  # the pull request, if that is where it was asked
    foreign: ForeignPull | None = None
    reviews: tuple[int, ...] = ()  # that the guidance comes from
    checks: tuple[FailedCheck, ...] = ()
    rebase: Rebase | None = None

    @property
    def continues(self) -> bool:
        """Whether it asks for a new round that builds on the work so far."""
        return self.action in ("fix", "rebase", "mend")


@dataclass(frozen=True)
class Command:
    name: Name
    text: str = ""
    task: str | None = None  # or else:
    number: int | None = None  # the issue or pull request that was commented on
    on_pull: bool = False
    issue: Issue | None = None  # the event's own copy
    sender: str | None = None  # a login, whose permission is looked up; None where the caller has established it
    by: str = ""  # who to record; default: the sender
    event: str | None = None
    at: datetime | None = None
    workflow: str | None = None

    @property
    def who(self) -> str:
        return self.by or self.sender or "the command line"


def parse_command(body: str) -> tuple[Name, str] | None:
    """Parse a comment that begins with a command. Quoting or mentioning one starts nothing."""
    found = _COMMAND.fullmatch(body.replace("\r\n", "\n").lstrip("\n").rstrip())
    return (cast(Name, found[1].lower()), (found[2] or "").strip()) if found else None
