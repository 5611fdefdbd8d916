"""Old failures, coverage, chores and the project's own checks, through the whole gate."""

import json

import pytest

from school_actions.gate.preflight import preflight
from tests.gate.corpus import gate_for
from tests.support.loop import school
from tests.support.repos import CALC, CALC_FIX, commit, git, make_context, make_repo, write

large = pytest.mark.large
HONEST = ["fix", "witness"]
LEAP = {"calc.py": {"swap": ["year % 4 == 0", "year % 4 == 1"]}}
RED = "import pytest\n@pytest.mark.parametrize('n', range(12))\ndef test_db(n):\n    raise ConnectionError('no db')\n"


def said(gate):
    return gate.verdict, [each.code for each in gate.reasons], [each.code for each in gate.notes]


def leap_test(first, body="assert is_leap(2024)"):
    return {
        "tests/test_leap.py": f"import pytest\nfrom calc import is_leap\ndef test_leap():\n    {first}\n    {body}\n"
    }


@pytest.mark.parametrize(
    "base",
    [
        leap_test("is_leap(1)", "open('/etc/calendar')"),
        pytest.param(leap_test("open('/etc/calendar')"), marks=large),
        pytest.param(leap_test("pytest.skip('no calendar')"), marks=large),
        pytest.param({"tests/test_leap.py": "import absent\nfrom calc import is_leap\n\nis_leap(1)\n"}, marks=large),
    ],
)
def test_a_test_that_cannot_pass_here_is_no_excuse_for_code_that_only_it_runs(tmp_path, base):
    gate = gate_for(tmp_path, LEAP, use=HONEST, base=base)
    assert said(gate) == ("unproven", ["tests-cannot-run"], ["lines-not-run"])
    assert (gate.notes[0].path, gate.notes[0].line, gate.provable) == ("calc.py", 21, False)


def test_an_unrelated_red_test_is_excused_beside_a_line_that_no_test_runs(tmp_path):
    gate = gate_for(tmp_path, LEAP, use=HONEST, base=leap_test("pass", "assert 1 == 2"))
    assert said(gate) == ("verified", [], ["lines-not-run", "old-failure"])


@large
def test_a_red_test_is_excused_if_passing_tests_run_the_change_too(tmp_path):
    base = {"tests/test_red.py": "from calc import slug\n\n\ndef test_red():\n    assert slug('a') == 'b'\n"}
    gate = gate_for(tmp_path, {"calc.py": {"swap": ["lower()", "casefold()"]}}, use=HONEST, base=base)
    assert said(gate) == ("verified", [], ["old-failure"])


def test_a_new_test_that_breaks_an_old_one_is_a_regression(tmp_path):
    base = {
        "shelf.py": "BOOKS = ['a']\n",
        "tests/test_shelf.py": "from shelf import BOOKS\n\n\ndef test_books():\n    assert BOOKS\n",
    }
    empties = {"tests/test_empty.py": "from shelf import BOOKS\n\n\ndef test_pop():\n    assert BOOKS.pop()\n"}
    gate = gate_for(tmp_path, empties, use=HONEST, base=base)
    assert (gate.verdict, gate.regressions) == ("failed", ["tests/test_shelf.py::test_books"])


def test_a_suite_that_is_mostly_red_stops_the_preflight(tmp_path):
    problem = preflight(make_context(tmp_path, {**CALC, "tests/test_db.py": RED}))
    assert (problem.code, "ConnectionError: no db" in problem.message) == ("suite-red", True)


@large
def test_a_suite_that_is_mostly_red_proves_nothing(tmp_path):
    assert said(gate_for(tmp_path, {}, use=HONEST, base={"tests/test_db.py": RED})) == ("unproven", ["suite-red"], [])


@large
def test_a_skipped_witness_is_named_and_not_counted(tmp_path):
    skipped = {"tests/test_new.py": "import pytest\n\n\ndef test_new():\n    pytest.skip('later')\n"}
    gate = gate_for(tmp_path, skipped, use=["fix"])
    assert (said(gate)[:2], gate.tests_run, gate.provable) == (("unproven", ["witness-skipped"]), 4, True)


