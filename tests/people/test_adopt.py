"""`school init` and `school doctor`."""

import os
import shutil

import pytest

from school_actions.adopt import files
from school_actions.adopt.config_warnings import config_warnings
from school_actions.adopt.files import CALLERS
from school_actions.adopt.readiness import github_checks, missing_secrets
from school_actions.core.config.load import parse_config
from school_actions.core.errors import InputError
from school_actions.runtime.school import open_school
from tests.support.act.toolkit import released
from tests.support.github import FakeGitHub
from tests.support.loop import FIXES, config_file, school
from tests.support.repos import CALC, commit, git, make_repo, write


def statuses(ran):
    return {check["id"]: check["status"] for check in ran.data["checks"]}


def statuses_of(checks, repo, env):
    with open_school(repo, {**os.environ, **env}) as opened:
        return {check.id: check.status for check in checks(opened)}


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


def test_a_config_under_another_name_is_neither_shadowed_nor_passed_over(tmp_path):
    repo = make_repo(tmp_path / "repo", {**CALC, "school.yml": "limits: {usd_per_day: 1}"})
    assert statuses_of(config_warnings, repo, {}) == {"config-name": "warning"}
    write(repo, {".github/school.yaml": "limits: {usd_per_day: 1}"})
    with pytest.raises(InputError, match="Rename"):
        files.write(repo, {".github/school.yml": ""}, force=False)


@pytest.mark.large
def test_with_consent_init_sets_github_up_and_doctor_sees_it(tmp_path):
    with FakeGitHub(tmp_path / "github", {**CALC, **config_file({"ada": FIXES})}) as hub:
        app, admin = (
            hub.clone(tmp_path / "app"),
            hub.environ(hub.token({"administration": "write", "issues": "write", "contents": "read"}, "alice")),
        )
        school("init", cwd=app, env=admin)
        assert (hub.labels, hub.rulesets) == ({}, [])
        before = statuses_of(github_checks, app, hub.environ())
        assert [before[name] for name in ("labels", "required-statuses", "pull-requests")] == [
            "warning",
            "warning",
            "unknown",
        ]

        assert school("init", "--github", cwd=app, env=admin).code == 0
        commit(app, {})
        assert statuses_of(github_checks, app, admin)["pushed"] == "warning"
        git(app, "push", "-q", str(hub.bare), "main")
        hub.host("school-core/loop", released(tmp_path, "school-core/loop"))
        after = school("doctor", "--json", cwd=app, env=admin)
        assert (after.code, set(statuses(after).values())) == (0, {"ok"}), after.stdout


def test_doctor_gives_each_problem_a_remedy(tmp_path):
    models = {"m": {"name": "m", "key_env": "MY_KEY"}}
    repo = make_repo(
        tmp_path / "repo", {**CALC, **config_file({"ada": FIXES}, models=models, review={"entire": "required"})}
    )
    write(repo, {".github/school.yml": "limts: {}"})
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    ran = school("doctor", "--json", cwd=repo, env={"PATH": str(tmp_path / "bin")})
    problems = {check["id"]: check for check in ran.data["checks"] if check["status"] == "problem"}
    assert (ran.code, sorted(problems), statuses(ran)["tests"]) == (
        1,
        ["config", "entire", "keys", "sandbox"],
        "unknown",
    )
    assert "`limits`" in problems["config"]["detail"]
    assert "MY_KEY" in problems["keys"]["remedy"]
    assert all(check["remedy"] for check in ran.data["checks"] if check["status"] != "ok")

    commit(repo, {})
    assert statuses(school("doctor", "--json", cwd=repo)) == {"config": "problem"}


MODEL = "models: {m: {name: m}}\n"
OFFLINE = "{agent: command, command: 'true'}"


@pytest.mark.parametrize(
    ("config", "found"),
    [
        ("students: {a: {agent: command, command: ./typo.sh --fast}}", {"commands": "warning"}),
        ("judges: {cto: {command: ./calc.py}}", {"commands": "warning"}),
        ("judges: {cto: {command: python ./calc.py}, coo: {command: /usr/bin/true}}", {}),
        ("publish: {base_branch: origin/main}", {"base-branch": "problem"}),
        ("sensitive: {paths: [valut/]}", {"sensitive": "warning"}),
        (MODEL + "sensitive: {labels: [security]}", {"sensitive": "warning"}),
        (MODEL + f"students: {{a: {OFFLINE}}}\nsensitive: {{all: true}}", {"sensitive": "problem"}),
        ("models: {m: {name: m, retention: zero}}\nsensitive: {all: true, paths: [calc.py]}", {}),
        (MODEL + "limits: {usd_per_day: 0}", {"budget": "warning"}),
        ("notify: {mail: {inbox: a@example.org, to: [b@example.org]}}", {"mail": "warning"}),
    ],
)
def test_doctor_finds_what_a_valid_config_gets_wrong(tmp_path, config, found):
    repo = make_repo(tmp_path / "repo", {**CALC, ".github/school.yml": config.encode()})
    assert statuses_of(config_warnings, repo, {"AGENTMAIL_API_KEY": ""}) == found


@pytest.mark.parametrize(
    ("config", "secrets", "missing"),
    [
        ("", ["STRIPE_API_KEY"], ["ANTHROPIC_API_KEY or OPENAI_API_KEY"]),
        ("", ["OPENAI_API_KEY"], []),
        ("", None, None),
        (MODEL, ["ANTHROPIC_API_KEY"], ["OPENAI_API_KEY"]),
        ("models: {m: {name: m, key_env: MY_API_KEY}}", ["MY_API_KEY"], ["SCHOOL_KEYS with a line MY_API_KEY=..."]),
        ("models: {m: {name: m, base_url: 'http://localhost:11434'}}", None, []),
    ],
)
def test_only_a_secret_that_reaches_the_model_counts_as_its_key(config, secrets, missing):
    assert missing_secrets(parse_config(config.encode()), secrets) == missing
