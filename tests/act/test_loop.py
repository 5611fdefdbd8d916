"""The workflows and the root action under the real act, from an event to what people see on GitHub."""

import json
from pathlib import Path

import pytest

from tests.support.act import ROOT_CALLER
from tests.support.act.rig import APP
from tests.support.loop import BREAKS, FIXES, IDLE, NO_TEST, judge, student
from tests.support.model_server import KEY, KEY_ENV, ModelServer, say
from tests.support.repos import CALC_FIX, git

ALL_FIVE = dict.fromkeys(("admit", "attempt", "verify", "review", "record"), "success")
PASSED = {"school/verify": "success", "school/review": "success"}
CONTENT = {"cto": judge(), "coo": judge()}
LEARNS = (
    f'if grep -q test_add "$SCHOOL_BRIEF" && grep -qi "attempt 1" "$SCHOOL_BRIEF"; then\n{FIXES}\nelse\n{BREAKS}\nfi'
)
ASKS_ITS_MODEL = """python3 -c 'import json, os, urllib.request as r
body = json.dumps({"model": "m", "messages": [{"role": "user", "content": "Hi"}]}).encode()
headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}
r.urlopen(r.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)).read()'
"""


def label(rig, by="bob", **options):
    return rig.run("issues", rig.hub.label(1, "school", by), **options)


def task(hub):
    return json.loads(hub.read("school-state", "data/bookbags/issue-1.json"))


def outcomes(hub):
    return [attempt["outcome"] for attempt in task(hub)["attempts"]]


def the_pull(hub):
    (pull,) = hub.pulls.values()
    assert hub.read(pull.head, "calc.py") == CALC_FIX["calc.py"].strip()
    assert hub.git("rev-parse", f"{pull.head}^") == hub.tip("main")
    return pull


def test_a_label_becomes_a_pull_request_and_each_job_gets_only_its_own_secrets(rig_with):
    names = (
        "ANTHROPIC_API_KEY",
        "OPENAI_API_KEY",
        "OPENROUTER_API_KEY",
        "SCHOOL_FETCH_TOKEN",
        "SCHOOL_APP_PRIVATE_KEY",
    )
    secrets = {name: f"canary-{number}-of-{len(name)}" for number, name in enumerate(names)}
    with ModelServer(say("Hello")) as server:
        rig = rig_with(
            {"ada": student(ASKS_ITS_MODEL + FIXES, model="small")},
            secrets=secrets | {"SCHOOL_KEYS": f"{KEY_ENV}={KEY}"},
            variables={"SCHOOL_APP_CLIENT_ID": "Iv1"},
            models={"small": server.model()},
            judges=CONTENT,
        )
        run, hub = label(rig), rig.hub
    assert run.jobs == ALL_FIVE, run.log
    pull = the_pull(hub)
    assert (pull.author, pull.draft, hub.statuses(pull.head)) == (APP, False, PASSED)
    assert "test_fraction" in pull.body
    assert [comment.edits > 0 for comment in hub.comments(1)] == [True]
    result = run.outputs["record"]
    assert (result["state"], result["pull-request"], result["tokens"]) == ("done", f"{hub.url}/alice/app/pull/2", "120")
    assert float(result["cost-usd"]) > 0
    assert len(hub.api_calls) <= 25
    assert not hub.dispatches

    assert [request.key for request in server.requests] == [KEY]
    for value in (KEY, *(secrets[name] for name in names[:3])):
        assert run.jobs_given(value) == {"attempt", "review"}
    assert run.jobs_given(secrets["SCHOOL_FETCH_TOKEN"]) == {"attempt", "verify", "review"}
    assert run.jobs_given(secrets["SCHOOL_APP_PRIVATE_KEY"]) == run.jobs_given("ghs_app.") == {"record"}
    kept = [hub.git("log", "-p", "--all"), run.log.replace(f"add-mask::{KEY}", ""), pull.body]
    kept += [file.read_text(errors="replace") for path in run.artifacts.values() for file in path.glob("school-*")]
    assert not [value for value in (KEY, *secrets.values()) for text in kept if value in text]


@pytest.mark.large
def test_the_root_action_retries_in_its_one_job(rig_with):
    rig = rig_with({"ada": LEARNS}, ROOT_CALLER, judges=CONTENT)
    run, hub = label(rig), rig.hub
    assert run.jobs == {"whole": "success"}, run.log
    assert outcomes(hub) == ["rejected", "accepted"]
    assert hub.statuses(the_pull(hub).head) == PASSED
    assert (run.outputs["whole"]["state"], hub.dispatches) == ("done", [])
    assert len(hub.api_calls) <= 25


