"""A student's score, a moving average of difficulty-adjusted attempt scores, and the role that it earns."""

from typing import Literal, NamedTuple

from school_actions.core.records.base import Difficulty
from school_actions.core.records.ledger import Row

Role = Literal["Student", "Senior", "Teacher", "Faculty"]
ROLES: tuple[Role, ...] = ("Student", "Senior", "Teacher", "Faculty")
START = 15.0  # above zero, so that a newcomer has something to lose


class _Weights(NamedTuple):
    worth: float  # multiplies an attempt's score
    rise: float  # the average's rate after a success
    fall: float  # and after a failure


# Solving a hard task says much about a student, and so does failing an easy one.
_WEIGHTS: dict[Difficulty, _Weights] = {
    "easy": _Weights(0.4, 0.05, 0.20),
    "medium": _Weights(0.7, 0.15, 0.12),
    "hard": _Weights(1.0, 0.25, 0.08),
    "blocker": _Weights(1.2, 0.30, 0.05),
}
_DECLINING = 0.25  # of a failure's rate
_GAMING = 0.4  # a rate of its own, whatever the difficulty


def role_of(score: float) -> Role:
    return ROLES[min(int(score // 25), len(ROLES) - 1)]


def moved(score: float, row: Row) -> float:
    """The score after one more row of the ledger. A success never lowers it, and nothing else raises it."""
    if row.score is None:
        return score
    weights = _WEIGHTS[row.difficulty]
    if row.fate:
        return _corrected(score, row, row.score.total, weights)
    if row.outcome == "accepted":
        return _risen(score, row.score.total, weights)
    rate = _GAMING if row.score.gamed else weights.fall * (_DECLINING if row.outcome == "declined" else 1)
    return score + rate * (score * row.score.total / 100 - score)


def _risen(score: float, total: float, weights: _Weights) -> float:
    return score + weights.rise * max(0.0, min(100.0, total * weights.worth) - score)


def _corrected(score: float, row: Row, total: float, weights: _Weights) -> float:
    """Apply a person's word, which outranks the gate's: it confirms a success, makes one, or takes one back."""
    if row.fate == "merged":
        return _risen(score, 100, weights)
    if row.fate == "edited" and row.outcome != "accepted":
        return score
    before = _unrisen(score, 100, weights) if row.earlier_fate == "merged" else score
    if row.outcome == "accepted" and row.earlier_fate not in ("closed", "reverted"):
        before = _unrisen(before, total, weights)
    if row.fate == "edited":
        return (score + before) / 2
    return before * (1 - weights.fall * (2 if row.fate == "reverted" else 1))


def _unrisen(score: float, total: float, weights: _Weights) -> float:
    """The inverse of `_risen`. Other rows may have come between, so it never takes more than half."""
    gap = max(0.0, min(100.0, total * weights.worth) - score)
    return max(score / 2, score - gap * weights.rise / (1 - weights.rise))
