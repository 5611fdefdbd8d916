"""The score of one attempt, 0 to 100: what ran comes first, and the judges' opinions last."""

from school_actions.core.reasons import is_blameless
from school_actions.core.records.base import Outcome
from school_actions.core.records.gate import Gate
from school_actions.core.records.ledger import Score
from school_actions.core.records.review import Review

_GATE = {"verified": 70.0, "unproven": 35.0, "failed": 15.0, "unrunnable": 15.0}
_WITHOUT_A_PATCH: dict[Outcome, float] = {"declined": 40.0, "no_work": 10.0, "crashed": 10.0}
_PROBES = 20.0  # tests that the student did not write: the exam, and those that judges attached
_OPINIONS = 10.0
_FINDING = {"CRITICAL": 10.0, "HIGH": 10.0, "MEDIUM": 3.0, "LOW": 1.0}
_VETOED_BY_OPINION = 30.0  # the most that a vetoed patch can score
_VETOED_BY_TEST = 20.0


def score_attempt(outcome: Outcome, gate: Gate | None, review: Review | None) -> Score | None:
    """Score an attempt, unless it says nothing about the student: an outage, a stop, a report, or unprovable work."""
    if outcome in ("reported", "unavailable", "stopped"):
        return None
    if outcome == "unproven" and gate and is_blameless(gate):
        return None
    if outcome in _WITHOUT_A_PATCH:
        return _added({outcome: _WITHOUT_A_PATCH[outcome]})
    parts = {"gate": _GATE[gate.verdict if gate else "failed"]}  # no gate: the patch was refused before it
    if gate and gate.gaming:
        return _added({**parts, "gaming": -parts["gate"]})
    if review and review.status in ("passed", "vetoed"):  # a review that did not happen earns nothing
        share = parts["gate"] / _GATE["verified"]
        parts |= {"probes": _probes(review) * share, "judges": _opinions(review) * share}
    if outcome == "rejected":
        shown = review and any(finding.vetoes and finding.proof == "demonstrated" for finding in review.findings)
        excess = sum(parts.values()) - (_VETOED_BY_TEST if shown else _VETOED_BY_OPINION)
        if excess > 0:
            parts["veto"] = -excess
    return _added(parts)


def _probes(review: Review) -> float:
    passed = 1 - min(1, review.exam_failed / review.exam_run) if review.exam_run else 0.5
    demonstrated = sum(finding.proof == "demonstrated" for finding in review.findings)
    return _PROBES * passed / (1 + demonstrated)


def _opinions(review: Review) -> float:
    against = sum(_FINDING[finding.severity] for finding in review.findings if finding.proof != "refuted")
    return max(0.0, _OPINIONS - against)


def _added(parts: dict[str, float]) -> Score:
    rounded = {name: round(points, 2) for name, points in parts.items()}
    return Score(total=round(sum(rounded.values()), 2), parts=rounded)
