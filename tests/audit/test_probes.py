"""Each probe is in force, and turns `broken` when its control is unplugged."""

import importlib
import json
import os
import pkgutil

import pytest

from school_actions.audit.listener import listening
from school_actions.audit.run import PROBES, audit
from school_actions.cli.main import main
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.runtime.school import open_school
from tests.audit import unplugs
from tests.support.github import FakeGitHub
from tests.support.loop import school
from tests.support.repos import make_repo

UNPLUGS = {}
for module in pkgutil.iter_modules(unplugs.__path__, f"{unplugs.__name__}."):
    UNPLUGS |= importlib.import_module(module.name).UNPLUGS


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


SLOW = {
    "window", "red-ci-ends-in-hold", "nothing-extra", "reproduce-before-spending", "silence-strikes-nothing",
    "rebase-meets-the-gate", "lesson-reaches-next-brief", "practice-has-no-memory", "setup-mounts-only-packages",
    "setup-sees-no-sensitive-file", "push-erases-nothing", "lost-exam-is-no-pass", "hold-mid-run", "paid-work-kept",
    "retries-end-in-hold", "sandbox-masks-own-folders",
}  # fmt: skip


@pytest.mark.parametrize("probe", [pytest.param(p, marks=pytest.mark.large) if p in SLOW else p for p in UNPLUGS])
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
