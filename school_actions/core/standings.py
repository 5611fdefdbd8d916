"""What the ledger says about each student and about the gate, as a fold that can be cached and continued."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from pydantic import Field

from school_actions.core.ability import ABILITIES, evidence_of
from school_actions.core.limits import ATTEMPTS_PER_TASK
from school_actions.core.records.base import Record
from school_actions.core.records.ledger import PullOutcome, Row
from school_actions.core.roles import START, Role, moved, role_of

METHOD = 2  # raise it with any change to the maths here, in roles.py or in ability.py
MAX_RECORDS = 256  # of student, agent and model; the one that has been idle longest goes first
MAX_DOMAINS = 32  # for each record, likewise
RETRY_COST = 1.3  # a task that someone has failed costs more to attempt, whoever does
RUNNER_USD = 0.005  # no attempt is quite free

_SOLVED: dict[PullOutcome, float] = {"merged": 1.0, "edited": 0.5, "closed": 0.0, "reverted": 0.0}
_DECLINE = 0.25  # of a failure
_DOMAIN_ATTEMPTS = 3  # before a domain's score stands in for the overall one


@dataclass
class Standing:
    """One student with one agent and one model. Only `fold` changes one, and only its own copy."""

    score: float = START
    attempts: int = 0  # scored ones
    accepted: int = 0
    cost_usd: float | None = 0.0  # None: some attempt's cost is unknown
    subscription_usd: float = 0.0
    domains: dict[str, tuple[float, int]] = field(default_factory=dict)  # score and attempts
    evidence: tuple[float, ...] = (0.0,) * len(ABILITIES)
    priced: int = 0  # whole attempts whose cost is known
    priced_usd: float = 0.0  # their cost, as if each had been a task's first
    log_usd: float = 0.0  # the mean of those costs' logarithms
    scatter: float = 0.0  # and the sum of their squared distances from it

    @property
    def role(self) -> Role:
        return role_of(self.score)

    def score_in(self, domain: str) -> float:
        score, attempts = self.domains.get(domain, (START, 0))
        return score if attempts >= _DOMAIN_ATTEMPTS else self.score


@dataclass
class GateMisses:
    """How many wrong patches were stopped here, and what people said of those that were let through."""

    caught: int = 0
    passed: int = 0
    judged: int = 0  # of those passed
    wrong: float = 0.0  # of those judged

    @property
    def rate(self) -> float:
        """The share of wrong patches that pass. Zero until a person has turned one down."""
        # PRs that still wait for a person are presumed to go as the others did, but cautiously.
        slipped = self.wrong * (1 + max(0, self.passed - self.judged) / (self.judged + 5))
        return max(0.0, slipped / (slipped + self.caught + 4))


class Standings(Record):
    method: int = METHOD  # a cached fold with another number is stale: fold the ledger again
    students: dict[str, Standing] = Field(default_factory=dict)
    leak: GateMisses = Field(default_factory=GateMisses)

    def of(self, student: str, agent: str, model: str | None) -> Standing:
        return self.students.get(key_of(student, agent, model)) or Standing()


@lru_cache(maxsize=MAX_RECORDS)
def key_of(student: str, agent: str, model: str | None) -> str:
    """Name a student's record. A change of agent or model starts a new one."""
    return json.dumps([student, agent, model])


def fold(standings: Standings, rows: Iterable[Row]) -> Standings:
    """The standings after more rows, oldest first. Folding in pieces gives the same as folding at once."""
    students, leak = dict(standings.students), replace(standings.leak)
    copied: set[str] = set()
    for row in rows:
        key = key_of(row.student, row.agent, row.model)
        standing = students.pop(key, None) or Standing()
        if key not in copied:
            standing = replace(standing, domains=dict(standing.domains))
            copied.add(key)
        students[key] = standing
        if len(students) > MAX_RECORDS:
            del students[next(iter(students))]
        _add_score(standing, row)
        if row.fate:
            _add_fate(standing, leak, row, row.fate)
        else:
            _add_attempt(standing, leak, row)
    return Standings(students=students, leak=leak)


def _add_score(standing: Standing, row: Row) -> None:
    if row.score is None:
        return
    if row.domain:
        score, attempts = standing.domains.pop(row.domain, (standing.score, 0))
        standing.domains[row.domain] = (moved(score, row), attempts + (row.fate is None))
        if len(standing.domains) > MAX_DOMAINS:
            del standing.domains[next(iter(standing.domains))]
    standing.score = moved(standing.score, row)


def _add_attempt(standing: Standing, leak: GateMisses, row: Row) -> None:
    spend = row.spend
    standing.cost_usd = None if standing.cost_usd is None or spend.usd is None else standing.cost_usd + spend.usd
    standing.subscription_usd += spend.subscription_usd
    if row.score is None:
        return
    accepted = row.outcome == "accepted"
    standing.attempts += 1
    standing.accepted += accepted
    _observe(standing, row, solved=accepted, weight=_DECLINE if row.outcome == "declined" else 1.0)
    if spend.usd is not None and row.outcome != "declined":
        _add_cost(standing, spend.usd / (RETRY_COST if row.failures_before else 1))
    if not row.practice:  # no person ever sees a practice patch
        leak.passed += accepted
        leak.caught += row.outcome == "rejected"


def _add_cost(standing: Standing, usd: float) -> None:
    standing.priced += 1
    standing.priced_usd += usd
    gap = math.log(max(0.0, usd) + RUNNER_USD) - standing.log_usd  # Welford's running variance
    standing.log_usd += gap / standing.priced
    standing.scatter += gap * gap * (1 - 1 / standing.priced)


def _add_fate(standing: Standing, leak: GateMisses, row: Row, fate: PullOutcome) -> None:
    """Replace what was believed of the attempt, by the gate or by an earlier word, with what a person said."""
    believed = _SOLVED[row.earlier_fate] if row.earlier_fate else float(row.outcome == "accepted")
    change = _SOLVED[fate] - believed
    if change:
        _observe(standing, row, solved=True, weight=change)
        _observe(standing, row, solved=False, weight=-change)
    if row.outcome == "accepted":  # an unproven draft that is closed did not get past the gate
        leak.judged += row.earlier_fate is None
        leak.wrong -= change


def _observe(standing: Standing, row: Row, *, solved: bool, weight: float) -> None:
    news = evidence_of(solved, row.difficulty, min(row.failures_before, ATTEMPTS_PER_TASK - 1))
    standing.evidence = tuple([old + weight * new for old, new in zip(standing.evidence, news, strict=True)])
