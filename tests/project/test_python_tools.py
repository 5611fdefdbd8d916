"""Projects whose settings and lock files are read by the real tox, Hatch, Poetry, PDM, Pipenv and uv."""

import os
import subprocess

import pytest

from school_actions.project.environment import prepare
from tests.conftest import TOOLS
from tests.project.running import sh, value
from tests.project.test_detection import MANAGE
from tests.support.repos import CALC, make_context, write
from tests.support.wheels import under, wheel

PROJECT = '[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n'
WHEELS = under("wheels", wheel("one", "1.0"), wheel("one", "2.0"), wheel("one", "3.0"), wheel("two"), wheel("three"))
LOCKED = PROJECT + "dependencies = [\"one==1.0; python_version < '3.9'\", \"one; python_version >= '3.9'\"]\n"
POETRY = '[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\npython = "^3.9"\n'


def installed(tmp_path, files):
    write(tmp_path, WHEELS)
    links = f"{tmp_path / 'wheels'} {os.environ.get('PIP_FIND_LINKS', '')}"
    ctx = make_context(tmp_path, {**CALC, **files}, environ={"PIP_FIND_LINKS": links})
    environment = prepare(ctx)
    script = "for m in one two three; do python -c \"import $m; print('$m', $m.VERSION)\" 2>/dev/null || true; done"
    return environment, sh(environment, script).splitlines()


def locked_by(tmp_path, command, files, lock):
    """The lock file that the real tool writes."""
    write(tmp_path / "locking", files)
    settings = {"UV_CACHE_DIR": str(TOOLS / "uv"), "HOME": str(tmp_path), "PIPENV_IGNORE_VIRTUALENVS": "1"}
    subprocess.run(command, shell=True, cwd=tmp_path / "locking", env=os.environ | settings, check=True, timeout=600)
    return {lock: (tmp_path / "locking" / lock).read_text()}


def uv_lock(tmp_path):
    """It has `one` twice, and neither is the newest."""
    files = {"pyproject.toml": LOCKED, **under("w", wheel("one", "1.0"), wheel("one", "2.0"))}
    return locked_by(tmp_path, "uv lock -q --no-index --find-links w", files, "uv.lock")


def test_of_two_versions_in_uv_lock_the_one_for_this_python_is_installed(tmp_path):
    lock = uv_lock(tmp_path)
    assert lock["uv.lock"].count('\nname = "one"') == 2
    assert installed(tmp_path, {"pyproject.toml": LOCKED, **lock})[1] == ["one 2.0"]


@pytest.mark.large
def test_tox_names_the_needs_and_the_command_of_its_newest_released_environment(tmp_path):
    settings = """
        [tox]
        requires = a-plugin-that-is-not-fetched
        envlist = py3{10,11,12,13,14,15}-one{1,2,main}, lint
        [shared]
        deps = two
        [testenv]
        setenv = DJANGO_SETTINGS_MODULE = site.settings
        deps =
            one1: one==1.0
            one2: one==2.0
            onemain: one==3.0
            py27: three
            {[shared]deps}
        commands = {envpython} {toxinidir}/manage.py test --noinput {posargs}
    """
    environment, found = installed(tmp_path, {"tox.ini": settings, "manage.py": MANAGE, "conftest.py": ""})
    assert found == ["one 2.0", "two 1.0"]
    assert environment.projects[0].test == "DJANGO_SETTINGS_MODULE=site.settings python ./manage.py test"


@pytest.mark.large
def test_settings_that_their_tool_cannot_read_are_noted(tmp_path):
    environment, _ = installed(tmp_path, {"tox.ini": "[testenv]\nnot a setting\n"})
    assert [note.code for note in environment.notes] == ["settings-unread"]


@pytest.mark.large
def test_a_hatch_environment_inherits_from_the_default_one(tmp_path):
    manifest = PROJECT + 'optional-dependencies.x = ["three"]\n[tool.hatch.envs]\n'
    manifest += 'default = {dependencies = ["one<3"], features = ["x"]}\ntest.extra-dependencies = ["two"]\n'
    assert installed(tmp_path, {"pyproject.toml": manifest})[1] == ["one 2.0", "two 1.0", "three 1.0"]


@pytest.mark.large
def test_poetry_reads_its_own_constraints(tmp_path):
    manifest = POETRY + 'one = "^1 || ^2"\n[tool.poetry.group.test.dependencies]\ntwo = "*"\n'
    manifest += 'three = {version = "*", python = "<3.10"}\n'
    assert installed(tmp_path, {"pyproject.toml": manifest})[1] == ["one 2.0", "two 1.0"]


@pytest.mark.large
@pytest.mark.parametrize(
    ("manifest", "text", "command", "lock"),
    [
        ("pyproject.toml", POETRY + 'six = "%s"\n', "uvx poetry lock", "poetry.lock"),
        ("pyproject.toml", PROJECT + 'dependencies = ["six%s"]\n', "uvx --with 'hishel<2' pdm lock", "pdm.lock"),
        ("Pipfile", '[packages]\nsix = "%s"\n', "uvx pipenv lock", "Pipfile.lock"),
    ],
    ids=["poetry", "pdm", "pipenv"],
)
def test_the_version_in_a_lock_file_is_installed(tmp_path, manifest, text, command, lock):
    files = {manifest: text % ">=1.15,<1.17"}
    [(name, locked)] = locked_by(tmp_path, command, files, lock).items()
    environment = prepare(make_context(tmp_path, {**CALC, **files, name: locked.replace("1.16.0", "1.15.0")}))
    assert (value(environment, "six", "six.__version__"), environment.notes) == ("1.15.0", [])