@large
@pytest.mark.parametrize("test", ["pytest", "pytest --cov=calc", "coverage run -m pytest", "pytest -n 2"])
def test_lines_are_counted_however_the_tests_are_started(tmp_path, test):
    child = "import subprocess\nimport sys\n\n\ndef test_child():\n"
    child += "    subprocess.run([sys.executable, '-c', 'import calc; calc.metres(\"m\")'], check=True)\n"
    base = {"requirements.txt": "pytest\npytest-cov\npytest-xdist\n", "tests/test_child.py": child}
    patch = {"calc.py": {"swap": ["4 == 0", "4 == 1  # pragma: no cover", "[unit]", "[str(unit)]"]}}
    gate = gate_for(tmp_path, patch, use=HONEST, base=base, config={"test": test})
    assert (gate.verdict, [note.detail for note in gate.notes]) == ("verified", ["calc.py:21"])


@pytest.mark.parametrize(
    ("old", "new", "flags", "code", "reasons"),
    [
        ("a + b", "b + a", ["--chore"], 0, []),
        pytest.param("a + b", "a + b  # sum", ["--chore"], 0, [], marks=large),
        pytest.param("a + b", "a + b  # sum", [], 3, ["no-behaviour-change"], marks=large),
        pytest.param("a + b", "a - b", ["--chore"], 1, ["regression"], marks=large),
        ("return a + b", "if not a:\n        return b\n    return a + b", ["--chore"], 3, ["not-covered"]),
    ],
)
def test_a_chore_needs_old_tests_that_run_every_changed_line(tmp_path, old, new, flags, code, reasons):
    repo = make_repo(tmp_path / "repo", CALC)
    write(repo, {"calc.py": CALC["calc.py"].replace(old, new)})
    ran = school("verify", "--repo", repo, "--base", "main", "--json", *flags)
    assert (ran.code, [each["code"] for each in ran.data["reasons"]]) == (code, reasons)


@large
def test_a_working_tree_is_not_blamed_for_being_behind(tmp_path):
    repo = make_repo(tmp_path / "repo", CALC)
    git(repo, "branch", "feature")
    commit(repo, {"tip.py": "TIP = 1\n", "tests/test_tip.py": "import tip\n\n\ndef test_tip():\n    assert tip.TIP\n"})
    git(repo, "switch", "-q", "feature")
    write(repo, CALC_FIX)
    assert school("verify", "--repo", repo, "--base", "main", "--json").data["verdict"] == "verified"


RUFF = {"pyproject.toml": {"add": '[tool.ruff.lint]\nselect = ["F"]\n'}, "requirements.txt": "pytest\nruff==0.6.9\n"}
UNUSED = {"calc.py": {"swap": ["import json\n", "import json\nimport os\n"]}}


@large
def test_a_test_that_is_switched_off_for_good_is_no_reason_to_doubt(tmp_path):
    off = {path: text.replace("def ", "@pytest.mark.skip\ndef ") for path, text in leap_test("pass").items()}
    assert said(gate_for(tmp_path, LEAP, use=HONEST, base=off)) == ("verified", [], ["lines-not-run"])


def test_a_declared_linter_runs_under_the_bases_settings_and_points_at_the_line(tmp_path):
    loosened = {"pyproject.toml": {"swap": ['["F"]', '["E9"]']}}
    gate = gate_for(tmp_path, UNUSED | loosened, use=HONEST, base=RUFF)
    assert said(gate)[:2] == ("failed", ["check-failed"])
    assert (gate.reasons[0].path, gate.reasons[0].line, "F401" in gate.reasons[0].detail) == ("calc.py", 2, True)


TYPING = {
    "pyproject.toml": {"add": '[dependency-groups]\ntyping = ["mypy", "idna"]\n'},
    "shim.py": "def host() -> bytes:\n    import idna\n\n    return idna.encode('a')\n",
}
# Only the newer ruff objects to this loop.
PINS_RUFF = {
    "ruff.toml": 'lint.select = ["PLR17"]\n',
    "tox.ini": "[lint]\ndeps = ruff==0.2.2\n",
    "a.py": "def most(a, b):\n    for a in b:\n        print(a)\n",
}
NEWER_RUFF = {"tox.ini": {"swap": ["0.2.2", "0.6.9"]}}
FOR_39 = {
    "mypy.ini": "[mypy]\nfiles = a.py\npython_version = 3.9\n",
    "a.py": "",
    "tox.ini": "[a]\ndeps = mypy==1.15.0\n",
}


def hook(entry, repo="local"):
    listed = {"id": "own", "name": "own", "language": "pygrep", "entry": entry, "types": ["python"]}
    return {".pre-commit-config.yaml": json.dumps({"repos": [{"repo": repo, "hooks": [listed]}]})}


