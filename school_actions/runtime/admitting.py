"""Gathering fresh facts for the admission function, before a step and while one runs."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from school_actions.core import admission
from school_actions.core.admission import Act, Facts, Refusal
from school_actions.core.errors import SchoolError
from school_actions.core.records.claim import Claim, Hold
from school_actions.core.records.spend import Stop
from school_actions.core.records.task import Task
from school_actions.core.roster import RoutingInputs
from school_actions.runtime.school import School
from school_actions.state import controls, judging, ledger, tasks
from school_actions.state.snapshot import Snapshot, Unreadable

_LOCAL_POLL, _REMOTE_POLL = 1, 8  # seconds
_BLIND = 120  # seconds without sight of the hold, after which work stops


def current_hold(school: School, state: Snapshot) -> Hold | None:
    """The hold in force. A local school also obeys that of the remote that it was cloned from."""
    others = school.state.tracking().values() if school.state.remote is None else ()
    return next(filter(None, map(controls.read_hold, [state, *map(school.state.at, others)])), None)


def ask(
    school: School, state: Snapshot, act: Act, task: Task | None, claim: Claim | None = None, authorised: bool = True
) -> Refusal | None:
    claims = controls.read_claims(state) if act == "start" or claim else []
    return admission.admit(act, Facts(authorised, current_hold(school, state), school.runner, task, claims, claim))


def may_spend(school: School, claim: Claim | None = None) -> Refusal | None:
    state = school.state.read()
    try:
        return ask(school, state, "spend", tasks.read_task(state, claim.task) if claim else None, claim)
    except Unreadable as error:
        return Refusal("hold", str(error))


def check_spend(school: School, claim: Claim) -> Stop | None:
    """The hold that a stage must record, if any. Raises under a claim that is not live."""
    refusal = may_spend(school, claim)
    if refusal and refusal.kind == "stale":
        raise SchoolError(refusal.reason)
    return Stop(kind="hold", detail=refusal.reason) if refusal else None


def own_claims(school: School, state: Snapshot) -> list[Claim]:
    """The claims that take this school's places: in a clone, not those inherited from its remote's workflow runs."""
    on_github = school.forge.remote or school.runner.run
    return [claim for claim in controls.read_claims(state) if on_github or claim.runner.run is None]


def charged_today(school: School, state: Snapshot, summary: ledger.Summary | None = None) -> float:
    """Today's charges, by attempts that have ended, and by reviews outside any task."""
    today = school.now().date()
    return (summary or ledger.summary(state)).charged.get(today, 0) + judging.charged(state, today)


def outlook(school: School, state: Snapshot, summary: ledger.Summary) -> RoutingInputs:
    from school_actions.gateway.prices import price_of

    config, now = school.config, school.now()
    prices = {name: price_of(config.models[name]) for name in {s.model for s in config.students.values()} if name}
    return RoutingInputs(config, summary.standings, controls.read_windows(state, now), prices, now)


@contextlib.contextmanager
def watching(school: School, claim: Claim | None) -> Iterator[Callable[[], Stop | None]]:
    """Keep asking admission in the background. The function that is yielded says whether to stop, and is cheap."""
    stops: list[Stop] = []
    over = threading.Event()

    def watch() -> None:
        seen = refreshed = time.monotonic()
        while not stops and not over.wait(_REMOTE_POLL if school.state.remote else _LOCAL_POLL):
            try:
                if time.monotonic() - refreshed > _REMOTE_POLL / 2:
                    school.state.refresh()
                    refreshed = time.monotonic()
                refusal, seen = may_spend(school, claim), time.monotonic()
            except (SchoolError, OSError) as error:
                blind = time.monotonic() - seen > _BLIND
                refusal = Refusal("hold", f"The hold could not be read, so work stopped: {error}") if blind else None
            if refusal:
                stops.append(Stop(kind="hold", detail=refusal.reason))

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield lambda: stops[0] if stops else None
    finally:
        over.set()
