"""Hosting under any name: scripts/release.py, `school init --from`, and what `doctor` sees of a release."""

import re

import pytest

from school_actions import __version__
from school_actions.adopt import files
from school_actions.adopt.refusals import _toolkit
from school_actions.adopt.toolkit import Toolkit
from school_actions.core.errors import InputError
from scripts.release import release
from tests.support.act import CALLERS, Rig, toolkit
from tests.support.github import FakeGitHub
from tests.support.loop import FIXES, config_file, school
from tests.support.repos import CALC, commit, git, make_repo

OLD = Toolkit.released().repository
EXACT = f"v{__version__}"


@pytest.fixture(scope="module")
def repo(tmp_path_factory):
    return toolkit.released(tmp_path_factory.mktemp("release"), "acme/tools")


def uses(repo, ref, *paths):
    return set(re.findall(r"\buses: (\S+)", git(repo, "grep", "-h", "uses: ", ref, "--", *paths)))


def test_a_release_has_the_new_name_and_pins_its_actions_to_a_commit_that_it_holds(repo):
    assert git(repo, "rev-parse", "v1") == git(repo, "rev-parse", EXACT)
    assert OLD not in git(repo, "grep", "-hI", "", "v1")
    actions = git(repo, "rev-parse", "v1^")
    nested = uses(repo, "v1", ".github/workflows", "actions", "action.yml")
    assert all(re.search(r"@[0-9a-f]{40}$", ref) for ref in nested)
    assert {ref.partition("@")[2] for ref in nested if ref.startswith("acme/")} == {actions}
    assert not [ref for ref in uses(repo, actions, "actions", "action.yml") if ref.startswith("acme/")]
    assert Toolkit.called_by(git(repo, "show", "v1:config/workflows/school.yml")) == Toolkit("acme/tools", "v1")
    assert f"acme/tools/actions/audit@{actions}" in uses(repo, "v1", "config")
    assert (git(repo, "status", "--porcelain"), git(repo, "rev-list", "--count", "main")) == ("", "1")


def test_a_copy_of_a_release_can_be_released_again_and_a_pre_release_moves_no_tag(repo, tmp_path):
    git(tmp_path, "clone", "-q", "-c", "user.name=B", "-c", "user.email=b@example.invalid", "-b", "v1", str(repo), ".")
    with pytest.raises(SystemExit, match="git tag -d"):
        release(tmp_path, "other/loop")
    commit(tmp_path, {"school_actions/__init__.py": '__version__ = "1.9.0rc1"\n'})
    assert release(tmp_path, "other/loop") == ["v1.9.0rc1"]
    assert git(tmp_path, "rev-parse", "v1") == git(repo, "rev-parse", "v1")
    assert "acme/tools" not in git(tmp_path, "grep", "-hI", "", "v1.9.0rc1")
    ours = {ref.partition("@")[2] for ref in uses(tmp_path, "v1.9.0rc1", "*.yml") if ref.startswith("other/")}
    assert ours == {"v1.9.0rc1", git(tmp_path, "rev-parse", "v1.9.0rc1^")}


@pytest.mark.parametrize("name", ["v1.2.3", "acme/tools@v1", "https://example.org/acme/tools", "acme/tools.git"])
def test_a_release_needs_an_owner_and_a_name(repo, name):
    with pytest.raises(SystemExit, match="OWNER/NAME"):
        release(repo, name)


@pytest.mark.parametrize("text", ["", "acme/tools", "acme@v1", "a/b/c@v1", "a/b@v1\nrun: x", "a/b@../x", "a/b@${{x}}"])
def test_from_refuses_what_is_not_a_repository_and_a_ref(text):
    with pytest.raises(InputError, match="OWNER/NAME@REF"):
        Toolkit.parse(text)


def test_from_repoints_the_callers_that_are_there_and_later_runs_keep_to_it(tmp_path):
    edited = CALLERS[".github/workflows/school.yml"].replace("\n", "\r\n") + "# Ours\r\n"
    app = make_repo(tmp_path / "app", {**CALC, **CALLERS, ".github/workflows/school.yml": edited.encode()})
    ran = school("init", "--from", "acme/tools@release/2", "--json", cwd=app)
    assert (ran.data["from"], ran.data["files"][".github/workflows/school.yml"]) == ("acme/tools@release/2", "updated")
    wanted = edited.replace(OLD, "acme/tools").replace("@v1", "@release/2")
    assert (app / ".github/workflows/school.yml").read_bytes() == wanted.encode()
    assert not [path for path in (app / ".github").rglob("*.yml") if OLD in path.read_text()]
    assert files.toolkit_in(app) == Toolkit("acme/tools", "release/2")
    assert school("init", "--force", "--json", cwd=app).data["from"] == "acme/tools@release/2"


@pytest.mark.parametrize(
    ("called", "status", "said"),
    [
        ("acme/tools@v1", "ok", "runs its own actions"),
        ("acme/tools@main", "warning", f"the actions of {OLD}, whose owner would get your tokens"),
        ("acme/tools@v9", "warning", "cannot be read"),
        (f"{OLD}@main", "warning", "must be pinned by commit"),
    ],
)
def test_doctor_reads_the_release_that_is_called(repo, tmp_path, called, status, said):
    with FakeGitHub(tmp_path, CALC) as hub:
        hub.host(called.partition("@")[0], repo)
        check = _toolkit(Toolkit.parse(called), hub.forge().api.address, pins_required=True)
    assert (check.status, said in check.detail) == (status, True), check


@pytest.mark.large
def test_a_release_sets_a_project_up_and_runs_its_loop_with_the_old_name_absent(repo, tmp_path):
    hosted = {}
    for ref in ("v1", git(repo, "rev-parse", "v1^")):
        git(repo, "worktree", "add", "-q", "--detach", str(folder := tmp_path / ref), ref)
        for path in (*toolkit.action_files(folder), *toolkit.workflow_files(folder)):
            path.write_text(toolkit.with_job_tokens(path.read_text()))
        hosted[f"acme/tools@{ref}"] = folder
    toolkit.prepared()  # for the libraries that it installs
    with FakeGitHub(tmp_path / "github", {**CALC, **config_file({"ada": FIXES})}) as hub:
        app = hub.clone(tmp_path / "app")
        toolkit.launch(hosted["acme/tools@v1"], "init", "--repo", app)
        commit(app, {})
        git(app, "push", "-q", str(hub.bare), "main")
        assert OLD not in git(app, "grep", "-h", "")
        rig = Rig(hub, tmp_path / "rig", hosted=hosted)
        run = rig.run("issues", hub.label(hub.open_issue("mean() rounds down"), "school"))
        assert run.jobs.get("record") == "success", run.log
        assert hub.statuses(hub.pulls[2].head)["school/verify"] == "success"
    assert OLD not in run.log
