"""The one interface to GitHub and to plain local git.

Every write can be repeated without a second effect, since a run may die, or a reply be lost, after any of them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from school_actions.core.errors import InputError, SchoolError
from school_actions.core.records.issue import Issue
from school_actions.host.git import Git, Remote

StatusState = Literal["pending", "success", "failure", "error"]


class ForgeError(SchoolError):
    """The forge did not answer or did not agree; a later try may work."""


class Refused(ForgeError):
    """The forge will not do this until a person changes something. The message says what."""


class BranchMoved(Refused):
    """The branch holds commits that are not ours."""


class WorkflowsRefused(Refused):
    """The commit holds a workflow file that no branch has, as when the default branch changed one meanwhile."""


class PullsForbidden(Refused):
    """The repository does not let Actions open pull requests."""


class IssueGone(InputError):
    """It was deleted or moved to another repository, or never was."""


@dataclass(frozen=True)
class Pull:
    number: int
    url: str
    title: str
    body: str
    state: Literal["open", "merged", "closed"]
    draft: bool
    author: str
    author_is_bot: bool
    labels: tuple[str, ...]
    head: str  # commit
    head_branch: str
    fork: bool
    base_branch: str
    merge_commit: str | None = None
    reviewers: tuple[str, ...] = ()  # whose review is asked for: logins, and teams as `owner/team`


@dataclass(frozen=True)
class CommitStatus:
    context: str
    state: StatusState
    description: str
    at: datetime | None = field(default=None, compare=False)  # when it was posted


@dataclass(frozen=True)
class Remark:
    """One of our review comments."""

    body: str
    path: str | None = None
    line: int | None = None


@dataclass(frozen=True)
class Proposal:
    """A commit to publish. It exists in `source`, a git directory of our own."""

    source: Git
    commit: str
    branch: str
    lease: str | None  # what we last pushed there; None if we never did
    signed: bool = False


class Forge(Protocol):
    name: Literal["github", "local"]
    remote: Remote | None  # where branches, the state branch among them, live; None: in the repository itself

    def default_branch(self) -> str: ...

    def may_write(self, user: str) -> bool: ...

    def issue(self, number: int) -> Issue: ...

    def labelled(self, label: str) -> list[Issue]:
        """The open issues, never pull requests, that have the label."""

    def labeller(self, number: int, label: str) -> str | None:
        """Who last added the label; None for a bot, or if the issue's text was edited afterwards."""

    def push(self, proposal: Proposal) -> str:
        """Put the commit's tree on the branch and return the branch's head. Never erases what is not ours."""

    def set_statuses(self, commit: str, statuses: Sequence[CommitStatus]) -> None: ...

    def statuses(self, commit: str) -> list[CommitStatus]:
        """The newest of each context."""

    def propose(self, branch: str, base: str, title: str, body: str, draft: bool, head: str = "") -> Pull | None:
        """Open a pull request, or update the branch's open one. None where there are no pull requests.

        One that a person has already merged or closed at the commit `head` is returned as it is.
        """

    def pull(self, number: int) -> Pull: ...

    def recent_pulls(self) -> list[Pull]:
        """The hundred that changed last, open or not, in one call."""

    def mark_ready(self, number: int) -> None: ...

    def close_pull(self, number: int) -> None: ...

    def advise(self, number: int, commit: str, body: str, remarks: Sequence[Remark]) -> None:
        """Post one review for the commit, with inline comments where the diff has those lines."""

    def show(self, number: int, key: str, body: str, known: int | None = None) -> int | None:
        """Write the one comment that has this key, or edit it in place, and return its id."""

    def tell(self, number: int, key: str, body: str) -> None:
        """Add a new comment, unless one with this key is there."""

    def dispatch(self, workflow: str, task: str) -> None:
        """Start the caller's workflow file on the default branch, with the input `task`."""

    def run_alive(self, run: str, attempt: int) -> bool | None:
        """Whether that attempt of a workflow run is still going; None if this forge cannot know."""

    def run_conclusion(self, run: str, attempt: int) -> str | None:
        """How that attempt of a workflow run ended, such as `cancelled`."""

    def job_conclusions(self, run: str, attempt: int) -> dict[str, str]:
        """How each of its jobs ended, by the name that the job has in its own workflow."""

    def artifact(self, run: str, prefix: str) -> bytes | None:
        """The one file in the run's newest artifact whose name has the prefix. None if there is none to be had."""

    def delete_artifacts(self, run: str, prefix: str) -> None: ...

    def compare_url(self, base: str, branch: str) -> str | None:
        """A link that opens the pull request by hand."""
