"""The student's copy of the repository: what goes in, and what is taken out as the candidate."""

import os
from collections.abc import Sequence

from school_actions.core import globs
from school_actions.core.sanitise import NOT_SECRET, Sanitiser
from school_actions.core.text import one_line
from school_actions.repo.trees import SUBMODULE, Change, Trees

ALONE = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}


def candidate(trees: Trees, start: str, seen: str, left: str, kept_out: Sequence[str]) -> str:
    """`start` with the student's changes, which are those from `seen` to `left`, except under `kept_out`."""
    if not kept_out:
        return left
    changed = {c.path: c.new for c in trees.changes(seen, left) if not globs.matches(c.path, kept_out)}
    unseen = {path: entry for path, entry in trees.entries(start).items() if globs.matches(path, kept_out)}
    # Twice, because a new file can take the name of a folder that holds hidden ones.
    return trees.compose(trees.compose(start, changed), unseen)


def refusal(trees: Trees, changes: Sequence[Change], sanitiser: Sanitiser) -> str | None:
    """Why these changes must be dropped, if they must."""
    written = [(change, change.new) for change in changes if change.new and change.new.mode != SUBMODULE]
    for (change, _), content in zip(written, trees.blobs(new.oid for _, new in written), strict=True):
        secret = sanitiser.secret_in(os.fsencode(change.path)) if change.old is None else None
        if secret is None and sanitiser.holds_secret(content):
            secret = sanitiser.secret_in(_added(trees, change, content))
        if secret:
            path = one_line(sanitiser.text(change.path))
            return f"The patch was dropped: {path} holds a secret, {secret}. {NOT_SECRET}"
    return None


def _added(trees: Trees, change: Change, content: bytes) -> bytes:
    """Return the lines that the file did not have before."""
    if change.old is None or change.old.mode == SUBMODULE:
        return content
    before = set(b"".join(trees.blobs([change.old.oid])).split(b"\n"))
    return b"\n".join(line for line in content.split(b"\n") if line not in before)
