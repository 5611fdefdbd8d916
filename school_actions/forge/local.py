"""Plain local git as a forge: work becomes a branch of the user's repository, and there is nobody to write to."""

from collections.abc import Sequence
from typing import Literal

from school_actions.core.errors import InputError
from school_actions.core.records.issue import Issue
from school_actions.core.text import lenient, one_line
from school_actions.forge import lease
from school_actions.forge.base import CommitStatus, ForgeError, Proposal, Pull, Refused, Remark
from school_actions.host.git import Git, Remote

_NO_GITHUB = "needs GitHub. Set GITHUB_TOKEN, and GITHUB_REPOSITORY unless `origin` is there; or use --issue-file."


class LocalForge:
    def __init__(self, user: Git) -> None:
        self.name: Literal["github", "local"] = "local"
        self.remote: Remote | None = None
        self._user = user

    def default_branch(self) -> str:
        return self._user.maybe("symbolic-ref", "--quiet", "--short", "HEAD") or "HEAD"

    def may_write(self, user: str) -> bool:
        """Whoever runs the school here can already write to the repository."""
        return True

    def issue(self, number: int) -> Issue:
        raise InputError(f"Reading issue #{number} {_NO_GITHUB}")

    def labelled(self, label: str) -> list[Issue]:
        return []

    def labeller(self, number: int, label: str) -> str | None:
        return None

    def push(self, proposal: Proposal) -> str:
        ref = lease.ref_of(proposal)
        tip = self._user.find_commit(ref)
        if tip and lease.content(self._user, tip) == lease.content(proposal.source, proposal.commit):
            return tip
        if tip and tip != proposal.lease:
            raise lease.moved(proposal, tip)
        if f"branch {ref}" in self._user.text("worktree", "list", "--porcelain").splitlines():
            raise Refused(f"The branch {proposal.branch} is checked out. Switch to another branch, then retry.")
        self._copy(proposal)
        done = self._user.attempt("update-ref", "-m", "school", ref, proposal.commit, tip or "")
        if done.returncode:
            raise Refused(f"The branch {proposal.branch} could not be written: {one_line(lenient(done.stderr), 400)}")
        return proposal.commit

    def _copy(self, proposal: Proposal) -> None:
        """Move the objects as a pack: a push would run the user's receive hooks."""
        parents = lease.content(proposal.source, proposal.commit)[1:]
        wanted = [proposal.commit, *(f"^{parent}" for parent in parents if self._user.find_commit(parent))]
        revisions = "".join(f"{line}\n" for line in wanted).encode()
        pack = proposal.source.run("pack-objects", "--quiet", "--revs", "--stdout", stdin=revisions)
        self._user.run("unpack-objects", "-q", stdin=pack)

    def set_statuses(self, commit: str, statuses: Sequence[CommitStatus]) -> None:
        return None

    def statuses(self, commit: str) -> list[CommitStatus]:
        return []

    def propose(self, branch: str, base: str, title: str, body: str, draft: bool, head: str = "") -> Pull | None:
        return None

    def pull(self, number: int) -> Pull:
        raise ForgeError(f"Reading pull request #{number} {_NO_GITHUB}")

    def recent_pulls(self) -> list[Pull]:
        return []

    def mark_ready(self, number: int) -> None:
        return None

    def close_pull(self, number: int) -> None:
        return None

    def advise(self, number: int, commit: str, body: str, remarks: Sequence[Remark]) -> None:
        return None

    def show(self, number: int, key: str, body: str, known: int | None = None) -> int | None:
        return None

    def tell(self, number: int, key: str, body: str) -> None:
        return None

    def dispatch(self, workflow: str, task: str) -> None:
        raise Refused(f"Starting the workflow {workflow} {_NO_GITHUB}")

    def run_alive(self, run: str, attempt: int) -> bool | None:
        return None

    def run_conclusion(self, run: str, attempt: int) -> str | None:
        return None

    def job_conclusions(self, run: str, attempt: int) -> dict[str, str]:
        return {}

    def artifact(self, run: str, prefix: str) -> bytes | None:
        return None

    def delete_artifacts(self, run: str, prefix: str) -> None:
        return None

    def compare_url(self, base: str, branch: str) -> str | None:
        return None
