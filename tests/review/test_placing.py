import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.core.records.review import WrittenTest
from school_actions.review.placing import place

PYTHON = ["calc.py", "link", "tests/conftest.py", "tests/test_calc.py"]
RENAMED = r"tests/test_review_\w+\.py"


@pytest.mark.parametrize(
    ("wanted", "files", "expected"),
    [
        ("./tests/unit/test_new.py", PYTHON, r"tests/unit/test_new\.py"),
        ("", PYTHON, RENAMED),
        ("tests/test_calc.py", PYTHON, RENAMED),
        ("Tests/Test_Calc.py", PYTHON, RENAMED),
        ("test_astray.py", PYTHON, RENAMED),
        ("calc.py", PYTHON, RENAMED),
        ("conftest.py", PYTHON, RENAMED),
        ("pytest.ini", PYTHON, RENAMED),
        ("link/test_x.py", PYTHON, RENAMED),
        ("../test_x.py", PYTHON, RENAMED),
        ("/tmp/test_x.py", PYTHON, RENAMED),
        (".git/hooks/test_x.py", PYTHON, RENAMED),
        ("--rootdir/test_x.py", PYTHON, RENAMED),
        ("", ["calc.py"], RENAMED),
        ("", ["src/a.ts", "src/a.spec.ts"], r"src/review-\w+\.spec\.ts"),
        ("lib/b.test.js", ["test/a.js", "lib/b.test.js"], r"lib/review-\w+\.test\.js"),
        ("", ["go.mod", "pkg/a.go"], r"pkg/review_\w+_test\.go"),
        ("src/lib.rs", ["Cargo.toml", "src/lib.rs"], r"tests/review_\w+\.rs"),
    ],
)
def test_a_test_lands_where_its_runner_finds_it_and_harms_nothing(wanted, files, expected):
    assert re.fullmatch(expected, place(WrittenTest(path=wanted, content="x"), files).path)


@given(st.lists(st.sampled_from(["..", ".", "", ".git", "link", "tests", "calc.py", "test_calc.py", "test_a.py"])))
def test_no_path_escapes_or_overwrites(parts):
    path = place(WrittenTest(path="/".join(parts), content="x"), PYTHON).path
    assert not {"", ".", "..", ".git"} & set(path.split("/"))
    assert not any(f"{path}/".startswith(f"{taken}/") for taken in PYTHON)
