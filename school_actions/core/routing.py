"""The Principal: who makes the next attempt, and why. Pure and seeded."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from school_actions.core.ability import chance, posterior, task_belief
from school_actions.core.config.models import Price
from school_actions.core.difficulty import FAILURES_PER_LEVEL, LEVELS
from school_actions.core.limits import ATTEMPTS_PER_TASK
from school_actions.core.planning import Option, Stakes, plan
from school_actions.core.records.base import Difficulty
from school_actions.core.roles import ROLES, START, role_of
from school_actions.core.standings import RETRY_COST, RUNNER_USD, Standing, Standings
from school_actions.core.text import count, dollars

UNSOLVED_USD = 5.0  # what it is worth that a task does not come back to a person
_UNPRICED_USD = 0.25  # the guess for a model with no price and no record
_TOKENS = (0.15, 0.01)  # millions in and out: the guess for an attempt, with cached input counted at its discount
# Results take dozens of attempts to tell two good students apart. Their bills hint at it much sooner: a dearer student
# tends to be abler, and one that now gives up at once and now goes round in circles tends to be weaker.
_TYPICAL = 1.0  # the ability presumed of a steady student at a middling price
_SPREAD = 0.7  # of ability, around what is presumed
_PER_PRICE = 0.6  # more for each factor of e in cost,
_PRICE_FLOOR = 0.1  # though hardly any below these dollars
_PER_SCATTER = 4.0  # less for each factor of e by which the standard deviation of log cost exceeds
_STEADY = 0.5  # this one,
_STEADY_ATTEMPTS = 3  # which everyone is credited with for so many attempts
# Exploring is hoping: for more ability, in standard deviations, and for a low unknown price, in factors of e.
_HOPE_ABLE = 0.5
_HOPE_UNPRICED = 2.0
_HARM = 3  # a last attempt is not made if it would do so many times more harm than good
_FAILING = START / 2  # below this score, a Student is given only easy tasks
_TRIALS = 0.1  # the share of tasks that are open to those one role short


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


@dataclass(eq=False, slots=True)
class _View:
    """What the Principal believes of a candidate."""

    candidate: Candidate
    standing: Standing
    score: float  # in the task's domain
    ability: float
    doubt: float  # the standard deviation of `ability`
    usd: float
    priced: bool  # `usd` is more than a blind guess
    rank: int  # of its role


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
    """The first attempt of the plan with the lowest expected cost.

    None if nobody is left who is stronger than those who declined, or if the gate leaks so much that the task's last
    attempt would do far more harm than good.
    """
    views = [_view(candidate, standings, domain) for candidate in candidates]
    bar = max((view.ability for view in views if view.candidate.declined), default=-math.inf)
    views = [view for view in views if view.ability > bar]
    if not views:
        return None
    # One draw serves everyone, so that equal records get equal treatment whatever the seed.
    dice = random.Random(seed)
    hope, trial = dice.uniform(0, 2), dice.random() < _TRIALS
    leak, fresh = standings.leak.rate, _escalated(views)
    belief = task_belief(difficulty, min(failures, ATTEMPTS_PER_TASK - 1))
    # Roles go by the task's first rating. What failures add to it is priced by the plan.
    level = max(0, LEVELS.index(difficulty) - failures // FAILURES_PER_LEVEL)
    able = [view for view in fresh if _qualifies(view, level, trial)]
    if not able and LEVELS[level] in ("hard", "blocker"):
        best = max(fresh, key=lambda view: view.ability)
        why = f"takes this {LEVELS[level]} task as a stretch, being the best available with no {ROLES[level]} free"
        return _choice(best, why, belief)

    opening = set(able or fresh)
    options = [_option(view, failures, hope, opens=view in opening) for view in views]
    # A wrong PR takes a person's time, and leaves the task unsolved too.
    stakes = Stakes(belief, leak, wrong_usd=wrong_pr_usd + UNSOLVED_USD, unsolved_usd=UNSOLVED_USD)
    chosen = views[options.index(plan(options, attempts_left, stakes)[0])]  # of equals, the first listed
    solves = chance(chosen.ability, belief)
    if failures and attempts_left == 1 and (1 - solves) * leak * wrong_pr_usd > _HARM * solves * UNSOLVED_USD:
        return None
    why = "is the only student available for" if len(views) == 1 else "has the lowest expected cost for"
    why += f" this {difficulty} task" + (f" after {count(failures, 'failed attempt')}" if failures else "")
    why += f", with a gate that passes about {leak:.0%} of wrong patches" if leak >= 0.01 else ""
    return _choice(chosen, why, belief)


def best_judges(candidates: Sequence[Candidate], standings: Standings) -> list[str]:
    """Students' names, by role and then by ability."""
    views = [_view(candidate, standings, "") for candidate in candidates]
    return [view.candidate.name for view in sorted(views, key=lambda view: (-view.rank, -view.ability))]


