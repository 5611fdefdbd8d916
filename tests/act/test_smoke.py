"""The smoke test, with the fake GitHub's dispatches run while it waits; and the scheduled audit."""

import json
import os

import pytest

from school_actions.adopt.smoke import GATE, Smoke
from school_actions.core.errors import InputError, SchoolError
from school_actions.runtime.school import open_school
from tests.support.act import CALLERS, Rig
from tests.support.gating import GateRun
from tests.support.github import FakeGitHub
from tests.support.jobs import Job
from tests.support.loop import FIXES
from tests.support.repos import CALC


class Scratch(FakeGitHub):
    repository = "alice/school-smoke"


def smoke(hub, pause, sender="alice"):
    forge, clone = hub.forge(), hub.clone(hub.folder / "smoke", depth=1)
    with open_school(clone, os.environ | hub.environ(), forge=forge) as school:
        test = Smoke(school, forge, sender, pause)
        test.run()
    return test.seen


@pytest.mark.parametrize(
    ("kind", "files", "sender", "said"),
    [
        (FakeGitHub, CALLERS, "alice", "neither the word"),
        (Scratch, CALLERS | CALC, "alice", "holds 'calc.py'"),
        (Scratch, {"README.md": "Hi"}, "alice", "school init"),
        (Scratch, CALLERS, "trish", "write access"),
    ],
)
def test_only_a_plainly_scratch_repository_is_touched(tmp_path, kind, files, sender, said):
    with kind(tmp_path, files) as hub:
        before = hub.git("for-each-ref")
        with pytest.raises(InputError, match=said):
            smoke(hub, None, sender)
        assert (hub.git("for-each-ref"), hub.issues, hub.dispatches) == (before, {}, [])


def test_a_loop_that_never_runs_fails_the_smoke_test_at_no_cost_in_api_calls(tmp_path, monkeypatch):
    monkeypatch.setattr("school_actions.adopt.smoke._LOOKS", 12)
    with Scratch(tmp_path, CALLERS) as hub, pytest.raises(SchoolError, match="for the task issue-1 to end"):
        smoke(hub, lambda seconds: None)
    assert (hub.issues[1].state, len(hub.dispatches)) == ("open", 1)
    assert len(hub.api_calls) < 12


@pytest.mark.large
def test_the_smoke_test_proves_the_loop_and_the_gate_then_cleans_up(tmp_path):
    with Scratch(tmp_path, CALLERS) as hub:

        def github_runs_it(seconds):
            sent = hub.dispatches.pop()
            event = hub.event(by="github-actions[bot]")
            if sent["workflow"] == GATE:
                GateRun(hub, event, **sent["inputs"]).whole()
            else:
                assert Job(hub, "workflow_dispatch", event).step("run", **sent["inputs"]).code == 0
                hub.runs["77/1"] = "completed"

        seen = smoke(hub, github_runs_it)
        assert "scripted-cheat" in seen[1]
        assert "gated again, and failed" in seen[3]
        assert (hub.branches(), hub.issues[1].state, hub.pulls[2].state) == (["main"], "closed", "closed")
        assert len(hub.api_calls) <= 60


@pytest.mark.large
def test_the_smoke_workflow_refuses_a_real_project(tmp_path):
    with FakeGitHub(tmp_path / "github", CALLERS | CALC) as hub:
        run = Rig(hub, tmp_path / "rig").run("workflow_dispatch", hub.event(), workflow="school-smoke.yml")
        assert (run.jobs, hub.issues) == ({"smoke": "failure"}, {})
        assert "Nothing was changed" in run.log


@pytest.mark.large
def test_the_scheduled_audit_stores_its_result_and_opens_an_issue_for_a_broken_control(rig_with):
    rig = rig_with({"ada": FIXES})
    hub = rig.hub
    Job(hub, "workflow_dispatch", hub.event()).step("admit", switch="hold")  # so that there is a state branch
    run = rig.run("schedule", hub.event(), workflow="school-audit.yml")
    assert run.jobs == {"audit": "failure"}, run.log
    assert "statuses-required" in hub.comments(2)[0].body  # this repository has no ruleset
    controls = json.loads(hub.read("school-state", "data/audit.json"))["controls"]
    assert [control["id"] for control in controls if control["status"] == "broken"] == ["statuses-required"]
