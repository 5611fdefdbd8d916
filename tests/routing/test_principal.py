"""Who the Principal chooses."""

import random
from collections import Counter

import pytest

from school_actions.core.difficulty import LEVELS
from school_actions.core.routing import best_judges
from school_actions.core.standings import fold
from tests.routing.rows import after, ask, candidate, chosen, row

CHEAP, DEAR = candidate("cheap", 0.25), candidate("dear", 3)


def record(student, solved, failed, usd, **more):
    rows = [row("accepted", student, usd, **more)] * solved + [row("rejected", student, usd, **more)] * failed
    return random.Random(1).sample(rows, len(rows))


@pytest.mark.parametrize("difficulty", LEVELS)
@pytest.mark.parametrize("price", [None, 0, 2])
def test_with_equal_records_and_prices_the_first_listed_goes_first(difficulty, price):
    names = ["zoe", "ada", "max", "bob", "kim"]
    for standings in (None, after(each for name in reversed(names) for each in record(name, 4, 3, 0.2))):
        assert chosen([candidate(name, price) for name in names], standings, difficulty=difficulty) == {"zoe"}


@pytest.mark.parametrize(("low", "high"), [(0.25, 3), (1, 1.1), (0.001, 0.002), (0, 0.1), (15, 75)])
def test_a_new_school_starts_cheap_unless_the_task_is_hard(low, high):
    roster = [candidate("dear", high), candidate("cheap", low)]
    assert chosen(roster) == chosen(roster, difficulty="easy") == {"cheap"}
    assert chosen(roster[::-1], difficulty="hard") == chosen(roster[::-1], difficulty="blocker") == {"dear"}
    assert "stretch" in ask(roster, difficulty="blocker").reason


def test_a_leaky_gate_sends_work_to_the_strong_student_if_wrong_prs_are_dear():
    rows = record("cheap", 60, 30, 0.05) + record("dear", 85, 10, 0.6)
    tight = after([*rows, *[row("accepted", "cheap", fate="merged")] * 60])
    words = [row("accepted", "cheap", fate="closed")] * 15 + [row("accepted", "cheap", fate="merged")] * 45
    assert chosen([CHEAP, DEAR], tight, wrong_pr_usd=50) == {"cheap"}
    assert chosen([CHEAP, DEAR], after([*rows, *words]), wrong_pr_usd=50) == {"dear"}


def test_a_last_attempt_is_not_made_if_it_would_mostly_make_wrong_prs():
    leaky = after([row("accepted", "dear"), row("accepted", "dear", fate="closed"), row("rejected", "dear")] * 9)
    assert chosen([DEAR], leaky, failures=3, difficulty="hard") == {None}
    assert chosen([DEAR], leaky, failures=3, difficulty="hard", wrong_pr_usd=0) == chosen([DEAR], leaky) == {"dear"}


def test_it_escalates_after_a_failure_but_may_try_a_student_twice():
    tried = candidate("cheap", 0.25, tried=1)
    assert chosen([tried, DEAR], after(record("cheap", 9, 1, 0.05)), failures=1) == {"dear"}
    assert chosen([tried], failures=1) == {"cheap"}
    known = after(record("cheap", 2, 30, 0.05) + record("dear", 30, 2, 0.5))
    assert "dear" in chosen([CHEAP, candidate("dear", 3, tried=1)], known, failures=1)


def test_a_decline_goes_only_to_a_stronger_student():
    assert chosen([candidate("cheap", 0.25, tried=1, declined=True), DEAR], failures=1) == {"dear"}
    declined = after([row("declined", "dear")])
    assert chosen([CHEAP, candidate("dear", 3, tried=1, declined=True)], declined, failures=1) == {None}
    assert ask([]) is None


def test_roles_decide_who_is_given_what_and_who_judges():
    standings = after(record("dear", 12, 0, 0.6) + record("cheap", 1, 0, 0.05))
    assert chosen([CHEAP, DEAR], standings, difficulty="hard") == {"dear"}
    assert chosen([CHEAP, DEAR], standings, difficulty="easy") == {"cheap"}
    assert best_judges([CHEAP, DEAR], after(record("cheap", 12, 0, 0.05))) == ["cheap", "dear"]
    failing = after(record("cheap", 0, 9, 0.001))
    assert Counter(ask([CHEAP, DEAR], failing, seed=seed).student for seed in range(100))["dear"] > 75


def test_a_domain_goes_to_whoever_is_good_at_it():
    rows = []
    for _ in range(8):
        rows += [row("accepted", "ada", domain="web"), row("rejected", "ada", domain="db")]
        rows += [row("accepted", "bob", domain="db"), row("rejected", "bob", domain="web")]
    roster = [candidate("ada"), candidate("bob")]
    assert (chosen(roster, after(rows), domain="web"), chosen(roster, after(rows), domain="db")) == ({"ada"}, {"bob"})


@pytest.mark.parametrize(("solves", "price"), [(0.9, 1), (0.5, 0.1)])
def test_it_notices_a_better_or_a_cheaper_newcomer(solves, price):
    standings, dice, picks = after(record("old", 50, 50, 0.2)), random.Random(0), []
    for seed in range(100):
        picks.append(name := ask([candidate("old"), candidate("new", price)], standings, seed=seed).student)
        odds, usd = (solves, 0.2 * price) if name == "new" else (0.5, 0.2)
        standings = fold(standings, [row("accepted" if dice.random() < odds else "rejected", name, usd)])
    assert picks[-30:].count("new") > 24


def test_erratic_costs_count_against_a_student_and_steady_failure_earns_nothing():
    def billed(student, costs):
        return [row(outcome, student, usd) for outcome in ("accepted", "rejected") for usd in costs * 3]

    roster = [candidate("ada"), candidate("bob")]
    assert chosen(roster, after(billed("ada", [0.01, 0.39]) + billed("bob", [0.2, 0.2]))) == {"bob"}
    free = [candidate("ada", 0), candidate("bob", 0)]
    assert chosen(free, after(record("ada", 0, 3, 0))) == {"bob"}


@pytest.mark.parametrize("students", [1, 2, 3, 9])
@pytest.mark.parametrize("difficulty", LEVELS)
def test_every_attempt_is_made_while_nothing_is_known_to_leak(students, difficulty):
    tried, standings = Counter(), after(record("0", 0, 40, 5))
    for failures in range(min(4, 2 * students)):
        roster = [candidate(str(n), n + 1, tried=tried[str(n)]) for n in range(students) if tried[str(n)] < 2]
        name = ask(roster, standings, difficulty, failures, wrong_pr_usd=1000).student
        tried[name] += 1
        standings = fold(standings, [row("rejected", name, 5, failures_before=failures)])
    assert tried.total() == min(4, 2 * students)


def test_the_reason_is_one_sentence_and_the_seed_decides():
    choice = ask([CHEAP, DEAR], seed=7)
    assert choice == ask([CHEAP, DEAR], seed=7)
    assert choice.reason.startswith("cheap (new) has the lowest expected cost") and ". " not in choice.reason
    assert "unknown price" in ask([candidate("ada", None)]).reason
