"""More tasks than places."""

import json
from dataclasses import replace

import pytest

from school_actions.audit.students import DECLINES
from school_actions.core.commands import TaskRequest
from school_actions.loop.cycle import reconcile
from school_actions.loop.starting import by_dispatch, startable
from school_actions.stages.admit import admit
from tests.support.loop import local_school, script
from tests.support.remote import remote_school


def admitted(school, number, claim=True):
    return admit(school, TaskRequest("start", f"issue-{number}", school.forge.issue(number)), claim=claim)


def test_of_two_runs_that_see_the_same_free_place_one_dispatches(tmp_path):
    with remote_school(tmp_path, {"ada": DECLINES}) as remote, remote.run() as one, remote.run() as two:
        admitted(one, 1, claim=False)
        (task,) = startable(two, two.state.read())
        assert (by_dispatch(one, task), by_dispatch(two, task), len(remote.hub.dispatches)) == (True, False, 1)


def test_no_run_is_started_only_to_hear_that_the_budget_is_reserved(tmp_path):
    limits = {"usd_per_attempt": 2, "usd_per_day": 3}
    with remote_school(tmp_path, {}, environ={"SCHOOL_PROVIDERS": "openai"}, limits=limits) as remote:
        with remote.run() as school:
            assert admitted(school, 1).claim
            assert admitted(school, remote.hub.open_issue("Another")).refusal.kind == "full"
        remote.environ = {}  # the job that dispatches knows of no model
        with remote.run() as school:
            assert (reconcile(school, by_dispatch).started, remote.hub.dispatches) == ([], [])


def test_in_a_burst_a_run_does_not_ask_github_about_the_others(tmp_path):
    with remote_school(tmp_path, {"ada": DECLINES}, limits={"parallel": 1}) as remote, remote.run() as other:
        for number in (1, remote.hub.open_issue("Another")):
            admitted(other, number)
        with remote.run() as school:
            before = len(remote.hub.api_calls)
            assert reconcile(school, by_dispatch).settled == []
            assert len(remote.hub.api_calls) == before


@pytest.mark.large
def test_local_runs_wait_for_their_turn(tmp_path):
    first = local_school(tmp_path, {"ada": script(status="working: busy") + "\nsleep 300"}, limits={"parallel": 1})
    second = replace(first, issue=tmp_path / "second.md")
    second.issue.write_text("Another issue")
    with first.start() as working:
        assert any("busy" in line for line in working.stderr)
        with second.start() as waiting:
            assert any("Waiting for a place" in line for line in waiting.stderr)
            working.kill()
            assert any("busy" in line for line in waiting.stderr)
            first("hold")
            attempts = json.loads(waiting.communicate(timeout=120)[0])["attempts"]
    assert [attempt["outcome"] for attempt in attempts] == ["stopped"]
