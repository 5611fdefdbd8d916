"""`school report`, and learning on the real path."""

from datetime import UTC, datetime

import pytest

from school_actions.core.commands import TaskRequest
from school_actions.core.records.spend import Spend
from school_actions.core.roles import START
from school_actions.stages.admit import admit
from school_actions.stages.checkpoint import checkpoint
from tests.routing.rows import row
from tests.support.loop import FIXES, IDLE, Local, local_school, school, student
from tests.support.remote import remote_school
from tests.support.repos import commit, git

MODELS = {"m": {"name": "m"}}


def with_state(local, files):
    git(local.repo, "switch", "-q", "--orphan", "school-state")
    commit(local.repo, files)
    git(local.repo, "switch", "-q", "main")


@pytest.mark.large
def test_the_school_learns_who_goes_first(tmp_path):
    local = local_school(tmp_path, {"ada": IDLE, "bob": FIXES})
    assert [attempt["student"] for attempt in local.run().data["attempts"]] == ["ada", "bob"]
    local.issue.write_text("The mean of 1 and 2 is not 1\n")
    assert [attempt["student"] for attempt in local.run().data["attempts"]] == ["bob"]
    report = local("report").data
    assert [(s["name"], s["role"], s["attempts"], s["cost_usd"], s["escalation_rate"]) for s in report["students"]] == [
        ("ada", "Student", 1, 0, 1),
        ("bob", "Student", 2, 0, 0),
    ]
    assert report["students"][0]["score"] < START < report["students"][1]["score"]
    assert [(task["title"], task["state"]) for task in report["tasks"]][1] == ("The mean of 1 and 2 is not 1", "done")
    assert report["hold"] is None


def test_figures_over_time_unknown_costs_and_plans(tmp_path):
    local = local_school(tmp_path, {name: student("true", model="m") for name in ("ada", "bob", "cy")}, models=MODELS)
    later = datetime(2026, 2, 1, tzinfo=UTC)
    rows = [
        row("rejected", usd=1),
        row("accepted", "bob", spend=Spend(usd=None, subscription_usd=2)),
        row("accepted", usd=2, task="u", at=later),
        row("accepted", usd=3, task="v", at=later),
        row("accepted", task="v", at=later, fate="closed"),
        row("accepted", usd=4, task="p", at=later, practice=True),
        row("accepted", "cy", model="older"),
    ]
    with_state(local, {"data/ledger/000001.jsonl": "".join(each.model_dump_json() + "\n" for each in rows)})
    report = local("report").data
    ada, bob, cy = report["students"]
    assert (ada["attempts"], ada["cost_usd"], ada["usd_per_accepted_pr"]) == (4, 10, 6)
    assert [(m["month"], m["acceptance_rate"], m["escalation_rate"]) for m in ada["months"]] == [
        ("2026-01", 0, 1),
        ("2026-02", 1, 0),
    ]
    assert ada["growth"] > 0
    assert (bob["cost_usd"], bob["usd_per_accepted_pr"], bob["subscription_usd"]) == (None, None, 2)
    assert (cy["attempts"], [each["model"] for each in report["former_students"]]) == (0, ["older"])
    text = school("report", "--repo", local.repo).stdout
    assert all(word in text for word in ("2026-02", "unknown", "$6.00", "wrong patches"))


def test_a_clone_older_than_the_state_branch_shows_the_school_on_its_origin(tmp_path):
    with remote_school(tmp_path, {}, environ={"SCHOOL_PROVIDERS": "openai"}) as remote:
        app = remote.hub.clone(tmp_path / "app")
        with remote.run() as opened:
            checkpoint(opened, admit(opened, TaskRequest("start", "issue-1", opened.forge.issue(1))).bag)
        report = school("report", "--json", cwd=app).data
        assert [task["id"] for task in report["tasks"]] == ["issue-1"]
        assert ([each["name"] for each in report["students"]], report["problems"]) == (["cheap", "strong"], [])

        with_state(Local(app, None), {"data/cycle.json": "{}"})
        assert "The one on origin has gone on apart" in school("report", cwd=app).stderr


def test_damaged_state_is_named_and_never_taken_for_empty(tmp_path):
    local = local_school(tmp_path, {"ada": IDLE})
    with_state(local, {"data/ledger/000001.jsonl": "{", "data/hold.json": "{"})
    ran = local("report")
    assert ran.code == 0
    assert "data/hold.json" in ran.data["hold"]["reason"]
    assert "000001.jsonl" in ran.data["problems"][0]