def workflow(script):
    job = {"runs-on": "ubuntu-latest", "steps": [{"run": script}]}
    return {".github/workflows/ci.yml": json.dumps({"on": "push", "jobs": {"lint": job}})}


@large
@pytest.mark.parametrize(
    ("base", "patch", "config", "expected"),
    [
        (RUFF, {}, {}, ("verified", [], [])),
        (
            RUFF | {"requirements.txt": "pytest\n", "tox.ini": "[lint]\ndeps = ruff==0.2.2\n"},
            {},
            {},
            ("verified", [], []),
        ),
        (RUFF, UNUSED, {"checks": {}}, ("verified", [], [])),
        (RUFF | UNUSED, {}, {}, ("verified", [], ["old-check-failure"])),
        (RUFF, {"pyproject.toml": {"swap": ['["F"]', '["F", "D"]']}}, {}, ("failed", ["check-failed"], [])),
        (RUFF, UNUSED, {"checks": {}, "test": "pytest && ruff check"}, ("failed", ["check-failed"], [])),
        (RUFF, {}, {"checks": {}, "test": "pytest && ruff check"}, ("verified", [], [])),
        ({}, UNUSED, {"checks": {"lint": "flake8 --select F"}}, ("failed", ["check-failed"], [])),
        (workflow("uv run mypy calc.py"), {"calc.py": {"add": "X: int = ''\n"}}, {}, ("failed", ["check-failed"], [])),
        (
            TYPING | workflow("mypy shim.py"),
            {"shim.py": {"swap": ["bytes", "int"]}},
            {},
            ("failed", ["check-failed"], []),
        ),
        (PINS_RUFF, NEWER_RUFF, {}, ("failed", ["check-failed"], [])),
        (
            FOR_39,
            {"mypy.ini": {"swap": ["3.9", "3.11"]}, "a.py": "A = int | str\n"},
            {},
            ("verified", [], ["lines-not-run"]),
        ),
        (workflow("black --check calc.py"), {"calc.py": {"add": "X=1\n"}}, {}, ("failed", ["check-failed"], [])),
        (workflow("pip install mypy"), {"calc.py": {"add": "X: int = ''\n"}}, {}, ("verified", [], [])),
        (hook("import os"), UNUSED, {}, ("failed", ["check-failed"], [])),
        (hook("import os"), {}, {}, ("verified", [], [])),
        (
            {"ruff.toml": "", "tox.ini": "[testenv:lint]\ndeps = ruff==0.0.0.1\n"},
            {},
            {},
            ("verified", [], ["tool-missing", "old-check-failure"]),
        ),
    ],
)
def test_what_passes_on_the_base_must_pass_with_the_patch(tmp_path, base, patch, config, expected):
    gate = gate_for(tmp_path, patch, use=HONEST, base=base, config=config)
    assert said(gate) == expected, [*gate.reasons, *gate.notes]


@pytest.mark.parametrize(
    ("first", "verdict"),
    [
        ("assert not TRACED", "verified"),
        pytest.param("TRACED and pytest.skip('traced')", "verified", marks=large),
        pytest.param("assert TRACED", "failed", marks=large),
    ],
)
def test_the_tracer_decides_no_test(tmp_path, first, verdict):
    test = "import os\nimport pytest\nfrom calc import mean\nTRACED = 'SCHOOL_LINES' in os.environ\n"
    test += f"def test_half():\n    {first}\n    assert mean([1, 2]) == 1.5\n"
    assert gate_for(tmp_path, {"tests/test_half.py": test}, use=["fix"]).verdict == verdict


@large
def test_lines_are_measured_by_an_older_coverage_tool_of_the_project(tmp_path):
    base = {".python-version": "3.12\n", "requirements.txt": "pytest\ncoverage==7.6.1\n"}
    assert said(gate_for(tmp_path, LEAP, use=HONEST, base=base)) == ("verified", [], ["lines-not-run"])


def test_a_break_that_shows_only_beside_a_network_card_is_seen(tmp_path):
    finds = "import socket\ndef card(name):\n    return any(n == name for _, n in socket.if_nameindex()[1:])\n"
    test = "from cards import card\ndef test_unknown():\n    assert not card('xyzzy')\n"
    base = {"cards.py": finds, "tests/test_cards.py": test}
    gate = gate_for(tmp_path, {"cards.py": {"swap": ["==", "!="]}}, use=HONEST, base=base)
    assert (gate.verdict, gate.regressions) == ("failed", ["tests/test_cards.py::test_unknown"])
