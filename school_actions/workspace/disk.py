"""A full disk is the machine's trouble, whichever step meets it."""

import contextlib
from collections.abc import Iterator

from school_actions.core.reasons import reason
from school_actions.host import places
from school_actions.host.git import GitError
from school_actions.host.process import Finished
from school_actions.sandbox.base import Job
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed


def check(job: Job, done: Finished) -> Finished:
    """Return a job's result, or raise SetupFailed if a disk that it wrote to is full."""
    for mount in job.mounts:
        if mount.writable and places.is_full(
            mount.source, "" if done.ok else done.output, ran_low=done.ended == "flood"
        ):
            raise full()
    return done


@contextlib.contextmanager
def checked(ctx: RunContext) -> Iterator[None]:
    """Turn the supervisor's own errors into SetupFailed, if a full disk caused them."""
    try:
        yield
    except (OSError, GitError) as error:
        if places.NO_SPACE.search(str(error)) or places.is_full(ctx.scratch):
            raise full() from error
        raise


def full() -> SetupFailed:
    remedy = "Free some space, or set TMPDIR and SCHOOL_CACHE to folders on a larger disk."
    return SetupFailed(
        reason("disk-full", "The disk that holds the temporary folder or the cache is full.").but(remedy=remedy)
    )
