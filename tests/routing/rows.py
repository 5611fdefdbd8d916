"""Ledger rows and routing calls with defaults, for the tests of this folder."""

from datetime import UTC, datetime

from school_actions.core.config.models import Price
from school_actions.core.records.gate import Gate
from school_actions.core.records.ledger import Row
from school_actions.core.records.spend import Spend
from school_actions.core.routing import Candidate, choose
from school_actions.core.scoring import score_attempt
from school_actions.core.standings import Standings, fold


def gate(verdict, **more):
    return Gate(verdict=verdict, base="b", tree="t", **more)


def row(outcome, student="ada", usd=0.0, gaming=False, **more):
    verdict = {"accepted": "verified", "unproven": "unproven"}.get(outcome, "failed")
    fields = {"task": "t", "attempt": 1, "at": datetime(2026, 1, 5, tzinfo=UTC), "agent": "command", "model": "m"}
    fields |= {"score": score_attempt(outcome, gate(verdict, gaming=gaming), None), "spend": Spend(usd=usd)}
    return Row(student=student, outcome=outcome, **{**fields, **more})


def after(rows):
    return fold(Standings(), rows)


def score(rows):
    return after(rows).of("ada", "command", "m").score


def candidate(name, price=1.0, **more):
    return Candidate(name, "command", "m", None if price is None else Price(input=price, output=4 * price), **more)


def ask(candidates, standings=None, difficulty="medium", failures=0, wrong_pr_usd=10, seed=0, domain=""):
    return choose(
        candidates,
        standings or Standings(),
        difficulty=difficulty,
        domain=domain,
        failures=failures,
        attempts_left=4 - failures,
        wrong_pr_usd=wrong_pr_usd,
        seed=str(seed),
    )


def chosen(candidates, standings=None, **more):
    """Everyone who is chosen, over many seeds."""
    choices = (ask(candidates, standings, seed=seed, **more) for seed in range(60))
    return {choice and choice.student for choice in choices}
