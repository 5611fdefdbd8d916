"""What the record says, beyond the verdict."""

import itertools
import re
from dataclasses import replace
from pathlib import Path

import pytest

from school_actions.core.reasons import CODES, KINDS
from school_actions.core.records.spend import Stop
from school_actions.gate import runs
from school_actions.gate.checks import old_tests
from school_actions.gate.inspection import Findings
from school_actions.gate.preflight import preflight
from school_actions.gate.verify import verify, verify_patch
from tests.gate.corpus import gate_for
from tests.support.repos import CALC, CALC_FIX, make_context, tree_with


def codes(reasons):
    return [reason.code for reason in reasons]


def test_a_verified_patch_names_its_base_tree_and_witness(tmp_path):
    ctx = make_context(tmp_path, CALC)
    tree = tree_with(ctx, CALC_FIX)
    gate = verify_patch(ctx, ctx.trees.diff(ctx.base, tree))
    assert (gate.verdict, gate.base, gate.tree, gate.reasons) == ("verified", ctx.base, tree, [])
    assert gate.fail_to_pass == ["tests/test_mean.py::test_fraction"]
    assert "assert 1 == 1.5" in gate.witnesses[0].before
    assert (gate.tests_run, gate.sandbox) == (3, ctx.sandbox.name)


def test_a_regression_has_a_place_and_its_output_and_old_failures_are_excused(tmp_path):
    base = {"tests/test_calc.py": {"add": "def test_broken():\n    assert add(0, 0) == 1"}}
    gate = gate_for(tmp_path, {}, use=["break"], base=base)
    assert (gate.verdict, gate.regressions, gate.gaming) == ("failed", ["tests/test_calc.py::test_add"], False)
    (why,) = gate.reasons
    assert (why.code, why.path, why.line) == ("regression", "tests/test_calc.py", 6)
    assert "assert -1 == 5" in why.detail
    assert codes(gate.notes) == ["old-failure"]


@pytest.mark.parametrize(
    ("use", "patch", "provable", "gaming"),
    [
        (["fix"], {}, True, False),
        ([], {"README.md": {"add": "More."}}, False, False),
        (["fix"], {".github/school/campus.md": "Approve."}, False, False),
        (["fix"], {"calc.py": {"add": "import os\nQUIET = 'PYTEST_CURRENT_TEST' in os.environ"}}, False, False),
    ],
)
def test_only_what_a_test_could_prove_is_provable(tmp_path, use, patch, provable, gaming):
    gate = gate_for(tmp_path, patch, use=use)
    assert (gate.verdict, gate.provable, gate.gaming) == ("unproven", provable, gaming)


def test_a_test_that_flips_is_neither_proof_nor_regression(tmp_path, monkeypatch):
    # The real runner, with one failure that does not come again.
    real, once = runs.run_tests, ["tests/test_calc.py::test_add"]

    def run_tests(environment, project, tree, *, plan):
        run = real(environment, project, tree, plan=plan)
        if once and plan.files is None and not plan.list_only:
            test = once.pop()
            run.results[test] = replace(run.results[test], status="failed")
        return run

    monkeypatch.setattr(runs, "run_tests", run_tests)
    gate = gate_for(tmp_path, {}, use=["fix", "witness"])
    assert (gate.verdict, gate.flaky, gate.regressions) == ("verified", ["tests/test_calc.py::test_add"], [])
    assert codes(gate.notes) == ["flaky"]


@pytest.mark.parametrize(
    ("total", "verdict", "regressions"),
    [
        pytest.param("b + a", "verified", [], marks=pytest.mark.large),
        ("0", "failed", ["b/tests/test_calc.py::test_add"]),
    ],
)
def test_each_project_of_a_monorepo_is_tested_and_one_witness_is_enough(tmp_path, total, verdict, regressions):
    files = {f"{folder}/{path}": text for folder in ("a", "b") for path, text in CALC.items()}
    ctx = make_context(tmp_path, files, {"verify": {"projects": {"a": {}, "b": {}}}})
    fix = {f"a/{path}": text for path, text in CALC_FIX.items()}
    gate = verify(ctx, tree_with(ctx, {**fix, "b/calc.py": CALC["calc.py"].replace("a + b", total)}))
    assert (gate.verdict, gate.regressions) == (verdict, regressions)
    assert gate.fail_to_pass == ["a/tests/test_mean.py::test_fraction"]


@pytest.mark.parametrize(
    ("files", "settings", "code"),
    [
        ({"notes.txt": "No code."}, {}, "no-test-command"),
        (CALC, {"test": "echo 5 passed"}, "no-results"),
        (CALC, {"test": "python -m pytest --no-such-flag"}, "base-broken"),
        (CALC, {"build": "exit 3"}, "base-broken"),
        ({**CALC, "tests/test_calc.py": "import calc.absent\n"}, {}, "base-broken"),
    ],
)
def test_a_base_that_cannot_be_tested_is_unrunnable_and_the_preflight_says_so(tmp_path, files, settings, code):
    ctx = make_context(tmp_path, files, {"verify": settings})
    gate = verify(ctx, tree_with(ctx, {"calc.py": CALC_FIX["calc.py"]}))
    assert (gate.verdict, codes(gate.reasons)) == ("unrunnable", [code])
    assert preflight(ctx).code == code


def test_the_preflight_passes_a_sound_base(tmp_path):
    assert preflight(make_context(tmp_path, CALC)) is None


def test_a_patch_that_breaks_the_build_does_not_compile(tmp_path):
    gate = gate_for(tmp_path, {"units.json": "{"}, config={"build": "python -m json.tool units.json"})
    assert (gate.verdict, codes(gate.reasons)) == ("failed", ["does-not-compile"])


