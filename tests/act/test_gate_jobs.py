"""The decisions of school-gate.yml, job by job against the fake GitHub.

Most tests here are about what follows from a verdict, so they script it; those named `real` run the gate itself.
"""

import contextlib
import json
import os

import pytest

from school_actions.cli.steps import gate as gate_steps
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.records.gate import Gate, Reason
from school_actions.forge.events import Event
from school_actions.forge.subjects import locate
from school_actions.loop.commands import obey
from school_actions.loop.holds import hold_school
from school_actions.loop.run import run_task
from school_actions.runtime.school import open_school
from school_actions.stages.admit import admit
from tests.support.gating import REVIEW, GateRun, enqueue, propose, states, woken, words
from tests.support.github import FakeGitHub
from tests.support.judges import Bench, finding, verdict
from tests.support.loop import FIXES, config_file
from tests.support.repos import CALC, CALC_FIX

BOT = "some-agent[bot]"
BREAKS = {"calc.py": CALC["calc.py"].replace("a + b", "a - b")}
GREEN = ("success", "success")


@pytest.fixture
def hub_with(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **config: stack.enter_context(
            FakeGitHub(tmp_path / "github", {**CALC, **config_file({"ada": FIXES}, **config)})
        )


@pytest.fixture
def scripted(monkeypatch):
    """The gate's verdict is then whatever the change's file `verdict` says."""

    def examine(school, base, tree, *terms, **stop):
        said = school.trees.read(tree, "verdict").decode().split()[0]
        reasons = [] if said == "verified" else [Reason(code="some-code", message="Some reason.")]
        return Gate(verdict=said, base=base, tree=tree, reasons=reasons)

    monkeypatch.setattr(gate_steps, "examine", examine)


@contextlib.contextmanager
def school_of(hub):
    clone = hub.clone(hub.folder / f"clone-{next(hub.ids)}")
    with open_school(clone, os.environ | hub.environ(), forge=hub.forge()) as school:
        yield school


def approve(hub, pull):
    with school_of(hub) as school:
        return obey(school, Command("approve", number=pull.number, on_pull=True, sender="alice"))


def gated(hub, pull, **options):
    return GateRun(hub, woken(hub, pull), **options).whole()


def charges(hub):
    return list(json.loads(hub.read("school-state", "data/judging.json"))["charges"].values())


@pytest.mark.parametrize(
    ("said", "how", "proof", "state"),
    [
        ("verified", {"by": BOT}, "agents", "success"),
        ("unproven", {"by": "bob"}, "agents", "success"),
        ("unproven", {"by": "dependabot[bot]"}, "agents", "success"),
        ("unproven", {"by": "renovate[bot]"}, "agents", "success"),
        ("unproven", {"by": "dependabot[bot]"}, "everyone", "pending"),
        ("unproven", {"by": "bob", "branch": "codex/fix"}, "agents", "pending"),
        ("failed", {"by": "bob"}, "agents", "failure"),
        ("unrunnable", {"by": "bob"}, "agents", "error"),
    ],
)
def test_the_table_of_enforcement(hub_with, scripted, said, how, proof, state):
    hub = hub_with(verify={"proof": proof})
    pull = propose(hub, {"verdict": said}, **how)
    run = GateRun(hub, woken(hub, pull)).part("find")
    assert states(hub, pull.head) == ("pending", "pending")
    run.rest()
    assert states(hub, pull.head) == (state, "success")
    assert words(hub, pull.head).startswith(said.capitalize())
    assert run.codes["post"] == (state in ("failure", "error"))
    assert len(hub.api_calls) <= 15
    assert hub.branches() == sorted(["main", pull.branch])


@pytest.mark.large
def test_real_a_fork_is_held_to_the_default_branchs_policy_and_even_a_hold_stops_no_test(hub_with, capsys):
    hub = hub_with()
    with school_of(hub) as school:
        hold_school(school, "Lunch", "alice")
    pull = propose(hub, BREAKS | config_file({}, verify={"test": "true"}), by="stranger", fork=True)
    run = gated(hub, pull)
    assert states(hub, pull.head) == ("failure", "success")
    assert "::error " in capsys.readouterr().err
    assert "test_add" in (run.jobs["verify"].folder / "summary.md").read_text()


@pytest.mark.large
def test_real_a_branch_is_not_blamed_for_what_its_base_gained_since(hub_with):
    hub = hub_with()
    pull = propose(hub, CALC_FIX, by=BOT)
    base = hub.push("main", {"tests/test_new.py": "def test_new():\n    assert 1 + 1 == 2\n"})
    gated(hub, pull)
    assert states(hub, pull.head) == GREEN
    assert words(hub, pull.head).startswith(f"Verified on {base[:7]}")


@pytest.mark.large
def test_an_approval_is_for_one_commit_and_outlives_late_runs_and_the_queue(hub_with, scripted):
    hub = hub_with()
    pull = propose(hub, {"verdict": "unproven"}, by=BOT)
    late = GateRun(hub, woken(hub, pull)).part("find").part("verify")
    assert not approve(hub, pull).ok  # there is no verdict yet
    gated(hub, pull)
    assert states(hub, pull.head) == ("pending", "success")
    unapproved, event = enqueue(hub, pull)
    GateRun(hub, event).whole()
    assert states(hub, unapproved) == ("failure", "success")

    assert approve(hub, pull).ok
    posted = len(hub.all_statuses)
    late.part("post")
    assert list(gated(hub, pull).jobs) == ["find"]
    assert (len(hub.all_statuses), words(hub, pull.head)) == (posted, "Unproven, accepted by alice")
    queued, event = enqueue(hub, pull)
    GateRun(hub, event).whole()
    assert states(hub, queued) == GREEN

    stale = woken(hub, pull)
    hub.push(pull.branch, {"verdict": "unproven again"})
    assert list(GateRun(hub, stale).whole().jobs) == ["find"]
    gated(hub, pull)
    assert states(hub, pull.head) == ("pending", "success")


def test_an_approval_that_lands_while_a_run_posts_is_put_back(hub_with, scripted):
    hub = hub_with()
    pull = propose(hub, {"verdict": "unproven"}, by=BOT)
    first = GateRun(hub, woken(hub, pull)).part("find").part("verify")
    hub.push("main", {"README.md": "The base moves, so the next description differs.\n"})
    second = GateRun(hub, woken(hub, pull)).part("find").part("verify")
    first.part("post")
    hub.fail("POST", "/statuses/", lambda: approve(hub, pull))
    second.part("post")
    assert states(hub, pull.head) == GREEN


def test_a_commit_is_an_agents_if_any_of_its_pull_requests_is(hub_with, scripted):
    hub = hub_with()
    agents = propose(hub, {"verdict": "unproven"}, by=BOT)
    hub.git("branch", "copy", agents.head)
    gated(hub, hub.pulls[hub.open_pull("copy", by="stranger", fork=True)])
    assert states(hub, agents.head) == ("pending", "success")


@pytest.mark.large
def test_real_the_schools_verdict_stands_until_a_person_pushes(hub_with, request):
    hub = hub_with()
    issue = hub.forge().issue(hub.open_issue("mean() rounds down"))
    with school_of(hub) as school:
        run_task(school, TaskRequest("start", "issue-1", issue))
    request.getfixturevalue("scripted")
    pull, posted = hub.pulls[2], list(hub.all_statuses)
    assert list(gated(hub, pull).jobs) == ["find"]
    assert (hub.all_statuses, states(hub, pull.head)) == (posted, GREEN)
    hub.push(pull.branch, {"verdict": "unproven"}, "Tidy\n\nSchool-Task: issue-1\n")
    gated(hub, pull)
    assert states(hub, pull.head) == ("pending", "success")


@pytest.mark.parametrize("handed", ["", "not base64", "e30="])
def test_a_job_that_hands_over_no_verdict_is_an_error(hub_with, handed):
    hub = hub_with()
    pull = propose(hub, CALC_FIX)
    run = GateRun(hub, woken(hub, pull), gate=handed).part("find").part("post")
    assert (states(hub, pull.head)[0], run.codes["post"]) == ("error", 1)


def test_a_broken_config_is_an_error_on_the_pull_request(hub_with):
    hub = hub_with(verfy={})
    pull = propose(hub, CALC_FIX)
    assert "verfy" in gated(hub, pull).errors[0]
    assert states(hub, pull.head) == ("error", "error")


def test_nothing_runs_for_a_wake_up_that_awaits_approval_or_a_bad_number(hub_with):
    hub = hub_with()
    pull = propose(hub, CALC_FIX, by="stranger", fork=True)
    assert list(GateRun(hub, woken(hub, pull, conclusion="action_required")).whole().jobs) == ["find"]
    for number in ("99", "1; ls"):
        assert "not the number of an open pull request" in GateRun(hub, hub.event(), pull=number).part("find").errors[0]
    assert not hub.all_statuses


def test_a_fork_meets_keys_only_on_a_writers_word_for_its_very_commit(hub_with, scripted):
    with Bench() as bench:
        hub = hub_with(models=bench.models("small"), review={"pulls": "everyone"}, verify={"fetch": "true"})
        pull = propose(hub, {"verdict": "verified"}, by="stranger", fork=True)
        run = gated(hub, pull, keys=bench.environ)
        assert (run.outputs["verify"], run.outputs["judge"]) == ("plain", "false")
        assert states(hub, pull.head) == ("success", "pending")
    for by, commit in (("alice", pull.head[:12]), ("alice", hub.tip("main")), ("trish", pull.head)):
        assert not GateRun(hub, hub.event(by=by), pull=pull.number, commit=commit).part("find").outputs
    assert approve(hub, pull).ok
    assert states(hub, pull.head) == GREEN
    other = propose(hub, {"verdict": "verified too"}, "other", by="stranger", fork=True)
    run = GateRun(hub, hub.event(), pull=other.number, commit=other.head).part("find")
    assert (run.outputs["verify"], run.outputs["judge"]) == ("private", "true")


@pytest.mark.large
def test_judges_are_paid_once_a_commit_and_never_for_failed_work(hub_with, scripted):
    with Bench(cto=verdict(finding())) as bench:
        hub = hub_with(models=bench.models("small"), review={"pulls": "agents", "entire": "off"})
        failed = propose(hub, {"verdict": "failed"}, "bad", by=BOT)
        gated(hub, failed, keys=bench.environ)
        assert (states(hub, failed.head), bench.requests) == (("failure", "failure"), [])
        pull = propose(hub, {"verdict": "verified"}, by=BOT)
        run = gated(hub, pull, keys=bench.environ)
        assert states(hub, pull.head) == ("success", "failure"), run.errors
        assert "divides by zero" in words(hub, pull.head, REVIEW)
        assert [(charge["settled"], 0 < charge["usd"] < 1) for charge in charges(hub)] == [(True, False), (True, True)]
        asked, run.attempt = len(bench.requests), 2
        assert run.part("review").codes["review"] == 2
        gated(hub, pull, keys=bench.environ)
        assert (states(hub, pull.head), len(bench.requests)) == (("success", "failure"), asked)


@pytest.mark.large
def test_a_review_that_dies_is_an_error_and_is_charged_in_full_against_the_day(hub_with, scripted):
    model = {"api": "openai", "name": "small", "price": {"input": 1, "output": 1}}
    hub = hub_with(models={"small": model}, review={"pulls": "everyone"}, limits={"usd_per_day": 3})
    pull = propose(hub, {"verdict": "verified"})
    run = GateRun(hub, woken(hub, pull)).part("find").part("verify")
    run.jobs["review"] = None  # it got a runner, and said nothing
    run.part("post")
    assert (states(hub, pull.head), charges(hub)[0]["usd"]) == (("success", "error"), 3)
    assert "review" not in gated(hub, pull).jobs
    assert "day's budget" in words(hub, pull.head, REVIEW)
    with school_of(hub) as school:
        issue = school.forge.issue(hub.open_issue("mean() rounds down"))
        assert admit(school, TaskRequest("start", "issue-2", issue)).refusal.kind == "budget"


def test_a_hold_stops_the_judges_but_not_the_tests(hub_with, scripted):
    hub = hub_with(judges={"cto": {"command": "true"}}, review={"pulls": "everyone"})
    with school_of(hub) as school:
        hold_school(school, "Lunch", "alice")
    pull = propose(hub, {"verdict": "verified"})
    assert "review" not in gated(hub, pull).jobs
    assert states(hub, pull.head) == ("success", "pending")
    assert "Lunch" in words(hub, pull.head, REVIEW)


def test_a_caller_of_ones_own_may_pass_on_the_pull_request_or_merge_group_event(hub_with):
    hub = hub_with()
    pull = propose(hub, CALC_FIX)
    queued, event = enqueue(hub, pull)
    group = {"head_sha": queued, "head_ref": f"refs/heads/{event['workflow_run']['head_branch']}"}
    for name, said, head in (("pull_request", hub.pull_json(pull), pull.head), ("merge_group", group, queued)):
        subject = locate(hub.forge(), Event(name, {name: said}, None, None), "", "")
        assert (subject.head, subject.pull.number, subject.queued) == (head, pull.number, head == queued)
