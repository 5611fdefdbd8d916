"""`school init` and `school doctor`."""

import shutil

from school_actions.adopt.files import CALLERS
from school_actions.core.config.load import parse_config
from tests.support.github import FakeGitHub
from tests.support.loop import FIXES, config_file, school
from tests.support.repos import CALC, commit, git, make_repo, write


def statuses(ran):
    return {check["id"]: check["status"] for check in ran.data["checks"]}


def test_init_detects_the_project_and_overwrites_nothing_unasked(tmp_path):
    git(tmp_path, "init", "-q")  # not even a commit yet
    write(tmp_path, {**CALC, ".actrc": "mine\n"})
    ran = school("init", "--repo", tmp_path)
    assert (ran.code, "python -m pytest" in ran.stdout, "Left to do" in ran.stdout) == (0, True, True)
    assert sorted(path.name for path in (tmp_path / ".github/workflows").iterdir()) == sorted(CALLERS)
    config = (tmp_path / ".github/school.yml").read_text()
    assert config.startswith("# yaml-language-server: $schema=")
    examples = "\n".join(
        line[2:] for line in config.splitlines() if line.startswith(("#  ", "# verify:", "# models:", "# students:"))
    )
    assert parse_config(examples.encode()).students["ada"].model == "small"

    fates = school("init", "--repo", tmp_path, "--json").data["files"]
    assert (fates.pop(".actrc"), set(fates.values()), (tmp_path / ".actrc").read_text()) == (
        "kept",
        {"unchanged"},
        "mine\n",
    )
    assert school("init", "--repo", tmp_path, "--json", "--force").data["files"][".actrc"] == "written"


def test_with_consent_init_sets_github_up_and_doctor_sees_it(tmp_path):
    with FakeGitHub(tmp_path / "github", {**CALC, **config_file({"ada": FIXES})}) as hub:
        app, admin = (
            hub.clone(tmp_path / "app"),
            hub.environ(hub.token({"administration": "write", "issues": "write", "contents": "read"}, "alice")),
        )
        school("init", cwd=app, env=admin)
        assert (hub.labels, hub.rulesets) == ({}, [])
        before = statuses(school("doctor", "--json", cwd=app, env=hub.environ()))
        assert [before[name] for name in ("labels", "required-statuses", "pull-requests")] == [
            "warning",
            "warning",
            "unknown",
        ]

        assert school("init", "--github", cwd=app, env=admin).code == 0
        commit(app, {})
        after = school("doctor", "--json", cwd=app, env=admin)
        assert (after.code, set(statuses(after).values())) == (0, {"ok"}), after.stdout


def test_doctor_gives_each_problem_a_remedy(tmp_path):
    models = {"m": {"name": "m", "key_env": "MY_KEY"}}
    repo = make_repo(tmp_path / "repo", {**CALC, **config_file({"ada": FIXES}, models=models)})
    write(repo, {".github/school.yml": "limts: {}"})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    ran = school("doctor", "--json", cwd=repo, env={"PATH": str(tmp_path / "bin")})
    problems = {check["id"]: check for check in ran.data["checks"] if check["status"] == "problem"}
    assert (ran.code, sorted(problems), statuses(ran)["tests"]) == (1, ["config", "keys", "sandbox"], "unknown")
    assert "`limits`" in problems["config"]["detail"]
    assert "MY_KEY" in problems["keys"]["remedy"]
    assert all(check["remedy"] for check in ran.data["checks"] if check["status"] != "ok")

    commit(repo, {})
    assert statuses(school("doctor", "--json", cwd=repo)) == {"config": "problem"}
