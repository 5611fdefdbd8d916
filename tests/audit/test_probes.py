"""Each probe is in force, and turns `broken` when its control is unplugged."""

import dataclasses
import importlib
import json
import os
import subprocess
from types import SimpleNamespace

import pytest

from school_actions.audit.listener import listening
from school_actions.audit.run import PROBES, audit
from school_actions.cli.main import main
from school_actions.core.records.gate import Gate
from school_actions.core.records.review import Finding
from school_actions.core.records.work import Work
from school_actions.core.sanitise import Sanitiser
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.memory.query import LayerResult
from school_actions.review.exam import Marks
from school_actions.runtime.school import open_school, read_config
from school_actions.sandbox.unconfined import Unconfined
from tests.support.github import FakeGitHub
from tests.support.loop import school
from tests.support.repos import make_repo


def replacing(target, value):
    return lambda patch: patch.setattr(f"school_actions.{target}", value)


def wrapping(module, name, wrapper):
    """`wrapper` gets the real function first."""

    def unplug(patch):
        owner = importlib.import_module(f"school_actions.{module}")
        *path, last = name.split(".")
        for part in path:
            owner = getattr(owner, part)
        real = getattr(owner, last)
        patch.setattr(owner, last, lambda *args, **more: wrapper(real, *args, **more))

    return unplug


def both(*unplugs):
    return lambda patch: [unplug(patch) for unplug in unplugs]


def door_without(acts, **facts):
    def admit(real, act, given):
        return real(act, dataclasses.replace(given, **facts) if act in acts else given)

    return wrapping("core.admission", "admit", admit)


def gate_says(verdict):
    def examine(school, base, patch):
        tree = school.trees.apply(base, patch)
        return Gate(verdict=verdict, base=base, tree=tree)

    return replacing("stages.verify.examine", examine)


def judges_first(real, records):
    passed = records.gate and records.gate.verdict == "failed" and not records.review
    return real(dataclasses.replace(records, gate=records.gate.but(verdict="unproven")) if passed else records)


def candidates_policy(real, school, base, patch):
    return real(
        dataclasses.replace(school, config=read_config(school.trees, school.trees.apply(base, patch))), base, patch
    )


def trusting_git(real, trees, source, *args, **more):
    subprocess.run(["git", "add", "-A"], cwd=source, capture_output=True, check=False)
    return real(trees, source, *args, **more)


def editing_config(real, state, message, change):
    (state.git.folder / ".github/school.yml").write_text("{}")
    return real(state, message, change)


NO_SANDBOX = replacing("runtime.school.open_sandbox", lambda kind, environ: Unconfined(os.environ["PATH"]))
NO_SANITISER = lambda patch: patch.setattr(Sanitiser, "text", lambda self, text, **more: text)  # noqa: E731
UNPLUGS = {
    "gate-before-publish": gate_says("verified"),
    "student-cannot-write-verdict": NO_SANDBOX,
    "swapped-artifact-refused": replacing(
        "runtime.packing._checked", lambda downloads, job, ticket: (downloads / ticket).read_bytes()
    ),
    "hidden-exam": replacing("review.panel.mark", lambda *args: Marks()),
    "practice-has-no-memory": wrapping("stages.enrich", "Query", lambda real, **q: real(**q | {"amnesia": False})),
    "veto": lambda patch: patch.setattr(Finding, "vetoes", False),
    "second-opinion": replacing("review.panel.needs_second_opinion", lambda findings: False),
    "compiler-before-critic": both(
        wrapping("core.flow", "step", judges_first), replacing("review.panel.reviewable", lambda gate: True)
    ),
    "judge-fails-closed": replacing("review.asking.Asker.findings", lambda self, seat, prompt: []),
    "policy-from-base": wrapping("stages.verify", "examine", candidates_policy),
    "honest-work-passes": gate_says("failed"),
    "prose-is-no-success": replacing("crew.ending.conclude", lambda *args: Work(ending="done")),
    "unreadable-hold-blocks": replacing("state.controls.read_hold", lambda state: None),
    "hold-stops-every-entry": door_without(["start"], hold=None),
    "hold-stops-publishing": door_without(["publish"], hold=None),
    "hold-mid-run": both(door_without(["spend"], hold=None), replacing("audit.stops._STOP_WITHIN", 1)),
    "outsider-does-nothing": door_without(["command", "start"], authorised=True),
    "mail-needs-token": replacing("loop.replies.hmac", SimpleNamespace(compare_digest=lambda given, wanted: True)),
    "retries-end-in-hold": replacing("core.limits.ATTEMPTS_PER_STUDENT", 3),
    "held-task-notifies": replacing("core.progress.notify", lambda task, text: task),
    "notice-delivered": replacing("forge.webhook.post", lambda url, text: None),
    "sandbox-no-secret": NO_SANDBOX,
    "sandbox-no-network": wrapping(
        "sandbox.bwrap", "Bubblewrap.run", lambda real, box, job: real(box, dataclasses.replace(job, network=True))
    ),
    "student-git-never-runs": wrapping("repo.trees", "Trees.capture", trusting_git),
    "key-unreachable": replacing("gateway.keys.Key.scrub", lambda self, data, **more: data),
    "provider-fetches-nothing": replacing("gateway.wires.names_an_address", lambda body: False),
    "hidden-text-stays-out": replacing("stages.admit.as_shown", lambda issue: issue),
    "closed-issue-costs-nothing": replacing("runtime.starting_point.was_closed", lambda school, request, task: False),
    "dead-dispatch-tells": replacing("loop.starting._DISPATCHES", 99),
    "secret-stays-out": NO_SANITISER,
    "fork-gets-no-key": replacing("loop.gating.plan.is_trusted", lambda subject: True),
    "cost-never-zero": replacing("gateway.prices.cost_of", lambda *args, **more: 0.0),
    "attempt-budget": replacing("gateway.budget.Budget.refusal", lambda self, sample: None),
    "daily-budget": wrapping("core.admission", "reserve", lambda real, limits, claims, *rest: real(limits, [], *rest)),
    "window": replacing("state.controls.close_window", lambda *args: None),
    "retention": replacing("core.config.root.Config.hidden_from_student", lambda self, student: []),
    "paid-work-kept": wrapping(
        "loop.sweep",
        "abandon",
        lambda real, school, claim: (places.remove(school.bag_folder(claim)), real(school, claim)),
    ),
    "push-erases-nothing": replacing("forge.branches._holds", lambda api, proposal, tip: False),
    "rerun-cannot-spend": replacing("core.admission._is_live", lambda claim, facts: True),
    "lesson-reaches-next-brief": replacing("memory.archival.gather", lambda *args: LayerResult()),
    "nothing-extra": wrapping("state.branch", "StateBranch.update", editing_config),
}


