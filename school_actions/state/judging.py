"""What judges cost outside any task. The ledger has a row per attempt only, so these charges have their own file."""

from datetime import date, timedelta

from pydantic import Field

from school_actions.core.records.base import Record, Stored
from school_actions.state.snapshot import Changes, Snapshot

PATH = "data/judging.json"
_KEPT = timedelta(days=7)


class Charge(Record):
    day: date
    usd: float  # the whole reservation until it is settled, so a run that dies is charged in full
    settled: bool = False


class Charges(Stored):
    charges: dict[str, Charge] = Field(default_factory=dict)


def read(state: Snapshot) -> dict[str, Charge]:
    """Read the charges. Raises Unreadable, which blocks spending."""
    return (state.get(Charges, PATH) or Charges()).charges


def charged(state: Snapshot, day: date, *, only_reserved: bool = False) -> float:
    charges = (charge for charge in read(state).values() if charge.day == day)
    return sum(charge.usd for charge in charges if not (only_reserved and charge.settled))


def put(state: Changes, key: str, charge: Charge) -> None:
    """Store a charge. Those over a week old become one for each day."""
    kept: dict[str, Charge] = {}
    for name, old in read(state).items():
        if old.day > charge.day - _KEPT:
            kept[name] = old
        else:
            before = kept.get(str(old.day))
            kept[str(old.day)] = Charge(day=old.day, usd=old.usd + (before.usd if before else 0), settled=True)
    state.put(PATH, Charges(charges={**kept, key: charge}))
