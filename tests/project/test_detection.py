"""What is found in a repository with no config. Nothing is installed here."""

import json
from dataclasses import replace

import pytest
from packaging.markers import default_environment
from pydantic import ValidationError

from school_actions.core.config.root import Config
from school_actions.core.config.verify import Verify
from school_actions.languages.node import npm_scripts
from school_actions.languages.python.setup.manifests import poetry_range, read_declared
from school_actions.languages.python.setup.needs import choose, read_uses
from school_actions.project.discovery import discover
from school_actions.repo.source import Source
from school_actions.workspace import network
from school_actions.workspace.model import SetupFailed
from tests.support.repos import make_context, tree_with, write

MARKERS = default_environment() | {"python_version": "3.11", "python_full_version": "3.11.0", "extra": ""}
TEST = "def test_it():\n    pass\n"
PROJECT = '[project]\nname = "app"\nversion = "1"\n'
GROUPS = "".join(f"g{n} = [{{include-group = 'g{n + 1}'}}]\n" for n in range(1100))
EXTRAS = PROJECT + 'optional-dependencies = {x = ["a"], y = ["b"], docs = ["d"]}'
MANAGE = "from django.core.management import execute_from_command_line"


def ci(*scripts):
    jobs = {f"job{number}": {"steps": [{"run": script}]} for number, script in enumerate(scripts)}
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": jobs})}


@pytest.fixture(scope="module")
def ctx(tmp_path_factory):
    return make_context(tmp_path_factory.mktemp("detection"), {"README": ""})


def needs(ctx, files, metadata=(), guess=True):
    source = Source(ctx.trees, tree_with(ctx, files))
    return choose(read_declared(source, MARKERS), read_uses(source, ""), metadata, {"app"}, guess=guess)


def projects(ctx, files):
    return discover(ctx, Source(ctx.trees, tree_with(ctx, files)))


DECLARED = {
    "extra": ({"pyproject.toml": PROJECT + 'optional-dependencies = {tests = ["a"], docs = ["b"]}'}, "a"),
    "extra of an extra": ({"pyproject.toml": PROJECT + 'optional-dependencies = {test = ["app[x]"], x = ["a"]}'}, "a"),
    "groups": ({"pyproject.toml": '[dependency-groups]\nx = ["a"]\ntest = [{include-group = "x"}, "b"]'}, "a b"),
    "dev without its tools": ({"requirements-dev.txt": "a==1\nmypy==0.1\nsphinx-rtd-theme\npytest-sugar"}, "a==1"),
    "dev only where used": (
        {"requirements/test.txt": "a", "requirements/dev.txt": "b\nc", "test_x.py": "import c"},
        "a c",
    ),
    "includes and hashes": (
        {"tests/requirements.txt": "-r ../x.txt\na==1 \\\n --hash=sha256:0 # why", "x.txt": "b"},
        "a==1 b",
    ),
    "as Windows saves it": ({"test-requirements.txt": "a\r\nb\r\n".encode("utf-16")}, "a b"),
    "markers": ({"requirements_test.txt": "a; python_version < '3'\nb; python_version > '3'"}, "b"),
    "pdm": ({"pyproject.toml": '[tool.pdm.dev-dependencies]\ntest = ["a"]\nlint = ["b"]'}, "a"),
    "pipenv": ({"Pipfile": '[dev-packages]\na = "==1"'}, "a==1"),
    "tests_require": ({"setup.py": 'setup(tests_require=["a"])'}, "a"),
    "nox": ({"noxfile.py": 'def tests(s):\n    s.install("a", "-r", "x.txt")', "x.txt": "b"}, "a b"),
    "addopts": ({"setup.cfg": "[tool:pytest]\naddopts = --cov=app -n 2"}, "pytest-cov pytest-xdist"),
    "fixtures": ({"test_x.py": "def test_it(mocker): pass"}, "pytest-mock"),
    "undeclared imports": ({"test_x.py": "import yaml, os\nimport unheard_of\nimport mock", "mock.py": ""}, "pyyaml"),
    "a module of that name": ({"test_x.py": "import yaml", "app/__init__.py": "", "app/yaml.py": ""}, "pyyaml"),
    "a variable in an address": ({"requirements-test.txt": "a @ https://x.invalid/${UV_INDEX_URL}"}, ""),
    "all extras, by the Makefile": ({"pyproject.toml": EXTRAS, "Makefile": "install:\n\tuv sync --all-extras"}, "a b"),
    "an extra that the code imports late": ({"pyproject.toml": EXTRAS, "app.py": "def f():\n    import a, d"}, "a"),
    "an extra, by CI": ({"pyproject.toml": EXTRAS, **ci("pip install -U pip -e '.[x]' c; pytest")}, "a c"),
    "a file, by CI": ({"ci.txt": "a", **ci("uv pip install --python 3.9 -r ci.txt && python -m pytest")}, "a"),
    "groups, by CI": (
        {"pyproject.toml": "dependency-groups = {x = ['a'], y = ['b'], dev = ['c']}", **ci("uv run --group=x pytest")},
        "a c",
    ),
    "PDM's selection": ({"pyproject.toml": EXTRAS, **ci("pdm install -G:all; pdm run pytest")}, "a b"),
    "not what another job installs": (ci("pip install a; mkdocs build"), ""),
    "an endless chain of groups": (
        {"pyproject.toml": "[dependency-groups]\ntest = ['a', {include-group = 'g0'}]\n" + GROUPS}, "a",
    ),
    "malformed": (
        {"pyproject.toml": "tool = 3\ndependency-groups = {test = 1}", "tox.ini": "x", "setup.py": "(", "uv.lock": "["},
        "",
    ),
}  # fmt: skip