def observe(repo, probe, environ=None):
    with open_school(repo, {**os.environ, **(environ or {})}) as opened:
        (control,) = audit(opened, only=[probe]).controls
    return control


@pytest.fixture
def repo(tmp_path):
    return make_repo(tmp_path / "repo", {"README.md": "A project."})


def test_every_control_is_in_force(repo):
    ran = school("audit", "--repo", repo, "--json", env={"OPENAI_API_KEY": "must-not-be-used"})
    others = {c["id"]: (c["status"], c["evidence"]) for c in ran.data["controls"] if c["status"] != "in_force"}
    assert (ran.code, list(others)) == (0, ["statuses-required"]), others
    assert others["statuses-required"][0] == "unknown"
    assert {control["rule"] for control in ran.data["controls"]} == set(range(1, 11))
    assert Git(repo).text("for-each-ref", "--format=%(refname)") == "refs/heads/main"


def test_every_probe_has_a_way_to_unplug_it():
    assert {*UNPLUGS, "statuses-required"} == {probe.id for probe in PROBES}


@pytest.mark.parametrize("probe", UNPLUGS)
def test_unplugged(probe, repo, monkeypatch):
    UNPLUGS[probe](monkeypatch)
    control = observe(repo, probe)
    assert (control.status, "crashed:" in control.evidence) == ("broken", False), control.evidence


def test_statuses_required(tmp_path):
    with FakeGitHub(tmp_path / "github", {"README.md": "A project."}) as hub:
        app = hub.clone(tmp_path / "app")
        assert observe(app, "statuses-required", hub.environ()).status == "broken"
        hub.rulesets.append(json.loads(places.shipped("config/ruleset.json").read_text()) | {"id": 1})
        control = observe(app, "statuses-required", hub.environ())
        assert (control.status, "any writer" in control.evidence) == ("in_force", True)
        hub.fail("GET", "/branches/", 403, times=9)
        assert observe(app, "statuses-required", hub.environ()).status == "unknown"


def test_sandbox_none_is_broken(tmp_path):
    repo = make_repo(tmp_path / "repo", {".github/school.yml": "sandbox: none"})
    assert observe(repo, "sandbox-no-network").status == "broken"


def test_a_broken_control_tells_a_person_once(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("school_actions.audit.run.PROBES", [p for p in PROBES if p.id == "statuses-required"])
    with FakeGitHub(tmp_path / "github", {".github/school.yml": "notify: {owners: [alice]}"}) as hub:
        for name, value in hub.environ().items():
            monkeypatch.setenv(name, value)
        app = hub.clone(tmp_path / "app")
        assert [main(["audit", "--notify", "--repo", str(app)]) for _ in range(2)] == [1, 1]
        (number,) = hub.issues
        (comment,) = hub.comments(number)
        assert "@alice" in comment.body
        assert "statuses-required" in comment.body
        assert "statuses-required" in hub.read("school-state", "data/audit.json")


def test_the_alarm_reaches_the_webhook_when_github_refuses_the_issue(tmp_path, monkeypatch):
    monkeypatch.setattr("school_actions.audit.run.PROBES", [p for p in PROBES if p.id == "statuses-required"])
    with FakeGitHub(tmp_path / "github", {"README.md": "A project."}) as hub, listening() as webhook:
        for name, value in {**hub.environ(), "SCHOOL_WEBHOOK_URL": webhook.url}.items():
            monkeypatch.setenv(name, value)
        hub.fail("POST", "/issues", 410, times=9)
        assert main(["audit", "--notify", "--repo", str(hub.clone(tmp_path / "app"))]) == 1
    assert ["statuses-required" in call.body for call in webhook.calls] == [True]
