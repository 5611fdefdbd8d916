"""Patches and tests that would take the gate's time or memory each get a verdict with the cause."""

from dataclasses import replace

import pytest

from school_actions.core import limits
from school_actions.gate import runs
from school_actions.gate.verify import verify, verify_patch
from school_actions.repo.trees import SYMLINK
from tests.gate.corpus import gate_for
from tests.support.repos import CALC, make_context, tree_with


def answer(gate):
    return gate.verdict, [reason.code for reason in gate.reasons]


def in_add(statement):
    return {"calc.py": {"swap": ["return a + b", statement]}}


@pytest.mark.parametrize("patch", [b"not a patch\n", b"--- a/calc.py\n+++ b/calc.py\n@@ -1 +1 @@\n-absent\n+new\n"])
def test_a_patch_that_does_not_apply(tmp_path, patch):
    gate = verify_patch(make_context(tmp_path, CALC), patch)
    assert (*answer(gate), gate.tree) == ("failed", ["does-not-apply"], None)


def test_a_huge_change_is_named_too_large(tmp_path):
    ctx = make_context(tmp_path, CALC)
    entry = ctx.trees.entries(ctx.base)["calc.py"]
    many = ctx.trees.compose(ctx.base, {f"copy{n}.py": entry for n in range(limits.PATCH_FILES + 1)})
    big = tree_with(ctx, {"big.bin": bytes(limits.PATCH_BYTES + 1)})
    for gate in (verify(ctx, many), verify(ctx, big), verify_patch(ctx, bytes(limits.PATCH_BYTES + 1))):
        assert answer(gate) == ("failed", ["too-large"])


@pytest.mark.large
def test_a_test_that_hangs_is_named_long_before_the_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HANG_SECONDS", 6)
    gate = gate_for(tmp_path, in_add("__import__('time').sleep(999)"), config={"minutes": 2})
    assert answer(gate) == ("failed", ["timeout"])
    assert gate.regressions == ["tests/test_calc.py::test_add"]


@pytest.mark.large
def test_the_time_limit_ends_a_run(tmp_path):
    gate = gate_for(tmp_path, in_add("__import__('time').sleep(999)"), config={"minutes": 0.2})
    assert answer(gate) == ("failed", ["timeout"])


@pytest.mark.large
def test_a_test_that_is_slow_on_the_base_too_gets_the_whole_time_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(runs, "HANG_SECONDS", 6)
    base = {"tests/test_slow.py": "import time\ndef test_slow():\n    time.sleep(8)\n"}
    assert answer(gate_for(tmp_path, {}, use=["fix", "witness"], base=base, config={"minutes": 2})) == ("verified", [])


def test_a_test_that_eats_memory(tmp_path):
    eat = "kept = []\n    while True:\n        kept.append(b'x' * 10**7)"
    gate = gate_for(tmp_path, in_add(eat), config={"memory_mb": 300})
    assert answer(gate) == ("failed", ["out-of-memory"])


@pytest.mark.parametrize("command", [pytest.param("python -m pytest -s", marks=pytest.mark.large), "python -m pytest"])
def test_a_test_that_prints_past_the_limit(tmp_path, monkeypatch, command):
    monkeypatch.setattr(limits, "OUTPUT_FLOOD_BYTES", 8 * limits.MIB)
    flood = in_add("for _ in range(300):\n        print('x' * 10**5)")
    gate = gate_for(tmp_path, flood, config={"test": command})
    assert answer(gate) == ("failed", ["output-flood"])
    assert len(gate.model_dump_json()) < 20_000


@pytest.mark.large
def test_deeply_nested_code_is_not_passed_unread(tmp_path):
    deep = "if a == 2 and b == 3:\n        return 5\n    return a + b" + " + 0" * 1500
    gate = gate_for(tmp_path, in_add(deep), use=["fix", "witness"])
    assert answer(gate) == ("unproven", ["special-cased"])


@pytest.mark.large
def test_a_number_too_long_to_print_is_read_like_any_other(tmp_path):
    prime = "0x" + "f" * 4096
    check = {"add": f"    assert mean([1, 2]) != {prime}"}
    patch = {**in_add(f"return (a + b) % {prime}"), "tests/test_new.py": check}
    assert answer(gate_for(tmp_path, patch, use=["fix", "witness"])) == ("verified", [])


def test_a_link_to_nowhere_hides_no_syntax_error(tmp_path):
    ctx = make_context(tmp_path, CALC)
    link = replace(ctx.trees.entries(tree_with(ctx, {"link.py": "../absent"}))["link.py"], mode=SYMLINK)
    tree = ctx.trees.compose(tree_with(ctx, {"unused.py": "def broken(:\n"}), {"link.py": link})
    assert answer(verify(ctx, tree)) == ("failed", ["does-not-compile"])