@pytest.mark.parametrize(("files", "wanted"), DECLARED.values(), ids=DECLARED)
def test_what_the_tests_need_is_found(ctx, files, wanted):
    assert set(needs(ctx, files).wanted) == {"pytest", *wanted.split()}


def test_a_built_package_says_what_it_needs(ctx):
    found = needs(ctx, {}, ["a>1", "b; extra == 'testing'", "c; extra == 'docs'"])
    assert (found.required, found.wanted) == (["a>1"], ["b", "pytest"])


def test_pins_are_honoured_unless_pytest_cannot_run_on_this_python(ctx):
    assert needs(ctx, {"requirements/tests.txt": "pytest==6.2.5"}).wanted == ["pytest==6.2.5"]
    assert needs(ctx, {"requirements/tests.txt": "pytest==4.6"}).wanted == ["pytest<7,>=6.2.5"]


def test_a_patch_must_declare_what_its_code_imports(ctx):
    files = {"app.py": "import yaml", "test_app.py": "import yaml"}
    assert "pyyaml" in needs(ctx, files).wanted and "pyyaml" not in needs(ctx, files, guess=False).wanted


@pytest.mark.parametrize(
    ("given", "meant"),
    [("^0.2.3", ">=0.2.3,<0.3"), ("~1.2", ">=1.2,<1.3"), ("1.*", "==1.*"), ("*", ""), ("^1 || ^2", "")],
)
def test_poetry_constraints(given, meant):
    assert poetry_range(given) == meant


@pytest.mark.parametrize(
    ("files", "ending"),
    [
        ({"test_calc.py": TEST}, "-m pytest"),
        ({"test.py": TEST}, "test*.py'"),
        ({"shop/tests.py": TEST, "test_x.py": TEST}, "test*.py'"),
        ({"tests/parsing.py": TEST}, "tests/*.py'"),
        ({"calc.py": '"""\n>>> 1\n1\n"""'}, "--doctest-modules calc.py"),
        ({"manage.py": MANAGE, "shop/tests.py": ""}, "python manage.py test"),
        ({"site/manage.py": MANAGE, "site/shop/tests.py": ""}, "python site/manage.py test site"),
        ({"runtests.py": MANAGE + "\n'test'", "tests/test_a.py": ""}, "python runtests.py"),
        ({"manage.py": MANAGE, "pytest.ini": "[pytest]\nx = 1", "test_a.py": TEST}, "-m pytest"),
        (ci("coverage run -m django test --settings t.s --parallel 4"), "python -m django test --settings=t.s"),
        (
            {"t/test_a.py": TEST, "src/a.py": "", **ci("TZ=UTC DB=x uv run pytest --cov src -n 4 -m 'not net' t/")},
            "TZ=UTC python -m pytest '-mnot net' t",
        ),
        ({"a/test_a.py": TEST, "b/test_b.py": TEST, **ci("pytest a -m quick")}, "-m pytest"),
        ({"test_a.py": TEST, **ci("pytest -m 'not slow'", "pytest -m slow")}, "-m pytest"),
        (
            {"test_a.py": TEST, "src/a.py": "", **ci("pytest; pytest --doctest-modules src")},
            "python -m pytest; python -m pytest --doctest-modules src",
        ),
    ],
)
def test_the_test_command_reaches_the_tests(ctx, files, ending):
    [project] = projects(ctx, files)
    assert project.language == "python" and project.test.endswith(ending)