@pytest.mark.large
def test_a_failed_attempt_goes_through_its_dispatched_retry(rig_with):
    rig = rig_with({"ada": LEARNS})
    first, hub = label(rig), rig.hub
    assert first.jobs == {job: "success" for job in ALL_FIVE if job != "review"}, first.log
    assert (task(hub)["state"], hub.pulls, hub.branches()) == ("queued", {}, ["main", "school-state"])
    assert [(sent["workflow"], sent["inputs"]) for sent in hub.dispatches] == [("school.yml", {"task": "issue-1"})]
    second = rig.run_dispatch()
    assert second.jobs == ALL_FIVE, second.log
    assert outcomes(hub) == ["rejected", "accepted"]
    assert hub.statuses(the_pull(hub).head) == PASSED
    assert len(hub.api_calls) <= 25


def test_a_label_from_someone_without_write_access_does_nothing(rig_with):
    rig = rig_with({"ada": FIXES})
    run = label(rig, by="trish")
    assert run.jobs == {"admit": "success"}, run.log
    assert rig.hub.branches() == ["main"]
    assert {call.method for call in rig.hub.api_calls} == {"GET"}


def test_other_labels_and_comments_start_no_runner(rig_with):
    rig = rig_with({"ada": FIXES})
    hub = rig.hub
    events = [
        ("issues", hub.label(1, "bug")),
        ("issues", hub.label(1, "school:easy")),
        ("issues", hub.label(1, "school") | {"action": "unlabeled"}),
        ("issue_comment", hub.comment(1, "Should we /retry this?")),
        ("issue_comment", hub.comment(1, "> /approve")),
        ("issue_comment", hub.comment(1, "/retry", by="echo[bot]")),
    ]
    for name, event in events:
        run = rig.run(name, event)
        assert (run.code, run.jobs) == (0, {}), run.log
    assert not hub.calls


@pytest.mark.large
def test_with_no_token_the_loop_is_local_and_leaves_the_patch(rig_with, tmp_path):
    check_without_a_token(rig_with({"ada": LEARNS}), tmp_path, {"admit": "success", "attempt": "success"})


@pytest.mark.large
def test_the_root_action_with_no_token(rig_with, tmp_path):
    check_without_a_token(rig_with({"ada": LEARNS}, ROOT_CALLER), tmp_path, {"whole": "success"})


def check_without_a_token(rig, tmp_path, jobs):
    app = rig.hub.clone(tmp_path / "app")
    git(app, "remote", "remove", "origin")
    run = label(rig, token=False, app=app)
    assert run.jobs == jobs, run.log
    assert not rig.hub.calls
    assert "Attempt 2" in run.log
    assert "+    return sum(values) / len(values)" in run.log
    git(app, "apply", Path(run.outputs[list(jobs)[-1]]["patch"]))
    assert (app / "calc.py").read_text() == CALC_FIX["calc.py"]


@pytest.mark.large
def test_a_veto_publishes_nothing(rig_with):
    veto = {"severity": "CRITICAL", "path": "calc.py", "line": 6, "summary": "mean([]) divides by zero"}
    rig = rig_with({"ada": FIXES}, judges={"cto": judge(veto), "coo": judge()})
    run, hub = label(rig), rig.hub
    assert run.jobs == ALL_FIVE, run.log
    assert (outcomes(hub), hub.pulls, hub.all_statuses, len(hub.dispatches)) == (["rejected"], {}, [], 1)


@pytest.mark.large
def test_a_failing_judge_is_no_approval_and_the_student_is_not_paid_again(rig_with):
    rig = rig_with({"ada": FIXES}, judges={"cto": {"command": "exit 1"}, "coo": judge()})
    run, hub = label(rig), rig.hub
    assert run.jobs == ALL_FIVE, run.log
    assert (outcomes(hub), hub.pulls) == (["unavailable"], {})
    again = rig.run_dispatch()
    assert again.jobs == dict.fromkeys(("admit", "review", "record"), "success"), again.log
    assert (outcomes(hub), hub.pulls) == (["unavailable"] * 2, {})


