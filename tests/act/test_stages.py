"""The stage actions in orders that act cannot make: a job that is run again, a lost bookbag, a forged record."""

import json

import pytest

from school_actions.core.errors import SchoolError
from school_actions.runtime import packing
from tests.support.jobs import Job
from tests.support.loop import FIXES, script
from tests.support.repos import CALC_FIX, write

ATTEMPT = ("preflight", "enrich", "dispatch")


def task(hub):
    return json.loads(hub.read("school-state", "data/bookbags/issue-1.json"))


def admitted(hub):
    event = hub.label(1, "school", "bob")
    return event, Job(hub, "issues", event).steps("admit")


@pytest.mark.large
def test_nix_is_installed_for_a_shell_that_the_flake_imports(rig_with):
    hub = rig_with({"ada": FIXES}).hub
    hub.push("main", {"flake.nix": "{ outputs = import ./nix/all.nix; }", "nix/all.nix": "_: { verifyShell = 1; }"})
    assert admitted(hub)[1].outputs["nix"] == "true"


@pytest.mark.large
def test_a_job_that_is_run_again_spends_nothing(rig_with):
    hub = rig_with({"ada": FIXES}).hub
    event, admit = admitted(hub)
    again = Job(hub, "issues", event, attempt=2, after=admit).steps("preflight", "enrich")
    refused = again.step("dispatch")
    assert (refused.code, "nothing is spent on it again" in refused.stderr) == (1, True)
    assert not (again.bookbag / "work.json").exists()


@pytest.mark.large
def test_no_order_of_steps_publishes_without_the_gate_and_a_lost_bookbag_keeps_its_patch(rig_with, tmp_path):
    hub = rig_with({"ada": FIXES}).hub
    event, job = admitted(hub)
    job.steps(*ATTEMPT, "review", "judge", "publish")
    assert (hub.pulls, task(hub)["state"]) == ({}, "working")
    packed = packing.pack(job.bookbag, tmp_path, "attempt-1")
    hub.artifacts.append({"id": 1, "run": 77, "name": packed.name, "files": {packed.name: packed.read_bytes()}})
    Job(hub, "issues", event).steps("checkpoint", "publish")
    assert [sent["inputs"] for sent in hub.dispatches] == [{"task": "issue-1"}]
    retry = Job(hub, "workflow_dispatch", hub.event(by="github-actions[bot]"), run=78)
    retry.step("admit", task="issue-1")
    assert retry.outputs["next"] == "verify"


@pytest.mark.large
def test_a_patch_to_a_workflow_stops_before_the_gate(rig_with):
    hub = rig_with({"ada": script({**CALC_FIX, ".github/workflows/ci.yml": "on: push\n"})}).hub
    job = admitted(hub)[1].steps(*ATTEMPT)
    assert job.outputs["next"] == ""
    assert job.steps("checkpoint").step("publish").code == 1
    assert (job.outputs["state"], hub.branches()) == ("held", ["main", "school-state"])
    assert all(part in hub.comments(1)[-1].body for part in ("@bob", "ci.yml", "git "))


@pytest.mark.large
def test_a_typo_in_the_config_reaches_whoever_asked_and_does_not_block_the_hold(rig_with):
    hub = rig_with({"ada": FIXES}, limts={}).hub
    for who in ("trish", "bob"):
        assert Job(hub, "issues", hub.label(1, "school", who)).step("admit").code == 2
    (comment,) = hub.comments(1)
    assert all(part in comment.body for part in ("@bob", "limts", "limits"))
    Job(hub, "issue_comment", hub.comment(1, "/hold all", "bob")).steps("admit")
    assert hub.read("school-state", "data/hold.json")


def test_an_idle_cycle_is_cheap(rig_with):
    hub = rig_with({"ada": FIXES}).hub
    hub.disabled["school-timer.yml"] = "disabled_manually"
    assert Job(hub, "schedule", hub.event()).steps("cycle").outputs["idle"] == "true"
    assert 0 < len(hub.api_calls) <= 5


def test_an_empty_token_on_a_real_runner_is_an_error(rig_with):
    hub = rig_with({"ada": FIXES}).hub
    job = Job(hub, "issues", hub.label(1, "school"))
    job.env["GITHUB_TOKEN"] = ""
    assert "`token` is empty" in job.step("run").stderr


def test_a_job_hands_over_only_its_own_records(tmp_path):
    write(tmp_path / "bag", {"admission.json": "true"})
    tickets = {"admit": packing.pack(tmp_path / "bag", tmp_path, "admit-1").name}
    write(tmp_path / "bag", dict.fromkeys(("admission.json", "work.json", "gate.json", "review.json"), "forged"))
    tickets["attempt"] = packing.pack(tmp_path / "bag", tmp_path, "attempt-1").name
    packing.receive(tmp_path, tickets, tmp_path / "got")
    got = {path.name: path.read_text() for path in (tmp_path / "got").iterdir()}
    assert got == {"admission.json": "true", "work.json": "forged"}


def test_a_swapped_missing_or_damaged_bookbag_is_refused(tmp_path):
    write(tmp_path / "bag", {"admission.json": "true"})
    file = packing.pack(tmp_path / "bag", tmp_path, "admit-1")
    file.write_bytes(file.read_bytes().replace(b"true", b"fake"))
    for ticket, cause in ((file.name, "digest"), (file.name[:-1] + "x", "missing"), ("../bag", "missing")):
        with pytest.raises(SchoolError, match=cause):
            packing.receive(tmp_path, {"admit": ticket}, tmp_path / "got")
    with pytest.raises(SchoolError, match="damaged"):
        packing.unpack(file.read_bytes()[:514], tmp_path / "got")
    assert not (tmp_path / "got").exists()
