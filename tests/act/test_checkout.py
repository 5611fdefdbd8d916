"""Checkouts and rules: submodules, stray gitlinks, rules that refuse the state branch, and which job names a key."""

import os
import subprocess

import pytest

from school_actions.adopt.refusals import refusals
from school_actions.forge.settings import Settings
from school_actions.runtime.school import open_school
from tests.support.act import CALLERS, Rig
from tests.support.act.toolkit import ROOT
from tests.support.gating import GateRun, propose, states, woken
from tests.support.github import FakeGitHub
from tests.support.github.hub import ADMIN
from tests.support.jobs import Job
from tests.support.loop import FIXES, config_file
from tests.support.repos import CALC, CALC_FIX, commit, git, make_repo, write

USES_IT = "from pathlib import Path\n\n\ndef test_rate():\n    assert Path('rates/rate').read_text() == '7'\n"
CALLER = ".github/workflows/school.yml"


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub(tmp_path / "github", {**CALC, **CALLERS, **config_file({"ada": FIXES})}) as hub:
        yield hub


def add_submodules(hub, tmp_path):
    """A private submodule with an SSH address, and a gitlink that .gitmodules lacks. Returns the first one's token."""
    rates = make_repo(tmp_path / "rates", {"rate": b"7"})
    hub.host("alice/rates", rates)
    token = hub.token({"contents": "read"}, value="ghp_reads-the-submodule")
    hub.readers["alice/rates"], hub.private = {token}, True
    app = hub.clone(tmp_path / "app")
    modules = '[submodule "rates"]\npath = rates\nurl = git@127.0.0.1:alice/rates.git\n'
    commit(app, {".gitmodules": modules, "tests/test_rate.py": USES_IT})
    for path in ("rates", "stray"):
        git(app, "update-index", "--add", "--cacheinfo", f"160000,{git(rates, 'rev-parse', 'HEAD')},{path}")
    git(app, "commit", "-qm", "Add submodules")
    git(app, "push", "-q", str(hub.bare), "main")
    return token


