"""The exam's rules that need no run: names, strikes, and what a retry may be told."""

import pytest

from school_actions.core import exams
from school_actions.core.records.exam import Exam, ExamFile, Mark, Marks, Purpose
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Strike

ISSUE = Issue(title="slugify('Tea & Coffee') has 3 dashes")
HIDDEN = 'test("slug of Fish  Chips", () => equal(slug("Fish  Chips", 7919), "fish-chips"))\n'
EXAM = Exam(files=[ExamFile(path="t.js", content=HIDDEN)], summary='slug("Fish  Chips") is wrong')


def failing(test, **more):
    return Mark(**{"test": test, "path": "t.js", "shown": False, "passed_before": False, "passed": False, **more})


@pytest.mark.parametrize(
    ("test", "name", "named"),
    [
        ("tests/t.py::test_a", "tests/t.py::test_a", True),
        ("tests/t.py::Case::test_a[1-2]", "test_a", True),
        ("t.js::outer > inner", "inner", True),
        ("pkg/x::TestA/sub", "TestA", True),
        ("tests/t.py::test_ab", "test_a", False),
        ("tests/t.py::test_a", "a", False),
        ("tests/t.py::test_a", "tests/t.py", False),
        ("tests/t.py::test_a", "tests", False),
        ("tests/t.py::test_a", "", False),
    ],
)
def test_a_test_is_named_by_its_id_or_its_name_and_by_nothing_wider(test, name, named):
    assert exams.is_named(test, name) is named


def test_only_a_failing_test_is_struck_and_only_with_a_reason():
    marks = Marks(tests=[failing("t::a"), failing("t::b"), failing("t::c", passed=True), failing("t::d")])
    asked = [Strike(test="a", why="Not asked for."), Strike(test="b", why=""), Strike(test="c", why="Wrong.")]
    struck = exams.strikes(marks, asked, EXAM, ISSUE)
    assert [mark.test for mark in exams.standing(marks, struck)] == ["t::b", "t::d"]


def test_a_retry_hears_the_kind_of_behaviour_and_no_input():
    exam = EXAM.but(purposes=[Purpose(test="test_b", checks="runs of spaces, as in 'Fish  Chips'")])
    failures = [
        failing("t.js::slug of Fish  Chips", after="expected fish-chips"),
        failing("t.py::test_b[7919]"),
        failing("t.py::test_digits_are_kept[r2d2]", passed_before=True),
    ]
    found = exams.objection(failures, exam, ISSUE, ["7919 gives `fish--chips`, unlike 'Tea & Coffee' with 3"])
    told = found.model_dump_json()
    assert not [secret for secret in ("Fish", "fish-", "7919", "r2d2") if secret in told]
    for words in ("2 tests of what the issue", "1 test of behaviour", "runs of spaces", "digits are kept", "Tea & C"):
        assert words in told


@pytest.mark.parametrize("accepted", [False, True])
def test_the_hidden_part_is_offered_only_with_accepted_work(accepted):
    struck = [Strike(test="t.js::test_a[7919]", path="t.js", why="No.")]
    report = exams.report(EXAM, Marks(tests=[failing("t.js::test_a[7919]")]), struck, ISSUE, accepted=accepted)
    assert ("7919" in report.model_dump_json(), "Fish" in report.model_dump_json()) == (accepted, accepted)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ('from m import f\n\ndef test_a():\n    assert (\n        f("x") == 3\n    )\n\ndef test_b(): ...\n', True),
        ("def test_a():\n    assert f('x')\n", False),
        ("def test_a():\n    assert f('x') != 3\n", False),
        ("", False),
    ],
)
def test_the_example_may_be_reformatted_or_extended_but_not_weakened(written, kept):
    assert exams.keeps_example("import os\nfrom m import f\ndef test_a():\n    assert f('x') == 3\n", written) is kept