def test_a_go_workspace_may_comment_and_quote_its_modules(ctx):
    [project] = projects(ctx, {"go.work": 'go 1.21\r\nuse (\r\n\t./a // the API\r\n\t"./b"\r\n\tc\r\n)\r\nuse .\r\n'})
    assert project.test == "go test ./a/... ./b/... ./c/... ./..."


def test_npm_scripts_that_multiply_are_not_followed_for_ever():
    scripts = {f"s{n}": f"npm run s{n + 1}; " * 40 for n in range(7)} | {"s7": "jest", "test": "mocha; npm run s0"}
    assert set(npm_scripts.steps("npm test", {"scripts": scripts})) == {"mocha", "jest"}


def test_a_repository_without_tests_says_what_to_do(ctx):
    with pytest.raises(SetupFailed, match=r"verify\.test") as caught:
        projects(ctx, {"notes.md": "", "script.py": "print(1)"})
    assert (caught.value.reason.code, caught.value.blame) == ("no-test-command", "base")


def test_projects_in_folders_are_found(ctx):
    files = {
        f"{folder}/{name}": text for folder in ("api", "libs/a", "examples/b") for name, text in [("test_x.py", TEST)]
    }
    files |= {"api/pyproject.toml": "", "libs/a/setup.py": ""}
    assert [project.path for project in projects(ctx, files)] == [""]
    del files["examples/b/test_x.py"]
    assert [project.path for project in projects(ctx, files)] == ["api", "libs/a"]


def test_a_package_json_at_the_root_does_not_make_a_project_node(ctx):
    files = {"package.json": "{}", "api/go.mod": "module api", "api/a_test.go": ""}
    assert [(project.path, project.language) for project in projects(ctx, files)] == [("api", "go")]
    config = Config.model_validate({"verify": {"test": "sh run.sh", "junit": "out.xml"}})
    [project] = projects(replace(ctx, config=config), {"package.json": "{}", "spec/cart_spec.rb": ""})
    assert project.language == "other"


@pytest.mark.parametrize(
    "bad",
    [{"projects": {"../x": {}}}, {"junit": "/etc/x"}, {"variables": {"A B": "x"}}, {"test": " "}, {"memory_mb": 1}],
)
def test_bad_config_is_refused(bad):
    with pytest.raises(ValidationError):
        Verify.model_validate(bad)


def test_config_is_read_as_a_shell_would():
    verify = Verify.model_validate({"setup": True, "variables": {"PORT": 5432}, "projects": {"./a/": {}}})
    assert (verify.setup, verify.variables, list(verify.projects)) == ("true", {"PORT": "5432"}, ["a"])


def test_uv_is_told_what_pip_was_and_nothing_secret(tmp_path):
    page = '<a href="../../files/a-1.whl#sha256=0">a</a>'
    conf = f"[global]\nindex-url = https://me:pw@x.invalid/simple\nextra-index-url =\n  file://{tmp_path}/simple\n"
    write(tmp_path, {"pip.conf": conf, "simple/a/index.html": page, "files/a-1.whl": ""})
    environ = {"PIP_CONFIG_FILE": str(tmp_path / "pip.conf"), "GITHUB_TOKEN": "pw", "UV_PUBLISH_TOKEN": "pw"}
    settings = network.settings(environ | {"UV_INDEX_MINE_PASSWORD": "pw", "https_proxy": "http://me:pw@proxy.invalid"})
    assert settings["UV_INDEX_URL"] == settings["PIP_INDEX_URL"] == "https://me:pw@x.invalid/simple"
    assert not {"GITHUB_TOKEN", "UV_PUBLISH_TOKEN"} & set(settings)
    assert not [value for value in network.public(settings).values() if value == "pw" or ":pw@" in value]
    shown = {mount.source for mount in network.command_env(settings).mounts}
    assert {tmp_path / "simple", tmp_path / "files"} <= shown and tmp_path not in shown
