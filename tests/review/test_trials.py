"""Attached tests and earlier tests, run by the real runner in the sandbox."""

import pytest

from school_actions.core.records.review import Finding, WrittenTest
from school_actions.core.sanitise import Sanitiser
from tests.review.cases import BREAKS, HOLDS, context_for, reviewed
from tests.support.judges import Bench, finding, verdict
from tests.support.repos import CALC, CALC_FIX, make_context

SKIPS = "import pytest\n\n\ndef test_later():\n    pytest.skip()\n"


@pytest.mark.parametrize(
    "test", [SKIPS, "import absent", *(pytest.param(t, marks=pytest.mark.large) for t in ("def test_(:", "x = 1"))]
)
def test_a_test_that_does_not_run_decides_nothing(tmp_path, test):
    with Bench(cto=verdict(finding(test=test))) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, review.findings[0].proof) == ("vetoed", "untested")
    assert "decides nothing" in review.findings[0].detail


def test_a_test_cannot_replace_the_code_that_it_tests(tmp_path):
    test = {"path": "calc.py", "content": HOLDS}
    with Bench(cto=verdict(finding("CRITICAL", test=test))) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, review.findings[0].proof) == ("passed", "refuted")
    assert review.findings[0].test.path.startswith("tests/test_review_")


@pytest.mark.parametrize("command", ["pytest tests", "python -m unittest discover -s tests"])
def test_a_test_is_moved_to_where_the_projects_command_looks(tmp_path, command):
    content = "import unittest, calc\nclass T(unittest.TestCase):\n    def test_empty(self): calc.mean([])\n"
    with Bench(cto=verdict(finding(test={"path": "test_astray.py", "content": content}))) as bench:
        review = reviewed(context_for(tmp_path, bench, {"verify": {"test": command}}))
    assert review.findings[0].proof == "demonstrated"


def test_a_test_cannot_carry_a_sensitive_file_out(tmp_path):
    test = "import pytest\n\n\n@pytest.mark.parametrize('word', open('vault/k').read().split())\n"
    test += "def test_peek(word):\n    assert word == ''\n"
    with Bench(cto=verdict(finding(test=test))) as bench:
        ctx = context_for(tmp_path, bench, {"sensitive": {"paths": "vault"}}, {**CALC, "vault/k": "the combination"})
        review = reviewed(ctx)
    assert (review.findings[0].proof, review.findings[0].detail.count("test_peek")) == ("demonstrated", 2)
    assert "combination" not in review.model_dump_json()


@pytest.mark.parametrize("content", [BREAKS, "import absent"])
def test_an_earlier_test_must_pass_whatever_the_student_put_in_its_place(tmp_path, content):
    test = WrittenTest(path="tests/test_empty.py", content=content)
    earlier = Finding(judge="cto", severity="MEDIUM", summary="empty", test=test, proof="demonstrated")
    review = reviewed(make_context(tmp_path, CALC), {**CALC_FIX, test.path: HOLDS}, required=[earlier])
    assert (review.status, review.findings[0].judge, review.findings[0].test) == ("vetoed", "earlier", test)


def test_an_earlier_test_that_the_sanitiser_changed_cannot_block_for_ever(tmp_path):
    test = WrittenTest(path="tests/test_mail.py", content="def test_at():\n    assert '@' in 'ann@corp.io'\n").sealed()
    stored = Sanitiser().record(Finding(judge="cto", severity="HIGH", summary="mail", test=test, proof="demonstrated"))
    review = reviewed(make_context(tmp_path, CALC), required=[stored])
    assert review.findings == []
    assert "redacted" in review.notes[0]
