"""Ending the gate on a commit that a newer push has replaced, since nobody will read its verdict."""

import contextlib
import threading
from collections.abc import Callable, Iterator

from school_actions.core.records.spend import Stop
from school_actions.host.git import GitError
from school_actions.loop.gating.ticket import Ticket
from school_actions.runtime.school import School

REPLACED = "A newer commit has replaced this one, so the gate stopped."
POLL_SECONDS = 15


def is_replaced(school: School, ticket: Ticket) -> bool:
    """Ask by git's own protocol, which needs no permission but `contents: read` and costs no API call."""
    remote = school.forge.remote
    assert remote
    refs = "refs/heads/gh-readonly-queue/*" if ticket.queued else f"refs/pull/{ticket.pull}/head"
    try:
        listing = school.user.reaching(remote).run("ls-remote", "--", remote.url, refs, seconds=60)
    except GitError:  # in doubt, the gate runs on
        return False
    return ticket.head.encode() not in listing.split() and (ticket.queued or bool(listing))


@contextlib.contextmanager
def watching(school: School, ticket: Ticket) -> Iterator[Callable[[], Stop | None]]:
    """Keep asking in the background. The function that is yielded says whether to stop, and is cheap."""
    replaced, over = threading.Event(), threading.Event()

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if is_replaced(school, ticket):
                replaced.set()
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: Stop(kind="person", detail=REPLACED) if replaced.is_set() else None
    finally:
        over.set()
