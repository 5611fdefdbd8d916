"""The day's budget for a review that belongs to no task: `school review`, and the judges of any pull request."""

from school_actions.core import admission
from school_actions.core.admission import Refusal
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.state import judging
from school_actions.state.snapshot import Changes, Snapshot, Unreadable


def key_of(school: School) -> str:
    """A re-run job has another key, so it cannot spend a reservation twice."""
    runner = school.runner
    return f"run-{runner.run}-{runner.attempt}" if runner.run else f"process-{runner.pid}-{runner.born}"


def reserve(school: School) -> float | Refusal:
    """What the judges may spend, which counts against the day from now on."""
    if refusal := admitting.may_spend(school):
        return refusal
    if not school.config.models:
        return 0.0

    def take(state: Changes) -> float | Refusal:
        usd = _left(school, state)
        if not isinstance(usd, Refusal):
            judging.put(state, key_of(school), judging.Charge(day=school.now().date(), usd=usd))
        return usd

    try:
        if not _keeps_books(school):
            return _left(school, school.state.read())
        return school.state.update("Reserve for a review", take)
    except Unreadable as error:
        return Refusal("blocked", str(error))


def is_live(school: School) -> bool:
    """Whether this very run holds a reservation, or needs none."""
    charge = judging.read(school.state.read()).get(key_of(school))
    return not school.config.models or (charge is not None and not charge.settled)


def settle(school: School, key: str, usd: float | None) -> None:
    """An unknown cost is charged at the whole reservation."""

    def pay(state: Changes) -> None:
        if (charge := judging.read(state).get(key)) and not charge.settled:
            judging.put(state, key, charge.but(usd=charge.usd if usd is None else usd, settled=True))

    if _keeps_books(school):
        school.state.update("Settle a review", pay)


def _left(school: School, state: Snapshot) -> float | Refusal:
    spent = admitting.charged_today(school, state) + sum(
        claim.reserved_usd for claim in admitting.own_claims(school, state)
    )
    usd = admission.reserve(school.config.limits, [], spent, True, school.now())
    if isinstance(usd, Refusal):
        return Refusal(usd.kind, "The day's budget is spent or reserved (limits.usd_per_day).")
    return usd


def _keeps_books(school: School) -> bool:
    """A review alone starts no school, and a write in a clone would fork the state of the school on its remote."""
    return school.state.remote is not None or (school.state.tip() is not None and not school.state.tracking())
