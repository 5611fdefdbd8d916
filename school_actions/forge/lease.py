"""Deciding whether a branch may be moved, the same way on every forge."""

from school_actions.forge.base import BranchMoved, Proposal, Refused
from school_actions.host.git import Git


def ref_of(proposal: Proposal) -> str:
    """The branch's full name. Git decides what a valid name is."""
    ref = f"refs/heads/{proposal.branch}"
    if proposal.source.maybe("check-ref-format", ref) is None:
        raise Refused(f"Git does not allow {proposal.branch!r} as a branch name.")
    return ref


def content(git: Git, commit: str) -> tuple[str, ...]:
    """A commit's tree, then its parents: what makes it the same work, whoever signed it and when."""
    header = git.text("cat-file", "commit", commit).partition("\n\n")[0]
    return tuple(line.split()[1] for line in header.splitlines() if line.startswith(("tree ", "parent ")))


def moved(proposal: Proposal, tip: str) -> BranchMoved:
    return BranchMoved(
        f"The branch {proposal.branch} is at {tip[:12]}, which the school did not put there, so it was left alone. "
        "Rename or delete that branch, then retry."
    )
