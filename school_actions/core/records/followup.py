"""What a round after the first pull request is about."""

from school_actions.core.records.base import Name, Record


class FailedCheck(Record):
    """A job of the repository's own CI that failed on the pull request and passes on its base."""

    job: int
    name: str
    step: str = ""
    url: str = ""
    log: str = ""  # only in a bookbag: the state branch never holds it


class Rebase(Record):
    """A round that brings work onto the tip of its base branch."""

    attempt: int  # that made the work
    needs_student: bool = False  # even if it merges cleanly: that did not pass, or a person asks for more


class ForeignPull(Record):
    """A pull request that the school did not open, and was asked to add to."""

    number: int
    branch: Name
    base_branch: Name