def _view(candidate: Candidate, standings: Standings, domain: str) -> _View:
    """Estimate a student's cost and ability: from its list price at first, and soon from its record."""
    standing = standings.of(candidate.name, candidate.agent, candidate.model)
    if candidate.price:
        guess, weight = candidate.price.input * _TOKENS[0] + candidate.price.output * _TOKENS[1], 0.5
    else:
        guess, weight = _UNPRICED_USD if candidate.model else 0.0, 0.05
    usd = (standing.priced_usd + weight * guess) / (standing.priced + weight)
    presumed = _presumed(guess if candidate.price else usd, standing.priced, standing.scatter)
    ability, doubt = posterior(standing.evidence, presumed, _SPREAD)
    score = standing.score_in(domain)
    ability += (score - standing.score) / 25
    priced = bool(candidate.price or standing.priced or not candidate.model)
    return _View(candidate, standing, score, ability, doubt, usd, priced, ROLES.index(role_of(score)))


@lru_cache(maxsize=256)
def _presumed(usd: float, priced: int, scatter: float) -> float:
    """Estimate ability from the bills alone. Steadiness earns nothing, or failing at a fixed price would."""
    variance = (scatter / _STEADY**2 + _STEADY_ATTEMPTS) / (max(0, priced - 1) + _STEADY_ATTEMPTS)
    erratic = math.log(max(1.0, variance)) / 2
    return _TYPICAL + _PER_PRICE * math.log((usd + _PRICE_FLOOR) / _UNPRICED_USD) - _PER_SCATTER * erratic


def _escalated(views: Sequence[_View]) -> list[_View]:
    """Those who have not failed this task, and those who have but are clearly abler than all of them."""
    ceiling = max((view.ability + 3 * view.doubt for view in views if not view.candidate.tried), default=-math.inf)
    return [view for view in views if not view.candidate.tried or view.ability > ceiling]


def _qualifies(view: _View, level: int, trial: bool) -> bool:
    """Whether the role fits the task. A Student who is not failing gets medium ones, to become a Senior."""
    if view.rank == level - 1:
        return trial or (LEVELS[level] == "medium" and view.score >= _FAILING)
    return view.rank >= level


def _option(view: _View, failures: int, hope: float, *, opens: bool) -> Option:
    usd = view.usd * (RETRY_COST if failures else 1) * (1 if view.priced else math.exp(-hope * _HOPE_UNPRICED))
    return Option(RUNNER_USD + usd, view.ability + hope * _HOPE_ABLE * view.doubt, opens)


def _choice(view: _View, why: str, belief: Sequence[float]) -> Choice:
    candidate, standing = view.candidate, view.standing
    record = f"{role_of(view.score)}, {count(standing.attempts, 'attempt')}" if standing.attempts else "new"
    odds = f"about {chance(view.ability, belief):.0%} likely to solve it, "
    odds += f"for about {dollars(view.usd)}" if view.priced else "at an unknown price"
    return Choice(candidate.name, f"{candidate.name} ({record}) {why}: {odds}.")
