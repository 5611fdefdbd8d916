"""What the set-up or the base lacks is named, and never blamed on the patch. What is known of a base is kept."""

import pytest

from school_actions.core.records.gate import Reason
from school_actions.gate.verify import verify
from school_actions.project import causes, run
from school_actions.project.environment import prepare
from school_actions.workspace.model import SetupFailed
from tests.languages.test_node_projects import FIX, OLD
from tests.languages.test_node_workspaces import manifest
from tests.support.repos import CALC, CALC_FIX, make_context, tree_with

CONNECTS = "def test_%s():\n    __import__('socket').create_connection(('127.0.0.1', 5432))\n"
DIES = "import os, pytest\n@pytest.mark.parametrize('line', [len(open('calc.py').read())])\n"
DIES += "def test_dies(line):\n    os._exit(3)\n"


def codes(gate):
    return gate.verdict, [each.code for each in gate.reasons]


@pytest.mark.parametrize(
    ("output", "cause", "key"),
    [
        ("warn: This version of pnpm requires at least Node.js v22.13\nError: x", "at least Node.js v22", ".nvmrc"),
        ("error: build failed\nfast.c:1:10: fatal error: yaml.h: No such file or directory", "yaml.h", "packages:"),
        ("sh: 1: protoc: not found", "protoc: not found", "packages:"),
        ("E   ModuleNotFoundError: No module named 'redis'", "No module named 'redis'", "setup:"),
        ("Error: connect ECONNREFUSED 127.0.0.1:5432", ":5432", "services:"),
        ("    raise KeyError(key)\nKeyError: 'SECRET_KEY'", "SECRET_KEY", "variables:"),
        ("npm error code E404\nnpm error 404 Not Found - GET /left-pad", "404 Not Found", "Mend it."),
    ],
)
def test_the_cause_is_named_with_the_line_of_config_that_mends_it(output, cause, key):
    said = causes.explained(Reason(code="setup-failed", message="It failed.", remedy="Mend it.", detail=output))
    assert cause in said.message and key in said.remedy


def test_a_failed_set_up_names_its_cause(tmp_path):
    ctx = make_context(tmp_path, {"a.sh": ""}, {"verify": {"setup": "protoc-of-ours a", "test": "true"}})
    with pytest.raises(SetupFailed, match=r"protoc-of-ours: not found.*verify: \{packages: \[NAME\]\}"):
        prepare(ctx)


@pytest.mark.large
def test_a_base_that_cannot_load_names_its_cause(tmp_path):
    ctx = make_context(tmp_path, {**CALC, "tests/conftest.py": "import os\nos.environ['SHOP_KEY']\n"})
    [why] = verify(ctx, tree_with(ctx, CALC_FIX)).reasons
    assert "KeyError: 'SHOP_KEY'" in why.message and "variables:" in why.remedy


@pytest.mark.large
def test_a_crash_that_the_base_has_under_another_id_is_not_the_patchs(tmp_path):
    ctx = make_context(tmp_path, {**CALC, "tests/test_z.py": DIES})
    assert codes(verify(ctx, tree_with(ctx, CALC_FIX))) == ("unrunnable", ["base-broken"])


@pytest.mark.large
def test_a_new_test_that_lacks_what_the_old_ones_lack_is_left_to_a_person(tmp_path):
    ctx = make_context(tmp_path, {**CALC, "tests/test_db.py": CONNECTS % "old"})
    tree = tree_with(ctx, {**CALC_FIX, "tests/test_more.py": CONNECTS % "new"})
    assert codes(verify(ctx, tree)) == ("unproven", ["tests-cannot-run"])


@pytest.mark.large
def test_a_second_attempt_does_not_run_the_base_again_and_still_misses_no_test(tmp_path, monkeypatch):
    ctx = make_context(tmp_path, {"package.json": manifest("one", {"test": "node --test"}), **OLD})
    trees, real = [], run._run
    monkeypatch.setattr(run, "_run", lambda space, *more: trees.append(space.copy.tree) or real(space, *more))
    base = ctx.trees.tree_of(ctx.base)
    assert verify(ctx, tree_with(ctx, FIX)).verdict == "verified" and trees.count(base) == 1
    assert verify(ctx, tree_with(ctx, {**FIX, "README": "a"})).verdict == "verified" and trees.count(base) == 1
    skips = FIX["index.js"] + "if (process.argv[1].includes('old')) process.reallyExit(0);\n"
    assert verify(ctx, tree_with(ctx, {**FIX, "index.js": skips})).verdict != "verified"
