"""The base runs with the base's dependencies, and the candidate with the candidate's."""

from dataclasses import replace

import pytest

from school_actions.gate.verify import verify
from school_actions.project.environment import prepare
from tests.project.running import sh
from tests.support.repos import CALC, CALC_FIX, make_context, tree_with
from tests.support.wheels import under, wheel

WHEELS = under("wheels", wheel("units"), wheel("units", "2.0"), wheel("extra"))
LINKS = "--find-links wheels\n"
BASE = {
    **CALC,
    **WHEELS,
    "requirements.txt": f"{LINKS}units==1.0\n",
    "tests/test_units.py": "def test_version():\n    import units\n\n    assert units.VERSION == '1.0'\n",
}
CONFIGURED = {"setup": "uv pip install -q --no-index -r requirements.txt"}
SEEN = 'for name in units extra; do python -c "import $name; print($name.VERSION)" 2>/dev/null || echo none; done'


@pytest.mark.parametrize("verify_config", [{}, pytest.param(CONFIGURED, marks=pytest.mark.large)])
def test_each_tree_has_its_sides_packages(tmp_path, verify_config):
    ctx = make_context(tmp_path, BASE, {"verify": verify_config})
    tree = tree_with(ctx, {**CALC_FIX, "requirements.txt": f"{LINKS}units==2.0\nextra\n"})
    before = tree_with(ctx, {"tests/test_mean.py": CALC_FIX["tests/test_mean.py"]})
    environment = replace(prepare(ctx, tree), base_code=before)
    seen = [sh(environment, SEEN, each).split() for each in (ctx.base, before, tree)]
    assert seen == [["1.0", "none"], ["1.0", "1.0"], ["2.0", "1.0"]]
    removed = tree_with(ctx, {"requirements.txt": f"{LINKS}extra\n"})
    assert sh(prepare(ctx, removed), SEEN, removed).split() == ["none", "1.0"]


def test_a_bump_that_breaks_a_test_fails(tmp_path):
    ctx = make_context(tmp_path, BASE)
    gate = verify(ctx, tree_with(ctx, {**CALC_FIX, "requirements.txt": f"{LINKS}units==2.0\n"}))
    assert (gate.verdict, gate.regressions) == ("failed", ["tests/test_units.py::test_version"])


@pytest.mark.large
def test_a_test_that_only_imports_a_new_dependency_is_no_witness(tmp_path):
    ctx = make_context(tmp_path, BASE)
    test = "import extra\nfrom calc import add\n\n\ndef test_it():\n    assert add(1, 1) == 2\n"
    change = {"calc.py": CALC_FIX["calc.py"], "requirements.txt": f"{LINKS}units==1.0\nextra\n"}
    assert verify(ctx, tree_with(ctx, {**change, "tests/test_new.py": test})).verdict == "unproven"


@pytest.mark.large
def test_a_bump_of_a_node_package_that_breaks_a_test_fails(tmp_path):
    manifest = '{"name": "a", "scripts": {"test": "node --test"}, "dependencies": {"ms": "%s"}}'
    test = "require('node:test')('old', () => require('assert').equal(require('ms/package.json').version, '2.1.2'));"
    ctx = make_context(tmp_path, {"package.json": manifest % "2.1.2", "test/a.test.js": test})
    assert verify(ctx, tree_with(ctx, {"package.json": manifest % "2.1.3"})).verdict == "failed"
