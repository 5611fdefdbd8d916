"""The control files: the hold, claims in flight, and exhausted windows."""

from datetime import datetime

from school_actions.core.records.claim import Claim, Claims, Hold, Windows
from school_actions.state.snapshot import Changes, Snapshot, Unreadable

HOLD = "data/hold.json"
CLAIMS = "data/crew_runs.json"
WINDOWS = "data/windows.json"


def read_hold(state: Snapshot) -> Hold | None:
    """Read the hold. One that cannot be read is a hold."""
    try:
        return state.get(Hold, HOLD)
    except Unreadable as error:
        return Hold(reason=str(error))


def read_claims(state: Snapshot) -> list[Claim]:
    stored = state.get(Claims, CLAIMS)
    return stored.claims if stored else []


def write_claims(state: Changes, claims: list[Claim]) -> None:
    state.put(CLAIMS, Claims(claims=claims))


def read_windows(state: Snapshot, now: datetime) -> dict[str, datetime]:
    """The windows that are exhausted now, and until when."""
    stored = state.get(Windows, WINDOWS) or Windows()
    return {name: until for name, until in stored.until.items() if until > now}


def close_window(state: Changes, name: str, until: datetime, now: datetime) -> None:
    state.put(WINDOWS, Windows(until={**read_windows(state, now), name: until}))
