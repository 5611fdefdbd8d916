"""Python projects, really installed."""

import os

import pytest

from school_actions.project.environment import prepare
from school_actions.workspace.model import SetupFailed
from tests.project.running import later, sh, value
from tests.support import fake_docker
from tests.support.repos import CALC, git, make_context, tree_with
from tests.support.wheels import under, wheel

TEST = {"tests/test_it.py": "def test_it():\n    pass\n"}
MANIFEST = """
[build-system]
requires = ["flit_core"]
build-backend = "flit_core.buildapi"
[project]
name = "shop"
description = ""
dynamic = ["version"]
scripts = {shop = "shop:main"}
"""
CODE = '__version__ = "1.0"\nWHO = "base"\ndef main():\n    print(WHO)\n'
SHOP = {"pyproject.toml": MANIFEST, "src/shop/__init__.py": CODE, **TEST}
PATCHED = {"src/shop/__init__.py": CODE.replace("base", "patch")}
LISTED = {**CALC, "requirements.txt": "-f wheels\none==1.0\n", **under("wheels", wheel("one"), wheel("two"))}


def test_a_tiny_repository_needs_no_config(tmp_path):
    ctx = make_context(tmp_path, {"calc.py": CALC["calc.py"], "test_calc.py": CALC["tests/test_calc.py"]})
    environment = prepare(ctx)
    assert "2 passed" in sh(environment, environment.projects[0].test)
    assert sh(environment, "python -c 'import _pytest.main as m, os; print(os.path.exists(m.__cached__))'") == "True"


def test_writes_are_thrown_away_and_the_cache_cannot_be_written(tmp_path):
    environment = prepare(make_context(tmp_path, CALC))
    attack = "echo x > calc.py; python -c 'import pytest; open(pytest.__file__, \"a\")' 2>&1 || true"
    assert "Read-only" in sh(environment, attack)
    assert value(environment, "calc", "calc.add(1, 2)") == "3"


def test_no_file_in_a_copy_poses_as_the_runner(tmp_path):
    ctx = make_context(tmp_path, CALC)
    tree = tree_with(ctx, dict.fromkeys(("pytest.py", "sitecustomize.py"), "print('posed')"))
    assert "posed" not in sh(prepare(ctx, tree), "pytest --version", tree)


@pytest.mark.parametrize("sandbox", ["bwrap", pytest.param("none", marks=pytest.mark.large)])
def test_imports_scripts_and_metadata_are_those_of_each_copy(tmp_path, sandbox):
    ctx = make_context(tmp_path, SHOP, {"sandbox": sandbox})
    tree = tree_with(ctx, {"src/shop/__init__.py": PATCHED["src/shop/__init__.py"].replace("1.0", "2.0")})
    environment = prepare(ctx, tree)
    script = "shop; cd /; python -c 'from importlib.metadata import version; print(version(\"shop\"))'"
    assert sh(environment, script).split() == ["base", "1.0"]
    assert sh(environment, script, tree).split() == ["patch", "2.0"]


@pytest.mark.large
def test_a_version_from_git_is_generated_and_never_captured(tmp_path):
    manifest = MANIFEST.replace('"flit_core"', '"hatchling", "hatch-vcs"').replace(
        "flit_core.buildapi", "hatchling.build"
    )
    manifest += '[tool.hatch]\nversion.source = "vcs"\nbuild.hooks.vcs.version-file = "src/shop/_version.py"\n'
    ctx = make_context(tmp_path, {**SHOP, "pyproject.toml": manifest})
    git(ctx.trees.user.folder, "tag", "v3.1")
    environment = prepare(ctx)
    assert value(environment, "shop._version", "shop._version.version", tree_with(ctx, PATCHED)) == "3.1"
    with environment.workspace(ctx.base) as workspace:
        assert workspace.capture() == ctx.trees.tree_of(ctx.base)


@pytest.mark.large
def test_a_compiled_extension_is_built_from_each_tree(tmp_path):
    module = """
        #include <Python.h>
        static PyModuleDef fast = {PyModuleDef_HEAD_INIT, "fast", "base", -1};
        PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&fast); }
    """
    setup = "from setuptools import *\nsetup(name='fast', py_modules=[], ext_modules=[Extension('fast', ['fast.c'])])"
    ctx = make_context(tmp_path, {"setup.py": setup, "fast.c": module, **TEST})
    tree = tree_with(ctx, {"fast.c": module.replace("base", "patch")})
    environment = prepare(ctx, tree)
    assert [value(environment, "fast", "fast.__doc__", each) for each in (ctx.base, tree)] == ["base", "patch"]


