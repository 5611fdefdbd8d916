"""Admission. Whatever starts, spends, publishes or obeys a command asks `admit` first."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from school_actions.core.config.policy import Limits
from school_actions.core.records.claim import Claim, Claimant, Hold
from school_actions.core.records.task import Task
from school_actions.core.text import count, dollars

Act = Literal["start", "spend", "publish", "command"]
_WORTH_STARTING = 0.25  # of an attempt's budget: with less, it would only be stopped half-way
_ROUNDING = 1e-9  # dollars


@dataclass(frozen=True)
class Facts:
    authorised: bool  # the sender has write access, or the authority is the stored task
    hold: Hold | None
    runner: Claimant
    task: Task | None = None
    claims: Sequence[Claim] = ()  # in flight
    claim: Claim | None = None  # the one under which the caller means to spend


@dataclass(frozen=True)
class Refusal:
    kind: Literal["outsider", "hold", "paused", "busy", "stale", "idle", "full", "budget", "blocked"]
    reason: str
    until: datetime | None = None


def admit(act: Act, facts: Facts) -> Refusal | None:
    if not facts.authorised:
        return Refusal("outsider", "Only people with write access can give the school work or commands.")
    if act == "command":  # a hold must not lock out the command that lifts it
        return None
    if act == "spend" and facts.claim and not _is_live(facts.claim, facts):
        return Refusal(
            "stale",
            f"Attempt {facts.claim.attempt} at {facts.claim.task} is over or belongs to another run, so nothing "
            "is spent on it again. To try anew, use /retry or `school retry`.",
        )
    if act == "start" and facts.task and any(claim.task == facts.task.id for claim in facts.claims):
        return Refusal("busy", "Another run is working on this task. Wait for it to end.")
    if facts.hold:
        who = f" by {facts.hold.by}" if facts.hold.by else ""
        why = facts.hold.reason.rstrip(".") or "no reason given"
        return Refusal("hold", f"The school was put on hold{who}: {why}. `school release` or `/release all` lifts it.")
    if facts.task and facts.task.paused:
        return Refusal("paused", f"This task is on hold ({facts.task.paused}). `/release` lifts it.")
    return None


def _is_live(claim: Claim, facts: Facts) -> bool:
    """A re-run job has another attempt number, so it is another runner."""
    return any((live.key, live.runner) == (claim.key, facts.runner) for live in facts.claims)


def room(limits: Limits, claims: Sequence[Claim], charged: float) -> int:
    """How many tasks are worth starting now: `reserve` would not tell them to wait for those at work."""
    places = limits.parallel - len(claims)
    wanted, reserved = min(limits.usd_per_attempt, limits.usd_per_day), sum(claim.reserved_usd for claim in claims)
    if reserved and wanted:
        places = min(places, int((limits.usd_per_day - charged - reserved + _ROUNDING) / wanted))
    return max(0, places)


def reserve(limits: Limits, claims: Sequence[Claim], charged: float, paid: bool, now: datetime) -> float | Refusal:
    """What a new attempt may spend. Counting what runs in flight have reserved keeps parallel runs within the day."""
    if len(claims) >= limits.parallel:
        return Refusal("full", f"Waiting for a place: {count(len(claims), 'task')} at work (limits.parallel).")
    if not paid:
        return 0.0
    wanted = min(limits.usd_per_attempt, limits.usd_per_day)
    left = limits.usd_per_day - charged - sum(claim.reserved_usd for claim in claims)
    if wanted == 0:
        return Refusal("blocked", "The budget is $0. Raise limits.usd_per_attempt or limits.usd_per_day, then /retry.")
    if left >= wanted - _ROUNDING:
        return wanted
    if any(claim.reserved_usd for claim in claims):
        return Refusal("full", "Waiting: what is left of the day's budget is reserved by tasks at work.")
    if left >= wanted * _WORTH_STARTING:
        return left
    tomorrow = (now + timedelta(days=1)).replace(hour=0, minute=0, second=0, microsecond=0)
    spent = f"{dollars(charged)} of {dollars(limits.usd_per_day)}, limits.usd_per_day"
    return Refusal("budget", f"The day's budget is spent ({spent}). Queued until 00:00 UTC.", tomorrow)
