"""Jobs that die and runs that are cancelled, against the fake GitHub."""

import json

import pytest

from tests.act.test_stages import admitted, task
from tests.support.jobs import Job
from tests.support.loop import BREAKS, FIXES


def record(hub, event, after, **results):
    job = Job(hub, "issues", event, after=after)
    needs = {name: {"result": result, "outputs": {}} for name, result in results.items()}
    assert job.step("checkpoint", jobs=json.dumps(needs)).code == 0
    job.step("publish")


@pytest.mark.large
def test_a_run_that_is_cancelled_after_its_patch_failed_dispatches_no_retry(rig_with):
    hub = rig_with({"ada": BREAKS}).hub
    event, job = admitted(hub)
    job.steps("preflight", "enrich", "dispatch", "verify")
    record(hub, event, job, attempt="success", verify="cancelled", review="skipped")
    assert (task(hub)["state"], task(hub)["attempts"][0]["outcome"], hub.dispatches) == ("held", "rejected", [])
    assert "/actions/runs/77" in hub.comments(1)[-1].body


@pytest.mark.large
def test_a_run_that_was_cancelled_by_force_is_held_by_the_cycle(rig_with):
    hub = rig_with({"ada": FIXES}).hub
    admitted(hub)
    hub.runs["77/1"] = "cancelled"
    Job(hub, "schedule", hub.event(by="bob"), run=78).step("cycle")
    assert (task(hub)["state"], task(hub)["cause"], hub.dispatches) == ("held", "cancelled", [])
