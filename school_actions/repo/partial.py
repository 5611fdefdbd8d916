"""What partial and shallow clones lack: the files of a commit, and its tags."""

import contextlib
import os

from school_actions.core.errors import SchoolError
from school_actions.host.git import Git, GitError, Remote, complaint

_QUIET = ("--quiet", "--no-tags", "--no-write-fetch-head", "--recurse-submodules=no")
_VERSION = "*[0-9].[0-9]*"


def fetch_missing(user: Git, own: Git, commit: str) -> None:
    """Fetch into the user's clone all that it lacks of one commit: its folders in one go, then its files in one go."""
    asked: list[str] = []
    while missing := _missing(own, commit):
        remote = _promisor(user)
        wanted = "".join(f"{oid}\n" for oid in missing).encode()
        fetch = ("-c", "fetch.negotiationAlgorithm=noop", "fetch", *_QUIET, "--filter=blob:none", "--stdin", remote)
        done = user.attempt(*fetch, stdin=wanted)
        if done.returncode or missing == asked:
            raise SchoolError(
                f"This partial clone lacks files of {commit[:12]}, and {remote} did not send them ({complaint(done)}). "
                "Try again when it can be reached, or clone without --filter."
            )
        asked = missing


def tags_of(user: Git, remote: Remote | None, commit: str) -> list[str]:
    """List the commit's nearest tag and its nearest version. For a shallow clone, the remote's highest version."""
    found = {user.maybe("describe", "--tags", "--abbrev=0", f"--match={match}", commit) for match in ("*", _VERSION)}
    if remote and not any(found) and user.text("rev-parse", "--is-shallow-repository") == "true":
        with contextlib.suppress(GitError):  # the copies then have no tag, like the clone
            listing = ("ls-remote", "--tags", "--refs", "--sort=version:refname", "--", remote.url, _VERSION)
            names = os.fsdecode(user.reaching(remote).run(*listing, seconds=60)).split()
            found = {name.removeprefix("refs/tags/") for name in names[-1:]}
    return sorted(tag for tag in found if tag and user.maybe("check-ref-format", f"refs/tags/{tag}") is not None)


def _missing(own: Git, commit: str) -> list[str]:
    listed = own.maybe("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit) or ""
    return sorted(line[1:] for line in listed.splitlines() if line.startswith("?"))


def _promisor(user: Git) -> str:
    keys = (user.maybe("config", "--name-only", "--get-regexp", r"^remote\..*\.promisor$") or "").splitlines()
    return keys[0].removeprefix("remote.").removesuffix(".promisor") if keys else "origin"