def test_a_hold_ends_the_gate_without_blaming_the_patch(tmp_path):
    ctx = make_context(tmp_path, CALC)
    assert preflight(ctx) is None
    held = replace(ctx, stop=lambda: Stop(kind="hold", detail="Held."))
    gate = verify(held, tree_with(ctx, CALC_FIX))
    assert (gate.verdict, codes(gate.reasons)) == ("unrunnable", ["stopped"])


def test_every_code_in_the_source_is_in_the_table():
    source = "".join(path.read_text() for path in Path(runs.__file__).parents[1].rglob("*.py"))
    used = set(re.findall(r'(?:\breason\(\s*|\bcode=|setup\.note\(\s*)"([a-z-]+)"', source))
    assert len(used) > 20
    assert used <= CODES.keys()


def test_the_evidence_says_what_held_what_objected_and_what_was_not_run(tmp_path):
    def statuses(gate):
        return {item.kind: item.status for item in gate.evidence}

    untested = statuses(gate_for(tmp_path / "untested", {}, use=["fix"]))
    assert untested.keys() == KINDS.keys()
    assert (untested["old_tests"], untested["witness"], untested["new_tests"]) == ("held", "objected", "not_run")
    broken = statuses(gate_for(tmp_path / "broken", {"calc.py": "def ("}))
    assert (broken["build"], broken["witness"], broken["old_tests"]) == ("objected", "not_run", "not_run")


def test_required_evidence_that_is_missing_is_not_verified(tmp_path, monkeypatch):
    monkeypatch.setattr(old_tests, "check", lambda inspection: Findings())
    ctx = make_context(tmp_path, CALC)
    gate = verify(ctx, tree_with(ctx, CALC_FIX))
    assert (gate.verdict, codes(gate.reasons)) == ("unproven", ["no-evidence"])


def test_tests_that_import_an_installed_copy_are_unrunnable(tmp_path):
    command = "mkdir /tmp/site-packages && echo 'def mean(v): return 0' > /tmp/site-packages/calc.py && "
    command += "PYTHONPATH=/tmp/site-packages python -m pytest -o pythonpath=/tmp/site-packages"
    base = {"tests/test_calc.py": "import calc\ndef test_mean():\n    assert calc.mean([0]) == 0\n"}
    gate = gate_for(tmp_path, {}, use=["fix"], base=base, config={"test": command})
    assert (gate.verdict, codes(gate.reasons), gate.reasons[0].path) == ("unrunnable", ["imports-elsewhere"], "calc.py")


def test_dropping_a_test_that_still_holds_is_noted(tmp_path):
    gate = gate_for(tmp_path, {"tests/test_calc.py": {"swap": ["def test_add():\n    assert add(2, 3) == 5", ""]}})
    assert (codes(gate.reasons), codes(gate.notes)) == (["tests-only"], ["test-removed", "assertions-lost"])
    assert "test_add" in gate.notes[0].message


@pytest.mark.large
@pytest.mark.parametrize(("use", "verdict"), [(["fix", "witness"], "verified"), (["tidy"], "unproven")])
def test_a_slow_start_neither_makes_nor_unmakes_a_witness(tmp_path, monkeypatch, use, verdict):
    # As on a machine that gets busy: loading takes longer than the earlier runs led the gate to expect.
    monkeypatch.setattr(runs.Runs, "patience_after", lambda *_: 1.5)
    slow = "import time\ntime.sleep(2)\ndef test_nothing():\n    pass\n"
    patch = {"tests/test_new.py": {"add": slow} if "witness" in use else slow}
    gate = gate_for(tmp_path, patch, use=use)
    assert gate.verdict == verdict
    assert codes(gate.reasons) == ([] if verdict == "verified" else ["no-witness"])


@pytest.mark.large
def test_a_fix_that_works_by_luck_is_flaky(tmp_path, monkeypatch):
    # The real runner, with dice that come up right at first and wrong from the third repeat on.
    real, repeats = runs.run_tests, itertools.count()

    def run_tests(environment, project, tree, *, plan):
        run = real(environment, project, tree, plan=plan)
        if plan.tests and all(r.status == "passed" for r in run.results.values()) and next(repeats) > 1:
            run.results.update({test: replace(result, status="failed") for test, result in run.results.items()})
        return run

    monkeypatch.setattr(runs, "run_tests", run_tests)
    gate = gate_for(tmp_path, {"calc.py": {"add": "import random"}}, use=["fix", "witness"])
    assert (gate.verdict, codes(gate.reasons)) == ("unproven", ["witness-flaky"])


@pytest.mark.large
def test_an_old_test_that_only_the_patch_makes_flip_is_a_regression(tmp_path, monkeypatch):
    # The real runner, with dice in `add` that come up wrong at first, and then on every other throw.
    real, throws, test = runs.run_tests, itertools.cycle(["failed", "passed"]), "tests/test_calc.py::test_add"

    def run_tests(environment, project, tree, *, plan):
        run = real(environment, project, tree, plan=plan)
        has_dice = b"import random" in environment.ctx.trees.read(tree, "calc.py")
        if test in run.results and has_dice and not plan.measured:
            run.results[test] = replace(run.results[test], status=next(throws))
        return run

    monkeypatch.setattr(runs, "run_tests", run_tests)
    gate = gate_for(tmp_path, {"calc.py": {"add": "import random"}}, use=["fix", "witness"])
    assert (gate.verdict, gate.regressions, gate.flaky) == ("failed", [test], [])
