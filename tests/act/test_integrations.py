"""What needs a model, an agent or an outside service, through the workflows under act."""

import json

import pytest

from tests.act.test_loop import ALL_FIVE, PASSED, label, outcomes, task, the_pull
from tests.support.act import CALLERS
from tests.support.judges import Bench, finding, role_of, verdict
from tests.support.loop import DECLINES, FIXES
from tests.support.mail_server import KEY as MAIL_KEY
from tests.support.mail_server import MailServer
from tests.support.model_server import KEY, shell

pytestmark = pytest.mark.large


class Provider(Bench):
    """A student that fixes the bug, beside the judges."""

    def _answer(self, request):
        return (
            shell(f"echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT\n{FIXES}") if request.tools else super()._answer(request)
        )


def test_one_key_and_no_config_take_a_label_past_a_veto_to_a_pull_request(rig_with):
    with Provider(coo=[verdict(finding("CRITICAL")), verdict()]) as provider:
        rig = rig_with({}, secrets={"ANTHROPIC_API_KEY": KEY}, env={"ANTHROPIC_BASE_URL": provider.url})
        rig.hub.push("main", {".github/school.yml": None})
        first, second, hub = label(rig), rig.run_dispatch(), rig.hub
    assert (first.jobs, second.jobs) == (ALL_FIVE, ALL_FIVE), first.log + second.log
    assert (outcomes(hub), hub.statuses(the_pull(hub).head)) == (["rejected", "accepted"], PASSED)
    assert {role_of(request) for request in provider.requests} == {None, "cto", "coo", "second", "examiner"}
    assert all(attempt["spend"]["usd"] > 0 for attempt in task(hub)["attempts"])
    assert first.jobs_given(KEY) == {"attempt", "review"}


def test_a_clean_issue_makes_three_state_writes_with_an_examiner_and_judges_too(rig_with):
    with Provider() as provider:
        rig = rig_with({}, secrets={"ANTHROPIC_API_KEY": KEY}, env={"ANTHROPIC_BASE_URL": provider.url})
        rig.hub.push("main", {".github/school.yml": None})
        run, hub = label(rig), rig.hub
    assert (run.jobs, outcomes(hub)) == (ALL_FIVE, ["accepted"]), run.log
    assert {role_of(request) for request in provider.requests} >= {"examiner", "cto", "coo"}
    assert len(hub.git("log", "--format=%s", "school-state").splitlines()) == 3


def test_a_question_goes_out_by_mail_and_the_reply_starts_the_next_attempt(rig_with):
    student = f'if grep -q "Use floats" "$SCHOOL_BRIEF"; then\n{FIXES}\nelse\n{DECLINES}\nfi'
    settings = {"mail": {"inbox": "school", "to": "owner@example.org", "allowed": "owner@example.org"}}
    with MailServer() as mail:
        env = {"AGENTMAIL_BASE_URL": mail.environ["AGENTMAIL_BASE_URL"]}
        rig = rig_with({"ada": student}, secrets={"AGENTMAIL_API_KEY": MAIL_KEY}, env=env, notify=settings)
        asked, hub = label(rig), rig.hub
        assert (len(mail.sent), asked.jobs_given(MAIL_KEY)) == (1, {"record"}), asked.log
        (notice,) = mail.sent.values()
        mail.receive("owner@example.org", f"Re: {notice['subject']}", "/fix Use floats")
        cycle = rig.run("schedule", hub.event(), workflow="school-cycle.yml")
        assert (cycle.jobs, len(hub.dispatches)) == ({"cycle": "success"}, 1), cycle.log
        assert rig.run_dispatch().jobs == ALL_FIVE
    assert (outcomes(hub), hub.statuses(the_pull(hub).head)) == (["declined", "accepted"], PASSED)


def test_the_cycle_takes_a_bead_from_the_export_to_a_pull_request(rig_with):
    export = json.dumps({"id": "bd-1", "title": "mean() rounds down", "labels": ["school"]})
    rig = rig_with({"ada": FIXES}, {**CALLERS, ".beads/issues.jsonl": export}, sources={"beads": True})
    hub = rig.hub
    cycle = rig.run("schedule", hub.event(), workflow="school-cycle.yml")
    assert (cycle.jobs, len(hub.dispatches)) == ({"cycle": "success"}, 1), cycle.log
    run = rig.run_dispatch()
    assert (run.jobs, run.outputs["record"]["state"]) == (ALL_FIVE, "done"), run.log
    assert hub.statuses(the_pull(hub).head) == PASSED