@pytest.mark.large
def test_a_project_that_pytest_depends_on_is_not_hidden_by_its_release(tmp_path):
    files = {
        "pyproject.toml": '[project]\nname = "iniconfig"\nversion = "9"',
        "src/iniconfig.py": "WHO = 'ours'",
        **TEST,
    }
    assert value(prepare(make_context(tmp_path, files)), "iniconfig", "iniconfig.WHO") == "ours"


def test_a_patch_may_add_a_dependency_and_the_notes_say_so(tmp_path):
    ctx = make_context(tmp_path, LISTED)
    tree = tree_with(ctx, {"requirements.txt": LISTED["requirements.txt"] + "two\n"})
    environment = prepare(ctx, tree)
    assert value(environment, "one, two", "two.VERSION", tree) == "1.0"
    assert [(note.code, note.message[-5:]) for note in environment.notes] == [("dependency-added", " two.")]
    assert "No module named 'two'" in sh(prepare(ctx), "python -c 'import two' 2>&1 || true")


@pytest.mark.parametrize(
    "breakage",
    [
        {"requirements.txt": "one==1.0\none==2.0\n"},
        {"pyproject.toml": "[project"},
        pytest.param({"setup.py": "from setuptools import setup\nsetup(1 / 0)"}, marks=pytest.mark.large),
    ],
)
def test_a_set_up_that_only_the_patch_breaks_is_the_patchs_fault(tmp_path, breakage):
    ctx = make_context(tmp_path, LISTED)
    with pytest.raises(SetupFailed) as caught:
        prepare(ctx, tree_with(ctx, breakage))
    assert (caught.value.blame, caught.value.reason.code) == ("patch", "setup-broken")


def test_a_set_up_that_is_broken_on_the_base_is_not(tmp_path):
    ctx = make_context(tmp_path, {**LISTED, "requirements.txt": "-f wheels\none==1.0\none==2.0\n"})
    with pytest.raises(SetupFailed) as caught:
        prepare(ctx, tree_with(ctx, {"calc.py": ""}))
    assert caught.value.blame == "base" and "one==2.0" in caught.value.reason.detail


@pytest.mark.large
def test_a_test_dependency_that_cannot_be_had_is_noted(tmp_path):
    ctx = make_context(tmp_path, {**CALC, "requirements-test.txt": "gone @ git+file:///gone\n"})
    assert [note.code for note in prepare(ctx).notes] == ["dependency-missing"]


@pytest.mark.large
def test_packaging_that_never_built_is_noted_and_the_tests_run(tmp_path):
    environment = prepare(make_context(tmp_path, {**CALC, "pyproject.toml": MANIFEST}))
    assert [note.code for note in environment.notes] == ["not-installed"]
    assert value(environment, "calc", "calc.add(1, 2)") == "3"


def test_a_configured_set_up_that_copies_the_code_never_yields_another_commits(tmp_path):
    ctx = make_context(tmp_path, {**SHOP, "src/shop/vault.py": "KEY = 1"}, {"verify": {"setup": "pip install ."}})
    prepare(ctx)
    environment = prepare(later(ctx, {**PATCHED, "src/shop/vault.py": None}))
    assert sh(environment, "shop; pytest -q | tail -n 1").startswith("patch\n1 passed")
    assert sh(environment, "find /school -name 'vault*'") == ""


@pytest.mark.large
def test_a_python_that_the_machine_lacks_is_named(tmp_path):
    ctx = make_context(tmp_path, {**CALC, "pyproject.toml": '[project]\nrequires-python = ">=3.99"'})
    with pytest.raises(SetupFailed, match=r"asks for Python >=3\.99"):
        prepare(ctx)


@pytest.mark.large
def test_a_project_is_set_up_in_a_container(tmp_path):
    path = f"{fake_docker.install(tmp_path / 'client')}:{os.environ['PATH']}"
    ctx = make_context(tmp_path, SHOP, {"sandbox": "docker"}, {"PATH": path})
    tree = tree_with(ctx, PATCHED)
    assert sh(prepare(ctx, tree), "shop; pytest -q | tail -n 1", tree).startswith("patch\n1 passed")


@pytest.mark.large
def test_code_that_a_set_up_copies_by_hand_is_each_trees_own(tmp_path):
    config = {"verify": {"setup": 'cp *.py "$VIRTUAL_ENV"/lib/*/site-packages'}}
    ctx = make_context(tmp_path, {**CALC, "vault.py": "KEY = 1"}, config)
    tree = tree_with(ctx, {"calc.py": "WHO = 'patch'", "vault.py": None})
    environment = prepare(ctx)
    assert value(environment, "calc", "calc.WHO", tree) == "patch"
    assert sh(environment, "find /school -name 'vault*'", tree) == ""
