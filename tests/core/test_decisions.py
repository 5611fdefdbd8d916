"""Admission, the next step and the retry rules, as pure functions."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.core import admission, flow, progress, roster
from school_actions.core.admission import Facts
from school_actions.core.config.policy import Limits
from school_actions.core.config.root import Config
from school_actions.core.records.claim import Admission, Claimant, Hold
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.review import Entire, Finding, Review
from school_actions.core.records.spend import Outage, Spend
from school_actions.core.records.work import Work
from school_actions.core.standings import Standings
from tests.support.records import ISSUE, NOW, RUNNER, attempt, claim, task

WORK = Work(ending="done", tree="t", paths=["calc.py"])
VERIFIED = Gate(verdict="verified", base="b" * 40, tree="t")
UNPROVEN = VERIFIED.but(verdict="unproven", reasons=[Reason(code="x", message="No witness.")], provable=True)


def outlook(windows=None, **models):
    config = {
        "models": {name: {"name": name, **model} for name, model in models.items()},
        "students": {name: {"agent": "command", "command": "x", "model": name} for name in models},
    }
    return roster.RoutingInputs(Config.model_validate(config), Standings(), windows or {}, {}, NOW)


def records(**parts):
    return flow.Records(Admission(claim=claim(), issue=ISSUE), **parts)


@pytest.mark.parametrize("act", ["start", "spend", "publish"])
def test_a_hold_refuses_every_act_but_a_command(act):
    facts = Facts(True, Hold(reason="Audit"), RUNNER)
    assert admission.admit(act, facts).kind == "hold"
    assert admission.admit("command", facts) is None
    assert admission.admit(act, Facts(True, None, RUNNER, task(paused="by bob"))).kind == "paused"


def test_a_claim_is_live_only_for_the_run_attempt_that_made_it():
    made = claim()
    assert admission.admit("spend", Facts(True, None, RUNNER, task(), [made], made)) is None
    assert admission.admit("spend", Facts(True, None, RUNNER, task(), [], made)).kind == "stale"
    assert (
        admission.admit("spend", Facts(True, None, Claimant(run="1", attempt=2), task(), [made], made)).kind == "stale"
    )


@given(st.floats(0.01, 10), st.floats(0.01, 30), st.floats(0, 40))
def test_reservations_never_exceed_the_day(per_attempt, per_day, charged):
    limits, claims = Limits(usd_per_attempt=per_attempt, usd_per_day=per_day, parallel=50), []
    while isinstance(usd := admission.reserve(limits, claims, charged, True, NOW), float | int):
        assert 0 < usd <= per_attempt
        claims.append(claim(reserved_usd=usd))
    assert not claims or charged + sum(each.reserved_usd for each in claims) <= per_day + 1e-6


@given(st.floats(0.01, 10), st.floats(0.01, 30), st.floats(0, 40), st.floats(0.01, 10))
def test_beside_a_task_at_work_there_is_room_for_just_those_that_get_a_claim(per_attempt, per_day, charged, reserved):
    limits = Limits(usd_per_attempt=per_attempt, usd_per_day=per_day, parallel=5)
    claims = [claim(reserved_usd=reserved)]
    room = admission.room(limits, claims, charged)
    while isinstance(usd := admission.reserve(limits, claims, charged, True, NOW), float | int):
        claims.append(claim(reserved_usd=usd))
    assert room == len(claims) - 1


def test_a_spent_day_queues_until_midnight():
    assert admission.reserve(Limits(), [], 30, True, NOW).until == NOW + timedelta(hours=12)


def test_no_judge_reads_a_failed_patch():
    assert flow.next_stage(records(work=WORK, gate=UNPROVEN.but(verdict="failed"))) is None
    assert flow.next_stage(records(work=WORK, gate=VERIFIED)) == "review"


@pytest.mark.parametrize(
    "parts",
    [
        {},
        {"work": WORK},
        {"work": WORK, "gate": VERIFIED},
        {"work": WORK, "gate": VERIFIED, "entire": Entire(status="not_run")},
    ],
)
def test_a_missing_record_is_neither_success_nor_free(parts):
    ended = flow.conclude(records(**parts), 1, NOW)
    assert (ended.outcome, ended.score, ended.spend.usd, ended.spend.estimated) == ("unavailable", None, 3, True)


def test_an_outage_outranks_done():
    work = WORK.but(outage=Outage(kind="key", detail="The key was refused."))
    ended = flow.conclude(records(work=work), 1, NOW)
    assert (ended.outcome, ended.score) == ("unavailable", None)


def test_a_veto_counts_even_if_the_status_says_passed():
    review = Review(status="passed", findings=[Finding(judge="cto", severity="HIGH", summary="Unsafe.")])
    whole = records(work=WORK, gate=VERIFIED, entire=Entire(status="not_run"), review=review)
    assert flow.conclude(whole, 1, NOW).outcome == "rejected"


def test_an_unknown_cost_stays_unknown_in_a_sum():
    assert (Spend(usd=1) + Spend(usd=None)).usd is None


@given(
    st.integers(1, 4),
    st.lists(st.sampled_from(["rejected", "crashed", "no_work", "declined", "unavailable"]), min_size=20),
)
def test_failures_always_end_in_a_hold_that_owes_a_notice(students, outcomes):
    view, current = outlook(**{f"s{n}": {} for n in range(students)}), task()
    for number, outcome in enumerate(outcomes, 1):
        if current.state == "queued":
            name = roster.next_move(current, ISSUE, view).student
            current = progress.after(current, attempt(outcome, number, name), view)
    counted = [each.claim.student for each in current.attempts if each.counts]
    assert (current.state, current.owes("notice")) == ("held", True)
    assert len(counted) <= 4
    assert all(counted.count(name) <= 2 for name in counted)


def test_an_exhausted_window_is_routed_round_and_then_waited_for():
    reset = NOW + timedelta(hours=2)
    assert roster.next_move(task(), ISSUE, outlook({"a": reset}, a={}, b={})).student == "b"
    shared = outlook({"plan": reset}, a={"window": "plan"}, b={"window": "plan"})
    assert roster.next_move(task(), ISSUE, shared).until == reset


def test_a_refused_key_tells_a_person_whether_or_not_another_student_goes_on():
    refused = attempt("unavailable", student="a", model="a", outage=Outage(kind="key", detail="Refused.", model="a"))
    alone, helped = (progress.after(task(), refused, view) for view in (outlook(a={}), outlook(a={}, b={})))
    assert (alone.state, helped.state) == ("held", "queued")
    assert alone.owes("notice") and helped.owes("notice")
    assert roster.next_move(helped, ISSUE, outlook(a={}, b={})).student == "b"


def test_a_sensitive_task_goes_to_zero_retention_or_is_held():
    assert roster.next_move(task(sensitive=True), ISSUE, outlook(a={}, b={"retention": "zero"})).student == "b"
    assert roster.next_move(task(sensitive=True), ISSUE, outlook(a={"retention": "limited"})).cause == "policy"


def test_unproven_work_is_published_when_its_retry_fails():
    view = outlook(ada={})
    first = progress.after(task(), attempt("unproven", work=WORK, gate=UNPROVEN), view)
    assert (first.state, first.owes("publish")) == ("queued", False)
    second = progress.after(first, attempt("crashed", 2), view)
    assert (second.candidate, second.owes("publish")) == (1, True)


def test_the_same_hold_is_not_announced_twice():
    held = progress.hold(task(), "hold", "Audit.")
    assert progress.hold(progress.paid(held, "notice"), "hold", "Audit.").owes("notice") is False