@pytest.mark.large
def test_a_swapped_artifact_is_not_used(rig_with):
    rig = rig_with({"ada": FIXES})
    swap = """case $NAME in *-attempt-*) sed -i 's/values) \\/ len/values) * len/' "$ARTIFACT"/* ;; esac"""
    run, hub = label(rig, after_upload=swap), rig.hub
    assert run.jobs == {"admit": "success", "attempt": "success", "verify": "failure", "record": "failure"}, run.log
    assert "does not have the digest" in run.log
    assert (outcomes(hub), task(hub)["state"], hub.branches()) == (["unavailable"], "queued", ["main", "school-state"])


@pytest.mark.large
def test_a_forbidden_pull_request_keeps_the_branch_and_a_rerun_spends_nothing(rig_with):
    rig = rig_with({"ada": FIXES})
    hub, event = rig.hub, rig.hub.label(1, "school", "bob")
    hub.may_open_pulls = False
    run = rig.run("issues", event)
    assert run.jobs == ALL_FIVE | {"record": "failure"}, run.log
    notice = hub.comments(1)[-1].body
    assert all(part in notice for part in ("@bob", "Allow GitHub Actions to create", "/compare/main...school/issue-1"))
    rerun = rig.run("issues", event, run=run.id, attempt=2)
    assert set(rerun.jobs) == {"admit", "record"}, rerun.log
    hub.may_open_pulls = True
    retry = rig.run("issue_comment", hub.comment(1, "/retry", "bob"))
    assert retry.jobs == {"admit": "success", "record": "success"}, retry.log
    assert (outcomes(hub), hub.statuses(the_pull(hub).head)) == (["accepted"], PASSED)


@pytest.mark.large
def test_unproven_work_is_approved_by_comment_under_the_apps_name(rig_with):
    rig = rig_with(
        {"ada": NO_TEST}, secrets={"SCHOOL_APP_PRIVATE_KEY": "canary"}, variables={"SCHOOL_APP_CLIENT_ID": "A"}
    )
    hub = rig.hub
    label(rig)
    run = rig.run_dispatch()
    pull = the_pull(hub)
    assert (pull.draft, hub.statuses(pull.head)["school/verify"]) == (True, "pending"), run.log
    assert rig.run("issue_comment", hub.comment(pull.number, "/approve", "trish")).jobs == {"admit": "success"}
    run = rig.run("issue_comment", hub.comment(pull.number, "/approve", "bob"))
    assert (pull.draft, hub.statuses(pull.head), task(hub)["state"]) == (False, PASSED, "done"), run.log
    assert {status["creator"] for status in hub.all_statuses} == {APP}


@pytest.mark.large
def test_one_click_holds_and_releases_and_the_cycle_finds_a_lost_label(rig_with):
    rig = rig_with({"ada": IDLE})
    hub = rig.hub
    held = rig.run("workflow_dispatch", hub.event(inputs={"switch": "hold", "reason": "Audit"}))
    assert (held.jobs, json.loads(hub.read("school-state", "data/hold.json"))["by"]) == ({"admit": "success"}, "alice")
    assert set(label(rig).jobs) == {"admit", "record"}
    assert (task(hub)["state"], "Audit" in task(hub)["reason"]) == ("held", True)
    rig.run("workflow_dispatch", hub.event(inputs={"switch": "release"}))
    hub.open_issue("Its event was lost", labels=["school"])
    cycle = rig.run("schedule", hub.event(), workflow="school-cycle.yml")
    assert cycle.jobs == {"cycle": "success"}, cycle.log
    assert (cycle.folder / "artifacts/school-board/index.html").is_file(), cycle.log
    assert [sent["inputs"]["task"] for sent in hub.dispatches] == ["issue-1", "issue-2"]


VERIFY_ALONE = """\
on: push
jobs:
  gate:
    runs-on: ubuntu-24.04
    permissions: {contents: read}
    steps:
      - uses: actions/checkout@v7
        with: {ref: "${{ github.event.after }}"}
      - uses: school-core/loop/actions/verify@v1
        with: {base: main}
"""


@pytest.mark.large
def test_verify_works_alone_on_a_shallow_checkout(rig_with):
    rig = rig_with({"ada": FIXES}, {".github/workflows/school.yml": VERIFY_ALONE})
    for branch, files, verdict, result in (
        ("good", CALC_FIX, "verified", "success"),
        ("bad", {"calc.py": "def add(a, b):\n    return 0\n"}, "failed", "failure"),
    ):
        run = rig.run("push", rig.hub.event(after=rig.hub.push(branch, files)))
        assert (run.jobs, run.outputs["gate"].get("verdict")) == ({"gate": result}, verdict), run.log
