"""The order of attempts that makes a task cheapest: its attempts, a wrong PR, or a person doing it after all."""

import bisect
import math
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from typing import NamedTuple

from school_actions.core.ability import HARDNESSES, misses


class Option(NamedTuple):
    usd: float  # of one attempt
    ability: float
    opens: bool = True  # it may make the next attempt, and not only a later one


class _Step:
    """An option with its chance of a wrong patch at each hardness. Equal options are still different steps."""

    def __init__(self, option: Option) -> None:
        self.usd, self.ability, self.opens = self.option = option
        self.misses = misses(option.ability)


@dataclass(frozen=True)
class Stakes:
    belief: Sequence[float]  # the probability of each hardness
    leak: float
    wrong_usd: float
    unsolved_usd: float


def plan(options: Sequence[Option], attempts: int, stakes: Stakes) -> list[Option]:
    """A cheap order, by two rounds of local search: replace one attempt, or swap two."""
    attempts = max(1, attempts)
    steps = [_Step(option) for option in _contenders(options, attempts)]
    ranked = sorted(steps, key=lambda step: step.usd / (1 - sum(map(mul, stakes.belief, step.misses))))
    first = next(step for step in ranked if step.opens)
    order = [first, *(step for step in ranked if step is not first)][:attempts]
    for _ in range(2):
        before = list(order)
        for place in reversed(range(len(order))):
            order[place] = _best_at(place, order, steps, stakes)
        order = _swapped(order, stakes)
        if order == before:
            break
    return [step.option for step in order]


def _contenders(options: Sequence[Option], attempts: int) -> list[Option]:
    """Cheapest first, without any that a whole plan's worth of others match in both cost and ability."""
    kept: list[Option] = []
    abilities: list[float] = []  # of the kept ones that could take any place, in rising order
    for option in sorted(options, key=lambda option: (option.usd, -option.ability)):
        if len(abilities) < attempts or option.ability > abilities[-attempts]:
            kept.append(option)
            if option.opens:
                bisect.insort(abilities, option.ability)
    return kept


def _expected_usd(order: Sequence[_Step], stakes: Stakes) -> float:
    return sum(map(mul, stakes.belief, _to_come(order, stakes)), 0.0)


def _to_come(order: Sequence[_Step], stakes: Stakes) -> list[float]:
    """The expected cost of these attempts and of their end, at each hardness."""
    costs = [stakes.unsolved_usd] * len(HARDNESSES)
    slipped, caught = stakes.leak * stakes.wrong_usd, 1 - stakes.leak
    for step in reversed(order):
        costs = [step.usd + miss * (slipped + caught * cost) for miss, cost in zip(step.misses, costs, strict=True)]
    return costs


def _best_at(place: int, order: Sequence[_Step], steps: Sequence[_Step], stakes: Stakes) -> _Step:
    reached = list(stakes.belief)
    for step in order[:place]:
        reached = list(map(mul, reached, step.misses))
    slipped, caught = stakes.leak * stakes.wrong_usd, 1 - stakes.leak
    later = _to_come(order[place + 1 :], stakes)
    at_stake = [weight * (slipped + caught * cost) for weight, cost in zip(reached, later, strict=True)]
    share = sum(reached)
    best, lowest, ablest = order[place], math.inf, -math.inf
    for step in steps:  # cheapest first, so only an abler one can do better
        if step.ability > ablest and (step is order[place] or step not in order) and (place or step.opens):
            ablest, usd = step.ability, step.usd * share + sum(map(mul, at_stake, step.misses))
            if usd < lowest:
                best, lowest = step, usd
    return best


def _swapped(order: list[_Step], stakes: Stakes) -> list[_Step]:
    orders = [order]
    for place in range(len(order) - 1):
        if place or order[1].opens:
            orders.append([*order[:place], order[place + 1], order[place], *order[place + 2 :]])
    return min(orders, key=lambda tried: _expected_usd(tried, stakes))
