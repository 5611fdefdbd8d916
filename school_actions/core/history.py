"""Each student's record over time, from the ledger: for `school report`, the practice table and the board."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import UTC

from school_actions.core.records.ledger import PullOutcome, Row
from school_actions.core.roles import START, Role, moved, role_of

Identity = tuple[str, str, str | None]  # student, agent and model: a change of any starts a new record


@dataclass
class Totals:
    score: float = START  # at the end
    attempts: int = 0  # scored ones, practice included
    accepted: int = 0
    practised: int = 0
    escalated: int = 0  # attempts after which the task went to another student
    pull_requests: int = 0  # accepted by the gate or by a person, and not closed or reverted since
    cost_usd: float | None = 0.0  # None: some attempt's cost is unknown
    work_usd: float | None = 0.0  # without practice
    subscription_usd: float = 0.0

    @property
    def role(self) -> Role:
        return role_of(self.score)

    @property
    def acceptance_rate(self) -> float | None:
        return self.accepted / self.attempts if self.attempts else None

    @property
    def escalation_rate(self) -> float | None:
        worked = self.attempts - self.practised
        return self.escalated / worked if worked else None

    @property
    def usd_per_accepted_pr(self) -> float | None:
        return self.work_usd / self.pull_requests if self.work_usd is not None and self.pull_requests > 0 else None


@dataclass
class History:
    total: Totals = field(default_factory=Totals)
    months: dict[str, Totals] = field(default_factory=dict)  # by YYYY-MM (UTC), oldest first

    @property
    def growth(self) -> float:
        """The change of score in the last month that has a row."""
        scores = [START, *(month.score for month in self.months.values())]
        return scores[-1] - scores[-2] if self.months else 0.0


def histories(rows: Iterable[Row]) -> dict[Identity, History]:
    """Total the rows, given in the ledger's order, for each student."""
    found: dict[Identity, History] = {}
    failed: dict[str, tuple[str, tuple[Totals, Totals]]] = {}  # by task: whose attempt was the last, if it failed
    for row in rows:
        identity, at = (row.student, row.agent, row.model), row.at.astimezone(UTC)
        history = found.get(identity) or found.setdefault(identity, History())
        month = f"{at.year}-{at.month:02}"
        tallies = history.total, history.months.get(month) or history.months.setdefault(month, Totals())
        score = moved(history.total.score, row)
        for tally in tallies:
            tally.score = score
            _add(tally, row)
        if row.score and not row.fate and not row.practice:
            student, earlier = failed.pop(row.task, (row.student, ()))
            for tally in earlier if student != row.student else ():
                tally.escalated += 1
            if row.outcome != "accepted":
                failed[row.task] = row.student, tallies
    return found


def _add(tally: Totals, row: Row) -> None:
    if row.fate:
        tally.pull_requests += _stands(row, row.fate) - _stands(row, row.earlier_fate)
        return
    tally.cost_usd = _plus(tally.cost_usd, row.spend.usd)
    tally.subscription_usd += row.spend.subscription_usd
    if not row.practice:
        tally.work_usd = _plus(tally.work_usd, row.spend.usd)
        tally.pull_requests += bool(row.score) and _stands(row, None)  # a clean rebase has no score
    if row.score:
        tally.attempts += 1
        tally.accepted += row.outcome == "accepted"
        tally.practised += row.practice


def _stands(row: Row, fate: PullOutcome | None) -> bool:
    return fate in ("merged", "edited") if fate else row.outcome == "accepted"


def _plus(total: float | None, usd: float | None) -> float | None:
    return None if total is None or usd is None else total + usd