def check_out(hub, folder, **given):
    env = hub.environ() | {"TOKEN": hub.token(), "DEPTH": "1", "SUBMODULES": "recursive", "SUBMODULE_TOKEN": ""}
    env |= {"PATH": os.environ["PATH"], "GITHUB_WORKSPACE": str(folder), "GIT_SSH_COMMAND": "false", **given}
    done = subprocess.run(["bash", ROOT / "actions/checkout/checkout.sh"], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_a_private_submodule_comes_with_its_token_and_stays_empty_without(hub, tmp_path):
    token, work = add_submodules(hub, tmp_path), tmp_path / "work"
    work.mkdir()
    assert check_out(hub, work, SUBMODULE_TOKEN=token) == ""
    assert (work / "rates/rate").read_text() == "7"
    assert not [path for path in work.rglob("config") if "xtraheader" in path.read_text() or "ghp_" in path.read_text()]
    assert "SCHOOL_SUBMODULE_TOKEN" in check_out(hub, work)
    assert (list((work / "rates").iterdir()), git(work, "rev-parse", "HEAD")) == ([], hub.tip("main"))


def test_under_act_the_users_own_files_are_left_alone(hub, tmp_path):
    write(tmp_path / "work", {"draft.txt": "Mine"})
    check_out(hub, tmp_path / "work", ACT="true")
    assert [path.name for path in (tmp_path / "work").iterdir()] == ["draft.txt"]


def test_only_a_trusted_commit_meets_the_private_submodules(hub, tmp_path):
    add_submodules(hub, tmp_path)
    for fork, job in ((False, "private"), (True, "plain")):
        pull = propose(hub, {"README.md": job}, job, by="stranger" if fork else "bob", fork=fork)
        assert GateRun(hub, woken(hub, pull)).part("find").outputs["verify"] == job


def on_all_branches(*rules):
    return {"name": "all", "enforcement": "active", "conditions": {"ref_name": {"include": ["~ALL"]}}, "rules": rules}


@pytest.mark.large
def test_a_run_that_cannot_write_its_state_says_so_on_the_issue(hub):
    hub.rulesets.append(on_all_branches({"type": "required_signatures"}))
    ran = Job(hub, "issues", hub.label(hub.open_issue("mean() rounds down"), "school", "bob")).step("admit")
    (comment,) = hub.comments(1)
    assert (ran.code != 0, hub.branches()) == (True, ["main"])
    assert all(part in comment.body for part in ("@bob", "required_signatures", "school doctor", "/actions/runs/77"))


def pattern(kind, operator, text, **more):
    return {"type": kind, "parameters": {"operator": operator, "pattern": text, **more}}


@pytest.mark.parametrize(
    ("rule", "refused"),
    [
        ({"type": "required_signatures"}, "school-state (required_signatures) and school/issue-1"),
        (pattern("committer_email_pattern", "ends_with", "@example.com"), "school-state (committer_email_pattern)"),
        (pattern("branch_name_pattern", "regex", "^(main|school/.*)$"), "school-state (branch_name_pattern)."),
        (pattern("commit_message_pattern", "contains", "WIP", negate=True), None),
        ({"type": "deletion"}, None),
    ],
)
def test_doctor_sees_a_rule_that_will_refuse_the_schools_pushes(hub, tmp_path, rule, refused):
    hub.rulesets.append(on_all_branches(rule))
    check = checks(hub, tmp_path)["branch-rules"]
    assert (check.status, (refused or "") in check.detail) == ("warning" if refused else "ok", True), check


@pytest.mark.parametrize(
    ("policy", "patterns", "said"),
    [
        ({"enabled": False}, [], "switched off"),
        ({"allowed_actions": "local_only"}, [], "refuse actions/download-artifact, cachix"),
        ({"allowed_actions": "selected"}, ["school-core/*"], "refuse cachix/install-nix-action."),
        ({"allowed_actions": "selected"}, ["School-Core/loop/*", "cachix/install-nix-action@*"], "is allowed"),
    ],
)
def test_doctor_sees_a_policy_that_will_refuse_an_action(hub, tmp_path, policy, patterns, said):
    hub.actions_policy |= policy
    hub.selected_actions["patterns_allowed"] = patterns
    assert said in checks(hub, tmp_path)["actions-policy"].detail


def checks(hub, tmp_path):
    api = hub.forge(hub.token(ADMIN, "alice")).api
    with open_school(hub.clone(tmp_path / "clone"), os.environ) as school:
        return {check.id: check for check in refusals(school, Settings(api), api.address)}


@pytest.mark.large
def test_a_private_submodule_and_a_stray_gitlink_under_act(hub, tmp_path):
    token = add_submodules(hub, tmp_path)
    rig = Rig(hub, tmp_path / "rig", secrets={"SCHOOL_SUBMODULE_TOKEN": token})
    pull = propose(hub, {**CALC_FIX, "tests/test_new_rate.py": USES_IT})
    run = rig.run("workflow_run", woken(hub, pull), workflow="school-gate.yml")
    assert (states(hub, pull.head)[0], run.jobs_given(token)) == ("success", {"verify-private"}), run.log
    held = rig.run("issue_comment", hub.comment(hub.open_issue("Stop"), "/hold all"))
    assert (held.jobs["admit"], hub.read("school-state", "data/hold.json") is not None) == ("success", True), held.log


@pytest.mark.large
@pytest.mark.parametrize("given", [True, False], ids=["init's caller", "a caller that only passes its keys"])
def test_admission_learns_which_key_exists_without_being_sent_it(hub, tmp_path, given):
    lines = CALLERS[CALLER].splitlines(keepends=True)
    caller = "".join(line for line in lines if given or not ("PROVIDERS" in line.upper() or "school-has" in line))
    hub.push("main", {CALLER: caller, ".github/school.yml": "verify: {setup: exit 1}\n"})  # so no model is called
    rig = Rig(hub, tmp_path / "rig", secrets={"OPENAI_API_KEY": "canary-of-openai"})
    run = rig.run("issues", hub.label(hub.open_issue("mean() rounds down"), "school"))
    assert ("keys" in run.jobs, run.jobs["attempt"]) == (not given, "success"), run.log
    assert '"provider": "openai"' in hub.read("school-state", "data/bookbags/issue-1.json")
