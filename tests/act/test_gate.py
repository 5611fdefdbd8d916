"""school-gate.yml under the real act, for each kind of pull request."""

import pytest

from tests.act.test_gate_jobs import BOT, BREAKS, GREEN, approve, charges
from tests.support.act.rig import APP
from tests.support.gating import REVIEW, enqueue, propose, states, woken, words
from tests.support.judges import Bench
from tests.support.loop import FIXES
from tests.support.model_server import KEY, KEY_ENV
from tests.support.repos import CALC_FIX

THREE = dict.fromkeys(("find", "verify", "post"), "success")
DOCS = {"README.md": "A calculator.\n"}
SECRETS = {
    "SCHOOL_KEYS": f"{KEY_ENV}={KEY}",
    "SCHOOL_FETCH_TOKEN": "canary-fetch",
    "SCHOOL_APP_PRIVATE_KEY": "canary-app",
}


def gate(rig, event):
    return rig.run(
        "workflow_run" if "workflow_run" in event else "workflow_dispatch", event, workflow="school-gate.yml"
    )


def judged_rig(rig_with, bench):
    return rig_with(
        {"ada": FIXES},
        secrets=SECRETS,
        variables={"SCHOOL_APP_CLIENT_ID": "Iv1"},
        models=bench.models("small"),
        review={"pulls": "everyone", "entire": "off"},
        verify={"fetch": "true"},
    )


@pytest.mark.large
def test_a_fork_is_verified_in_a_job_with_no_secret_and_the_app_posts(rig_with):
    with Bench() as bench:
        rig = judged_rig(rig_with, bench)
        pull = propose(hub := rig.hub, CALC_FIX, by="stranger", fork=True)
        run = gate(rig, woken(hub, pull))
    assert run.jobs == THREE, run.log
    assert states(hub, pull.head) == ("success", "pending")
    assert [each["state"] for each in hub.all_statuses[:2]] == ["pending", "pending"]
    assert {each["creator"] for each in hub.all_statuses} == {APP}
    assert run.jobs_given("canary-app") == run.jobs_given("ghs_app.") == {"find", "post"}
    assert (run.jobs_given(KEY), run.jobs_given("canary-fetch"), bench.requests) == (set(), set(), [])


@pytest.mark.large
def test_a_maintainers_dispatch_has_a_fork_judged(rig_with):
    with Bench() as bench:
        rig = judged_rig(rig_with, bench)
        pull = propose(hub := rig.hub, CALC_FIX, by="stranger", fork=True)
        run = gate(rig, hub.event(inputs={"pull": str(pull.number), "commit": pull.head}))
    assert run.jobs == dict.fromkeys(("find", "verify-private", "review", "post"), "success"), run.log
    assert states(hub, pull.head) == GREEN
    assert words(hub, pull.head, REVIEW).startswith("No veto")
    assert (run.jobs_given(KEY), run.jobs_given("canary-fetch")) == ({"review"}, {"verify-private", "review"})
    assert [(charge["settled"], 0 < charge["usd"] < 1) for charge in charges(hub)] == [(True, True)]


@pytest.mark.large
def test_dependabots_unproven_change_passes_and_a_persons_push_that_breaks_it_fails(rig_with):
    rig = rig_with({"ada": FIXES})
    pull = propose(hub := rig.hub, DOCS, by="dependabot[bot]")
    opened = hub.event(by=pull.author, action="opened", pull_request=hub.pull_json(pull))
    assert rig.run("pull_request", opened, workflow="school-gate-wake.yml").jobs == {"wake": "success"}
    assert not hub.calls
    run = gate(rig, woken(hub, pull))
    assert (run.jobs, states(hub, pull.head)) == (THREE, GREEN), run.log
    assert words(hub, pull.head).startswith("Unproven")
    hub.push(pull.branch, BREAKS)
    run = gate(rig, woken(hub, pull))
    assert (run.jobs["post"], states(hub, pull.head)[0]) == ("failure", "failure"), run.log


@pytest.mark.large
def test_an_agents_unproven_change_waits_and_once_approved_passes_the_queue(rig_with):
    rig = rig_with({"ada": FIXES})
    pull = propose(hub := rig.hub, DOCS, by=BOT)
    run = gate(rig, woken(hub, pull))
    assert (run.jobs, states(hub, pull.head)) == (THREE, ("pending", "success")), run.log
    assert approve(hub, pull).ok
    queued, event = enqueue(hub, pull)
    run = gate(rig, event)
    assert (run.jobs, states(hub, queued)) == (THREE, GREEN), run.log


@pytest.mark.large
def test_a_crashed_job_is_an_error_on_a_persons_change(rig_with):
    rig = rig_with({"ada": FIXES})
    pull = propose(hub := rig.hub, CALC_FIX, by="bob")
    hub.fail("POST", "/statuses/", lambda: hub.tokens.pop(next(key for key in hub.tokens if key.endswith(".verify"))))
    run = gate(rig, woken(hub, pull))
    assert run.jobs == {"find": "success", "verify": "failure", "post": "failure"}, run.log
    assert states(hub, pull.head)[0] == "error"
