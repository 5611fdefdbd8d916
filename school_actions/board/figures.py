"""Students and spend, from the ledger, with the geometry of their charts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

from school_actions.board.facts import BoardState
from school_actions.core.history import History, Identity, histories
from school_actions.core.roles import START, moved

_POINTS = 150  # of one curve, however long the record
_DAYS = 30


@dataclass(frozen=True)
class StudentRow:
    name: str
    agent: str
    model: str | None
    history: History
    curve: str  # SVG points in a box of 100 by 100
    former: bool


@dataclass(frozen=True)
class Day:
    day: date
    usd: float
    height: float  # of 100
    excess: float  # dollars over the daily limit


@dataclass(frozen=True)
class Spending:
    days: list[Day]  # oldest first, today last
    limit: float | None
    limit_height: float | None  # None: far above every bar, which it would flatten
    total: float
    unpriced: int  # attempts that were charged their reservation
    plan: float
    tokens: int
    windows: list[tuple[str, datetime | None]]  # with the time until which each is exhausted


def students(facts: BoardState) -> list[StudentRow]:
    """List the configured students, best first, and then those that only the ledger knows."""
    config, records = facts.config, histories(facts.rows)
    roster: list[Identity] = list(records)
    if config:
        roster = [(n, s.agent, config.models[s.model].name if s.model else None) for n, s in config.students.items()]
    scores: dict[Identity, list[float]] = defaultdict(lambda: [START])
    for row in facts.rows:
        if row.score:
            own = scores[row.student, row.agent, row.model]
            own.append(moved(own[-1], row))
    found = [
        StudentRow(*who, records.get(who, History()), _curve(scores[who]), who not in roster)
        for who in dict.fromkeys([*roster, *records])
    ]
    return sorted(found, key=lambda student: (student.former, -student.history.total.score))


def _curve(scores: Sequence[float]) -> str:
    steps = max(1, min(len(scores) - 1, _POINTS))
    picked = (scores[round(step * (len(scores) - 1) / steps)] for step in range(steps + 1))
    return " ".join(f"{100 * step / steps:.1f},{100 - score:.1f}" for step, score in enumerate(picked))


def _excess(usd: float, limit: float | None) -> float:
    return 0.0 if limit is None else max(0.0, round(usd - limit, 6))


def spending(facts: BoardState) -> Spending:
    config, today = facts.config, facts.now.astimezone(UTC).date()
    charged: dict[date, float] = defaultdict(float)
    for row in facts.rows:
        charged[row.at.astimezone(UTC).date()] += row.charged_usd
    for day, usd in facts.judged:
        charged[day] += usd
    days = [today - timedelta(back) for back in reversed(range(_DAYS))]
    limit, peak = config.limits.usd_per_day if config else None, max(charged[day] for day in days)
    near = limit if limit and limit <= 4 * peak else None
    scale = 92 / (max(peak, near or 0) or 1)
    names = {config.window_of(model) for model in config.models} if config else set()
    spends = [row.spend for row in facts.rows if not row.fate]
    return Spending(
        days=[Day(day, charged[day], round(charged[day] * scale, 1), _excess(charged[day], limit)) for day in days],
        limit=limit,
        limit_height=round(near * scale, 1) if near else None,
        total=sum(charged.values()),
        unpriced=sum(spend.usd is None for spend in spends),
        plan=sum(spend.subscription_usd for spend in spends),
        tokens=sum(spend.tokens for spend in spends),
        windows=[(name, facts.windows.get(name)) for name in sorted({*names, *facts.windows})],
    )
