"""The ledger: rows in files of a fixed length, and a summary of the full files so that no run reads them all."""

import contextlib
import hashlib
from collections.abc import Iterable
from datetime import UTC, date

from pydantic import Field

from school_actions.core.records.base import Stored
from school_actions.core.records.ledger import Row
from school_actions.core.standings import Standings, fold
from school_actions.core.text import lenient
from school_actions.state.snapshot import Changes, Snapshot, Unreadable, parse

FOLDER = "data/ledger"
SUMMARY = "data/standings.json"
ROWS_PER_FILE = 100


class Summary(Stored):
    """Derived, and used only while the files that it covers are unchanged."""

    files: int = 0
    digest: str = ""
    standings: Standings = Field(default_factory=Standings)
    charged: dict[date, float] = Field(default_factory=dict)  # the last days only

    def plus(self, rows: Iterable[Row]) -> "Summary":
        added, charged = list(rows), dict(self.charged)
        for row in added:
            day = row.at.astimezone(UTC).date()
            charged[day] = charged.get(day, 0) + row.charged_usd
        return self.but(standings=fold(self.standings, added), charged=dict(sorted(charged.items())[-7:]))


def rows(state: Snapshot, paths: Iterable[str] | None = None) -> list[Row]:
    found = []
    for path in state.names(FOLDER) if paths is None else paths:
        lines = [line for line in lenient(state.read(path) or b"").split("\n") if line.strip()]
        found += [parse(Row, line.encode(), path) for line in lines or [""]]  # an emptied file is damaged too
    return found


def summary(state: Snapshot) -> Summary:
    """Sum up every row. Raises Unreadable if one cannot be read."""
    return _of_full_files(state).plus(rows(state, state.names(FOLDER)[-1:]))


def append(state: Changes, row: Row) -> None:
    """Add a row. An unreadable file stays as it is and blocks admission, but never costs an attempt its row."""
    paths = state.names(FOLDER)
    room = False
    with contextlib.suppress(Unreadable):
        room = 0 < len(rows(state, paths[-1:])) < ROWS_PER_FILE
    numbers = [int(stem) for path in paths if (stem := path[len(FOLDER) + 1 :].removesuffix(".jsonl")).isdecimal()]
    state.append(paths[-1] if room else f"{FOLDER}/{max(numbers, default=0) + 1:06}.jsonl", row)
    with contextlib.suppress(Unreadable):
        if (full := _of_full_files(state)).files:
            state.put(SUMMARY, full)


def _of_full_files(state: Snapshot) -> Summary:
    full, ids = state.names(FOLDER)[:-1], state.ids(FOLDER)

    def digest(paths: list[str]) -> str:
        return hashlib.sha256(" ".join(ids.get(path, "new") for path in paths).encode()).hexdigest()

    known = Summary()
    with contextlib.suppress(Unreadable):
        stored = state.get(Summary, SUMMARY)
        if stored and stored.digest == digest(full[: stored.files]) and stored.standings.method == Standings().method:
            known = stored
    return known.plus(rows(state, full[known.files :])).but(files=len(full), digest=digest(full))
