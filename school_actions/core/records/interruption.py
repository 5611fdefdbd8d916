"""How a run ended before its attempt did."""

from school_actions.core.records.base import Stored
from school_actions.core.records.spend import Spend


class Interruption(Stored):
    detail: str  # the cause, for a person
    cancelled: bool = False  # by a person, so no new attempt follows
    spent: Spend | None = None  # in the whole attempt; None: it may be as much as the reservation
