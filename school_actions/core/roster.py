"""Who may make a task's next attempt: the 2/4 rule, retention, keys and windows. The Principal picks among them."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from school_actions.core import limits
from school_actions.core.config.models import Price
from school_actions.core.config.root import Config
from school_actions.core.difficulty import domain_of, estimate
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Outage
from school_actions.core.records.task import Attempt, Cause, Task
from school_actions.core.routing import Candidate, choose
from school_actions.core.standings import Standings
from school_actions.core.text import count

NO_STUDENT = "There is no student. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or list `students` in .github/school.yml."
_ALL_REFUSED = "Every student's model has refused this task on safety grounds. Add another model, or reword the issue."
_NEEDS_A_PERSON = ("key", "balance", "account", "retention", "refusal")
_FIRST_DEFERRAL, _LONGEST_DEFERRAL = timedelta(minutes=10), timedelta(hours=4)


@dataclass(frozen=True)
class RoutingInputs:
    config: Config
    standings: Standings
    windows: Mapping[str, datetime]  # exhausted, and until when
    prices: Mapping[str, Price | None]
    now: datetime

    def closed_until(self, model: str | None) -> datetime | None:
        return self.windows.get(self.config.window_of(model)) if model in self.config.models and model else None

    def candidate(self, name: str, attempts: Sequence[Attempt] = ()) -> Candidate:
        student = self.config.students[name]
        own = [attempt for attempt in attempts if attempt.claim.student == name]
        return Candidate(
            name=name,
            agent=student.agent,
            model=self.config.models[student.model].name if student.model else None,
            price=self.prices.get(student.model or ""),
            tried=len(own),
            declined=any(attempt.outcome == "declined" for attempt in own),
        )


@dataclass(frozen=True)
class Route:
    student: str
    why: str


@dataclass(frozen=True)
class Wait:
    until: datetime
    reason: str


@dataclass(frozen=True)
class Stuck:
    cause: Cause
    reason: str


def failures(task: Task) -> int:
    return sum(attempt.counts and attempt.outcome != "accepted" for attempt in task.this_round)


def next_move(task: Task, issue: Issue, outlook: RoutingInputs, only: str | None = None) -> Route | Wait | Stuck:
    """Choose who makes the next attempt, or say why nobody can. `only` names the student, as practice does."""
    outages = list(itertools.takewhile(lambda attempt: attempt.outcome == "unavailable", reversed(task.this_round)))
    if sum(not _is_bounded(attempt, outlook) for attempt in outages) >= limits.OUTAGES_IN_A_ROW:
        return Stuck("outage", f"Unavailable {limits.OUTAGES_IN_A_ROW} times in a row. {outages[0].summary}")
    if len(busy := _busy_in_a_row(task)) >= limits.OVERLOADS_IN_A_ROW:
        return Stuck("outage", f"The provider was busy {len(busy)} times in a row. {outages[0].summary}")
    if task.resume is not None:
        return _resume(task, outages, outlook)
    counted = [attempt for attempt in task.this_round if attempt.counts]
    config = outlook.config
    names = [name for name in config.students if only in (None, name)]
    if not names:
        return Stuck("policy", NO_STUDENT)
    names = [name for name in names if not task.sensitive or config.trusts(name)]
    if not names:
        fix = "Give a student a model with `retention: zero`, or do it by hand."
        return Stuck("policy", f"This task is sensitive, and no student has a zero-retention model. {fix}")
    names = [name for name in names if outlook.candidate(name, counted).tried < limits.ATTEMPTS_PER_STUDENT]
    if not names or len(counted) >= limits.ATTEMPTS_PER_TASK:
        return _used_up(counted)
    refused = [a for a in task.this_round if a.outage and a.outage.kind in _NEEDS_A_PERSON]
    broken = {attempt.outage.model or attempt.claim.model for attempt in refused if attempt.outage}
    broken |= set(refusing_models(task, config))
    names = [name for name in names if config.students[name].model not in broken - {None}]
    if not names:
        return Stuck("outage", refused[-1].summary if refused else _ALL_REFUSED)
    closed = {name: until for name in names if (until := outlook.closed_until(config.students[name].model))}
    ready = [name for name in names if name not in closed]
    if busy and (student := outages[0].claim.student) in ready:
        return Route(student, f"{student} goes on, after waiting for a provider.")
    fresh = [name for name in ready if all(attempt.claim.student != name for attempt in outages)]
    if route := _choose(task, issue, outlook, fresh, counted) or _choose(task, issue, outlook, ready, counted):
        return route
    if closed and (not ready or _choose(task, issue, outlook, names, counted)):
        return _wait(min(closed.values()))
    if refused:
        return Stuck("outage", refused[-1].summary)
    stuck = _used_up(counted)
    risky = " The gate leaks here, so one more attempt is likelier to cost a wrong PR than to help."
    return stuck if any(a.outcome == "declined" for a in counted) else Stuck(stuck.cause, stuck.reason + risky)


def deferral(task: Task, now: datetime) -> Wait | None:
    """Return how long to leave a task whose last attempt met a busy provider. Each wait is twice the one before."""
    if not (busy := _busy_in_a_row(task)):
        return None
    until = max(now + min(_FIRST_DEFERRAL * 2 ** (len(busy) - 1), _LONGEST_DEFERRAL), busy[0].until or now)
    return Wait(until, f"{busy[0].detail} Queued until {until:%Y-%m-%d %H:%M %Z}; any work so far is kept.")


def refusing_models(task: Task, config: Config) -> list[str]:
    """Return the models that a safety refusal has ruled out, with every other entry for the same model."""
    named: list[str | None] = []
    for attempt in task.this_round:
        named += attempt.refused_by
        if attempt.outage and attempt.outage.kind == "refusal":
            named.append(attempt.outage.model)
    return config.entries_for(named)


def _busy_in_a_row(task: Task) -> list[Outage]:
    """Return the outages of the latest attempts that met a busy provider, the newest first."""
    busy = []
    for attempt in reversed(task.this_round):
        if not (attempt.outage and attempt.outage.is_busy):
            break
        busy.append(attempt.outage)
    return busy


def _choose(task: Task, issue: Issue, outlook: RoutingInputs, names: list[str], counted: list[Attempt]) -> Route | None:
    declined = [a.claim.student for a in counted if a.outcome == "declined"]
    # Those who declined are passed too: they set the bar, and are never chosen.
    listed = [name for name in outlook.config.students if name in names or name in declined]
    choice = choose(
        [outlook.candidate(name, counted) for name in listed],
        outlook.standings,
        difficulty=estimate(issue, failures(task)),
        domain=domain_of(issue),
        failures=failures(task),
        attempts_left=limits.ATTEMPTS_PER_TASK - len(counted),
        wrong_pr_usd=outlook.config.routing.wrong_pr_usd,
        seed=f"{task.id}/{len(task.attempts)}",
    )
    return Route(choice.student, choice.reason) if choice else None


def _resume(task: Task, outages: list[Attempt], outlook: RoutingInputs) -> Route | Wait | Stuck:
    assert task.resume is not None
    outage = outages[0].outage if outages else None
    if outage and outage.kind in _NEEDS_A_PERSON:
        return Stuck("outage", outage.detail)
    if outage and (until := outlook.closed_until(outage.model)):
        named = any(judge and judge.model == outage.model for _, judge in outlook.config.judges)
        again = len(outages) > 1 and outages[1].outage is not None and outages[1].outage.model == outage.model
        if named or again or all(outlook.closed_until(model) for model in outlook.config.models):
            return _wait(until)
    student = task.attempt(task.resume).claim.student
    return Route(student, f"The patch that {student} made is kept, so no student is paid again.")


def _is_bounded(attempt: Attempt, outlook: RoutingInputs) -> bool:
    """Whether the outage is a window that is, or was, waited for. Any other counts, so that retries end."""
    outage = attempt.outage
    if outage and (outage.is_busy or outage.kind == "refusal"):  # these have bounds of their own
        return True
    if outage is None or outage.kind != "window":
        return False
    waited = outage.until is not None and attempt.ended + timedelta(minutes=1) < outage.until <= outlook.now
    return waited or outlook.closed_until(outage.model) is not None


def _wait(until: datetime) -> Wait:
    return Wait(until, f"The model's usage window is exhausted. Queued until {until:%Y-%m-%d %H:%M %Z}.")


def _used_up(counted: list[Attempt]) -> Stuck:
    if counted[-1].outcome == "declined":
        return Stuck("question", counted[-1].summary)
    asked = "".join(f" Earlier: {attempt.summary}" for attempt in counted if attempt.outcome == "declined")
    return Stuck("attempts", f"No success in {count(len(counted), 'attempt')}. The last: {counted[-1].summary}{asked}")
