"""The Principal: who makes the next attempt, and why. Pure and seeded."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

from school_actions.core.ability import TYPICAL, chance, misses, posterior, task_belief
from school_actions.core.config.models import Price
from school_actions.core.difficulty import LEVELS
from school_actions.core.limits import ATTEMPTS_PER_TASK
from school_actions.core.planning import Option, Stakes, plan
from school_actions.core.records.base import Difficulty
from school_actions.core.roles import ROLES, role_of
from school_actions.core.standings import RETRY_COST, Standing, Standings
from school_actions.core.text import count, dollars

UNSOLVED_USD = 8.0  # what it is worth that a task does not come back to a person
_RUNNER_USD = 0.005  # no attempt is quite free, so among free students the ablest goes first
_UNPRICED_USD = 0.25  # the guess for a model with no price and no record
_TOKENS = (0.15, 0.01)  # millions in and out: the guess for an attempt, with cached input counted at its discount
_SPREAD = 1.0  # of ability, before any attempt
_PER_PRICE = 0.3  # ability presumed for each factor of e in cost
_OPTIMISM = 1.0
_COST_OPTIMISM = 0.7
_PLACEMENT = 8  # attempts for which a Student is also given medium tasks
_TRIALS = 0.2  # the share of tasks on which a student may try one level above its role


@dataclass(frozen=True)
class Candidate:
    name: str
    agent: str
    model: str | None  # the provider's name for it
    price: Price | None
    tried: int = 0  # scored attempts at this task
    declined: bool = False


@dataclass(frozen=True)
class Choice:
    student: str
    reason: str


@dataclass(frozen=True, eq=False)
class _View:
    """What the Principal believes of a candidate."""

    candidate: Candidate
    standing: Standing
    score: float  # in the task's domain
    ability: float
    doubt: float  # the standard deviation of `ability`
    usd: float

    @property
    def rank(self) -> int:
        return ROLES.index(role_of(self.score))


def choose(
    candidates: Sequence[Candidate],
    standings: Standings,
    *,
    difficulty: Difficulty,
    domain: str,
    failures: int,
    attempts_left: int,
    wrong_pr_usd: float,
    seed: str,
) -> Choice | None:
    views = [_view(candidate, standings, domain) for candidate in candidates]
    bar = max((view.ability for view in views if view.candidate.declined), default=-math.inf)
    views = [view for view in views if view.ability > bar]
    if not views:
        return None
    dice = random.Random(seed)
    hope, trial = dice.uniform(0, 2), dice.random() < _TRIALS
    fresh = _escalated(views)
    needed = LEVELS.index(difficulty)
    able = [
        v
        for v in fresh
        if v.rank >= needed or (v.rank == needed - 1 and (trial or (needed == 1 and v.standing.attempts < _PLACEMENT)))
    ]
    belief = task_belief(difficulty, min(failures, ATTEMPTS_PER_TASK - 1))
    if not able and needed > 1:
        best = max(fresh, key=lambda view: view.ability + hope * _OPTIMISM * view.doubt)
        return Choice(best.candidate.name, f"{best.candidate.name} is the best available and takes it as a stretch.")
    able = able or fresh
    options = [
        Option(
            _RUNNER_USD
            + view.usd
            * (RETRY_COST if failures else 1)
            * math.exp(-hope * _COST_OPTIMISM / math.sqrt(view.standing.priced + 1)),
            misses(view.ability + hope * _OPTIMISM * view.doubt),
            view in able,
        )
        for view in views
    ]
    stakes = Stakes(belief, standings.leak.rate, wrong_pr_usd + UNSOLVED_USD, UNSOLVED_USD)
    chosen = views[options.index(plan(options, attempts_left, stakes)[0])]
    return Choice(
        chosen.candidate.name,
        f"{chosen.candidate.name} has the lowest expected cost: {chance(chosen.ability, belief):.0%} at {dollars(chosen.usd)} after {count(chosen.standing.attempts, 'attempt')}.",
    )


def best_judges(candidates: Sequence[Candidate], standings: Standings) -> list[str]:
    """Students' names, by role and then by ability."""
    views = [_view(candidate, standings, "") for candidate in candidates]
    return [view.candidate.name for view in sorted(views, key=lambda view: (-view.rank, -view.ability))]


def _view(candidate: Candidate, standings: Standings, domain: str) -> _View:
    standing = standings.of(candidate.name, candidate.agent, candidate.model)
    if candidate.price:
        guess, weight = candidate.price.input * _TOKENS[0] + candidate.price.output * _TOKENS[1], 0.5
    else:
        guess, weight = _UNPRICED_USD if candidate.model else 0.0, 0.2
    usd = (standing.priced_usd + weight * guess) / (standing.priced + weight)
    presumed = TYPICAL + _PER_PRICE * math.log(((guess if candidate.price else usd) + 0.02) / _UNPRICED_USD)
    ability, doubt = posterior(standing.evidence, presumed, _SPREAD)
    score = standing.score_in(domain)
    return _View(candidate, standing, score, ability + (score - standing.score) / 25, doubt, usd)


def _escalated(views: Sequence[_View]) -> list[_View]:
    """Those who have not failed this task, and those who have but are clearly abler than all of them."""
    ceiling = max((view.ability + 3 * view.doubt for view in views if not view.candidate.tried), default=-math.inf)
    return [view for view in views if not view.candidate.tried or view.ability > ceiling]
