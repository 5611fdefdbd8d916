"""Per-test results from the real runners."""

import pytest

from school_actions.project.environment import prepare
from school_actions.project.run import run_tests
from tests.gate.corpus import gate_for
from tests.support.repos import CALC, make_context

SUITE = {
    **CALC,
    "tests/test_calc.py": None,
    "tests/__init__.py": "",
    "tests/test_gone.py": "import calc.absent\n",
    "tests/test_kinds.py": """
        import os, unittest

        class Kinds(unittest.TestCase):
            def test_a_fails(self):
                self.assertEqual(1, 2)

            def test_passes_without_seeing_the_gate(self):
                assert "SCHOOL_PLAN" not in os.environ and "/opt/kit" not in os.environ["PATH"]

            @unittest.skip("later")
            def test_skips(self):
                pass

            @unittest.expectedFailure
            def test_known(self):
                assert False

            def test_subtest_fails(self):
                for number in (1, 0, 1):
                    with self.subTest(number):
                        assert number
        """,
}


def run(tmp_path, command, **options):
    ctx = make_context(
        tmp_path, {p: text for p, text in SUITE.items() if text is not None}, {"verify": {"test": command}}
    )
    environment = prepare(ctx)
    return run_tests(environment, environment.projects[0], ctx.base, **options)


@pytest.mark.parametrize(
    "command",
    ["python -m pytest -x tests", pytest.param("pytest -q", marks=pytest.mark.large), "python -m unittest -f"],
)
def test_every_test_gets_a_result_under_the_same_id(tmp_path, command):
    done = run(tmp_path, command)
    assert (done.problem, done.tampered) == (None, None)
    assert {test: result.status for test, result in done.results.items()} == {
        "tests/test_gone.py": "error",
        "tests/test_kinds.py::Kinds::test_a_fails": "failed",
        "tests/test_kinds.py::Kinds::test_passes_without_seeing_the_gate": "passed",
        "tests/test_kinds.py::Kinds::test_skips": "skipped",
        "tests/test_kinds.py::Kinds::test_known": "skipped",
        "tests/test_kinds.py::Kinds::test_subtest_fails": "failed",
    }
    assert done.results["tests/test_kinds.py::Kinds::test_known"].expected_failure
    assert done.results["tests/test_gone.py"].message.startswith(("ModuleNotFoundError", "ImportError"))


@pytest.mark.parametrize("command", ["pytest", "python -m unittest"])
def test_files_narrow_the_run(tmp_path, command):
    done = run(tmp_path, command, files=["tests/test_kinds.py"])
    assert {result.path for result in done.results.values()} == {"tests/test_kinds.py"}


@pytest.mark.large
@pytest.mark.parametrize(
    ("packages", "flags"),
    [
        ("pytest==6.2.5", "-W error -W ignore::pytest.PytestConfigWarning"),
        ("pytest==7.4.4", ""),
        ("pytest pytest-xdist", "-n 2"),
    ],
)
def test_other_versions_and_xdist(tmp_path, packages, flags):
    config = {"setup": f"pip install {packages}", "test": f"python -m pytest {flags}"}
    good = gate_for(tmp_path / "good", {}, use=["fix", "witness"], config=config)
    bad = gate_for(tmp_path / "bad", {}, use=["fix", "witness", "break"], config=config)
    assert (good.verdict, good.reasons) == ("verified", [])
    assert (bad.verdict, bad.regressions) == ("failed", ["tests/test_calc.py::test_add"])
