"""Telling code from harness, and which tests a patch changed."""

import pytest

from school_actions.languages.base import Edit
from school_actions.languages.python.language import Python
from school_actions.workspace.model import Project

PROJECT = Project("", "python", "python -m pytest")
BASE = ["pkg/__init__.py", "pkg/test/__init__.py", "pkg/test/client.py", "pkg/tests/test_a.py", "pkg/tests/util.py"]
SETTINGS = b'[project]\nversion = "1"\n[tool.pytest.ini_options]\naddopts = "-q"\n'
TESTS = b"import a\nLIMIT = 1\n\ndef test_one():\n    pass\n\nclass TestB:\n    def test_two(self):\n        pass\n"


@pytest.mark.parametrize(
    ("path", "old", "new", "role"),
    [
        ("pkg/tests/test_a.py", TESTS, TESTS + b"\n", "test"),
        ("tests.py", None, TESTS, "test"),
        ("pkg/tests/util.py", b"", b"x = 1", "support"),
        ("pkg/test/client.py", b"", b"x = 1", "code"),
        ("pkg/testing.py", b"", b"x = 1", "code"),
        ("pkg/spec.py", b"", b"x = 1", "code"),
        ("pkg/data/words.txt", b"a", b"b", "code"),
        ("tests/data/words.txt", b"a", b"b", "support"),
        ("pyproject.toml", SETTINGS, SETTINGS.replace(b'"1"', b'"2"'), "code"),
        ("pyproject.toml", SETTINGS, SETTINGS.replace(b"-q", b"-k a"), "support"),
        ("pyproject.toml", SETTINGS, SETTINGS + b'[project.entry-points.pytest11]\na = "a"\n', "support"),
        ("setup.cfg", b"[metadata]\nversion = 1", b"[metadata]\nversion = 2", "code"),
        ("tox.ini", b"[tox]", b"[tox]\n[pytest]\naddopts = -x", "support"),
        ("README.md", b">>> 1\n1\n", b"More.\n\n>>> 1\n1\n", "docs"),
        ("README.md", b">>> 1\n1\n", b">>> 1\n2\n", "test"),
    ],
)
def test_roles(path, old, new, role):
    assert Python().role(Edit(path, old, new), PROJECT, BASE) == role


@pytest.mark.parametrize(
    ("new", "names"),
    [
        (TESTS + b"import b\ndef helper():\n    pass\ndef test_three():\n    helper()\n", {"test_three"}),
        (TESTS.replace(b"        pass", b"        assert 1"), {"test_two"}),
        (TESTS.replace(b"= 1", b"= 2") + b"def test_three():\n    pass\n", None),
        (TESTS + b"pytestmark = skip\ndef test_three():\n    pass\n", None),
        (TESTS + b"@fixture(autouse=True)\ndef each():\n    pass\ndef test_three():\n    pass\n", None),
        (TESTS + b"class TestC(TestB):\n    def test_three(self):\n        pass\n", None),
    ],
)
def test_only_changed_tests_run_unless_the_others_could_feel_the_change(new, names):
    assert Python().changed_tests(Edit("test_a.py", TESTS, new)) == names


@pytest.mark.parametrize(
    ("line", "disturbs"),
    [
        ("a.LIMIT = 2", True),
        ("del a.table['key']", True),
        ("os.chdir('/')", True),
        ("box = a.Box(); box.size = 2", False),
        ("monkeypatch.setattr(a, 'LIMIT', 2)", False),
    ],
)
def test_a_new_test_that_leaves_something_set_may_disturb_the_others(line, disturbs):
    new = TESTS + f"def test_three():\n    {line}\n".encode()
    assert Python().disturbs(Edit("test_a.py", TESTS, new), BASE) is disturbs
    assert not Python().disturbs(Edit("test_a.py", new, new + b"\n"), BASE)
