"""The order of attempts that makes a task cheapest: its attempts, a wrong PR, or a person doing it after all."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul

from school_actions.core.ability import HARDNESSES


@dataclass(frozen=True, eq=False)
class Option:
    usd: float  # of one attempt
    misses: Sequence[float]  # the chance of a wrong patch, at each hardness
    opens: bool = True  # it may make the next attempt, and not only a later one


@dataclass(frozen=True)
class Stakes:
    belief: Sequence[float]  # the probability of each hardness
    leak: float
    wrong_usd: float
    unsolved_usd: float


def plan(options: Sequence[Option], attempts: int, stakes: Stakes) -> list[Option]:
    """A cheap order, by local search: replace one attempt or swap two, for as long as that helps."""
    ranked = sorted(options, key=lambda option: option.usd / (1 - sum(map(mul, stakes.belief, option.misses))))
    first = next(option for option in ranked if option.opens)
    order = [first, *(option for option in ranked if option is not first)][: max(1, attempts)]
    for _ in range(4):
        before = list(order)
        for place in reversed(range(len(order))):
            order[place] = _best_at(place, order, options, stakes)
        order = _swapped(order, stakes)
        if order == before:
            break
    return order


def expected_usd(order: Sequence[Option], stakes: Stakes) -> float:
    return sum(map(mul, stakes.belief, _to_come(order, stakes)), 0.0)


def _to_come(order: Sequence[Option], stakes: Stakes) -> list[float]:
    """The expected cost of these attempts and of their end, at each hardness."""
    costs = [stakes.unsolved_usd] * len(HARDNESSES)
    slipped, caught = stakes.leak * stakes.wrong_usd, 1 - stakes.leak
    for option in reversed(order):
        costs = [option.usd + miss * (slipped + caught * cost) for miss, cost in zip(option.misses, costs, strict=True)]
    return costs


def _best_at(place: int, order: Sequence[Option], options: Sequence[Option], stakes: Stakes) -> Option:
    reached = list(stakes.belief)
    for option in order[:place]:
        reached = list(map(mul, reached, option.misses))
    slipped, caught = stakes.leak * stakes.wrong_usd, 1 - stakes.leak
    later = _to_come(order[place + 1 :], stakes)
    at_stake = [weight * (slipped + caught * cost) for weight, cost in zip(reached, later, strict=True)]
    share = sum(reached)
    free = (option for option in options if (option is order[place] or option not in order) and (place or option.opens))
    return min(free, key=lambda option: option.usd * share + sum(map(mul, at_stake, option.misses)))


def _swapped(order: list[Option], stakes: Stakes) -> list[Option]:
    orders = [order]
    for place in range(len(order) - 1):
        if place or order[1].opens:
            orders.append([*order[:place], order[place + 1], order[place], *order[place + 2 :]])
    return min(orders, key=lambda tried: expected_usd(tried, stakes))
