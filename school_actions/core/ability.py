"""What attempts say about a student's ability, and what ability says about the next attempt.

A student solves a task with probability logistic(ability - hardness). A task's hardness is hidden, and tasks differ far
more than students do. So a failure is mostly news about the task, and a student who is only given what others failed
is not marked down for it. Both quantities are kept on small grids.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache
from operator import mul

from school_actions.core.records.base import Difficulty

ABILITIES = tuple(0.5 * step for step in range(-12, 12))
HARDNESSES = tuple(2.0 * step for step in range(-4, 5))

_EASES = tuple(math.exp(-hardness) for hardness in HARDNESSES)
_TASK_SPREAD = 3.5
_CENTRES: dict[Difficulty, float] = {"easy": -2.0, "medium": 0.0, "hard": 1.5, "blocker": 3.0}
_FAILED_BY = 1.0  # the presumed ability of those who failed a task before


def misses(ability: float) -> list[float]:
    """The chance of failing, at each hardness."""
    odds = math.exp(ability)
    return [1 / (1 + odds * ease) for ease in _EASES]


@cache
def task_belief(difficulty: Difficulty, failures: int) -> tuple[float, ...]:
    """The probability of each hardness, for a task now rated `difficulty` that has been failed so often."""
    # The rating already rose with the failures, which must not count twice.
    centre = _CENTRES[difficulty] - 1.5 * (failures // 2)
    weights = [math.exp(-(((hardness - centre) / _TASK_SPREAD) ** 2) / 2) for hardness in HARDNESSES]
    weights = [weight * miss**failures for weight, miss in zip(weights, misses(_FAILED_BY), strict=True)]
    total = sum(weights)
    return tuple(weight / total for weight in weights)


def chance(ability: float, belief: Sequence[float]) -> float:
    return 1 - sum(map(mul, belief, misses(ability)), 0.0)


@cache
def evidence_of(solved: bool, difficulty: Difficulty, failures: int) -> tuple[float, ...]:
    """The log-likelihood of one result, at each ability."""
    chances = (chance(ability, task_belief(difficulty, failures)) for ability in ABILITIES)
    return tuple(math.log(value if solved else 1 - value) for value in chances)


@lru_cache(maxsize=256)  # between two choices, one student's evidence changes
def posterior(evidence: tuple[float, ...], mean: float, spread: float) -> tuple[float, float]:
    """The mean and the standard deviation of ability, from a prior and summed evidence.

    The prior has heavy tails (Student's t, 5 degrees of freedom), so that results soon overrule a bad guess.
    """
    gaps = [(ability - mean) / spread for ability in ABILITIES]
    logs = [seen - 3 * math.log(1 + gap * gap / 5) for gap, seen in zip(gaps, evidence, strict=True)]
    top = max(logs)
    weights = [math.exp(value - top) for value in logs]
    total = sum(weights)
    moments = list(map(mul, weights, ABILITIES))
    first = sum(moments) / total
    return first, math.sqrt(max(0.0, sum(map(mul, moments, ABILITIES)) / total - first**2))
