"""board: gather the committed state and write the site. It is wanted most when something is broken."""

import contextlib
import gc
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from school_actions.board import site
from school_actions.board.facts import BoardState
from school_actions.board.page import Page, compose
from school_actions.core import globs
from school_actions.core.errors import SchoolError
from school_actions.core.records import audit
from school_actions.core.records.task import LAST_CYCLE, LastCycle, Task
from school_actions.core.text import lenient
from school_actions.memory import browse
from school_actions.runtime.admitting import current_hold
from school_actions.runtime.school import School
from school_actions.state import controls, judging, ledger, patches, tasks
from school_actions.state.snapshot import Snapshot

T = TypeVar("T")
_ORIGIN = re.compile(
    r"(?:\w+://)?(?:[^/]*@)?(?P<host>[\w-]+\.[\w.-]+)(?::\d+)?[:/](?P<name>[\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def build(school: School, folder: Path, *, public: bool = False) -> tuple[Page, Path]:
    with _uncollected():
        page = compose(_gather(school), public=public)
        return page, site.write(page, folder.absolute())


@contextlib.contextmanager
def _uncollected() -> Iterator[None]:
    """All records stay alive to the end, so searching them for garbage again and again only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _gather(school: School) -> BoardState:
    state, now = school.state.read(), school.now()
    problems: list[str] = []

    def readable(read: Callable[..., T], *args: object) -> T | None:
        try:
            return read(*args)
        except SchoolError as error:
            problems.append(str(error))
        return None

    blobs = {path: oid for path, oid in state.ids(tasks.FOLDER).items() if path.endswith(".json")}
    streamed = zip(blobs, school.trees.blobs(blobs.values()), strict=True)  # git unpacks while they are parsed
    stored = [task for path, data in streamed if (task := readable(tasks.parse_task, data, path))]
    config = readable(school.config_as_run, stored)
    rows = [row for path in state.names(ledger.FOLDER) for row in readable(ledger.rows, state, [path]) or ()]
    claims = readable(controls.read_claims, state) or []
    charges = readable(judging.read, state) or {}
    windows = readable(controls.read_windows, state, now) or {}
    audited, pulse = readable(state.get, audit.Audit, audit.PATH), readable(state.get, LastCycle, LAST_CYCLE)
    name, url = _repository(school)
    return BoardState(
        name=name,
        now=now,
        url=url,
        commit=state.commit,
        config=config,
        files=_bearing_files(school, config.sensitive.paths) if config else (),
        problems=[school.sanitiser.text(each, personal=False) for each in [*problems, *browse.unreadable(state)]],
        hold=current_hold(school, state),
        tasks=sorted(stored, key=lambda task: task.created),
        claims=claims,
        rows=rows,
        judged=[(charge.day, charge.usd) for charge in charges.values()],
        windows=windows,
        episodes=browse.episodes(state),
        lessons=browse.lessons(state),
        patches=_patches(state, stored),
        audit=audited,
        pulse=pulse,
    )


def _patches(state: Snapshot, stored: Sequence[Task]) -> dict[str, str]:
    """Those that a person may have to judge. One that is kept off the branch stays off the board."""
    places = (place for task in stored if task.state != "done" for place in task.patches.values())
    return {place: lenient(state.read(place) or b"") for place in places if not patches.aside(place)}


def _bearing_files(school: School, patterns: Sequence[str]) -> list[str]:
    """List the sensitive files, and those that share a name with one."""
    paths = list(school.trees.entries(school.policy)) if patterns else []
    names = {path.rpartition("/")[2] for path in paths if globs.matches(path, patterns)}
    return [path for path in paths if path.rpartition("/")[2] in names]


def _repository(school: School) -> tuple[str, str | None]:
    """Return the repository's name and its page: the job's, or that of the clone's origin."""
    server, name = school.environ.get("GITHUB_SERVER_URL"), school.environ.get("GITHUB_REPOSITORY")
    if server and name:
        return name, f"{server}/{name}"
    origin = _ORIGIN.fullmatch(school.user.maybe("remote", "get-url", "origin") or "")
    return name or school.user.folder.name, f"https://{origin['host']}/{origin['name']}" if origin else None
