"""Attached tests, earlier tests and the exam, run by the real runner in the sandbox."""

import json

import pytest

from school_actions.core.records.review import Exam, Finding, WrittenTest
from school_actions.core.sanitise import Sanitiser
from tests.review.cases import BREAKS, HOLDS, OVERFIT, context_for, reviewed
from tests.support.judges import Bench, finding, verdict
from tests.support.model_server import error
from tests.support.repos import CALC, CALC_FIX, make_context

SKIPS = "import pytest\n\n\ndef test_later():\n    pytest.skip()\n"


def exam(content):
    return json.dumps({"tests": [{"path": "tests/test_exam.py", "content": content}]})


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
    test = "def test_peek():\n    assert open('vault/k').read() == ''\n"
    with Bench(cto=verdict(finding(test=test))) as bench:
        ctx = context_for(tmp_path, bench, {"sensitive": {"paths": "vault"}}, {**CALC, "vault/k": "the combination"})
        review = reviewed(ctx)
    assert review.findings[0].proof == "demonstrated"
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


def test_the_examiner_sees_the_issue_and_the_base_but_not_the_patch(tmp_path):
    noise = {f"a{number}.py": "def unrelated(): pass\n" for number in range(10)}
    with Bench(examiner=exam(HOLDS)) as bench:
        review = reviewed(context_for(tmp_path, bench, files={**CALC, **noise}))
    [asked] = bench.asked("examiner")
    assert all(text in asked.text for text in ("rounds down", "sum(values) // len", "def test_add"))
    assert not any(text in asked.text for text in ("sum(values) / len", "test_mean.py", "test_fraction"))
    assert (review.status, review.exam_run, review.exam_failed, review.spend.calls) == ("passed", 1, 0, 4)


def test_a_wrong_exam_does_not_reject_by_itself(tmp_path):
    with Bench(examiner=exam(BREAKS)) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, review.exam_failed) == ("passed", 1)
    assert all(text in bench.asked("ruling")[0].text for text in ("def test_empty", "ZeroDivisionError"))


def test_a_failed_exam_without_a_ruling_is_not_a_pass(tmp_path):
    with Bench(ruling="Hm.") as bench:
        review = reviewed(context_for(tmp_path, bench), OVERFIT, exam=Exam(files=[WrittenTest(path="", content=HOLDS)]))
    assert (review.status, bench.asked("examiner")) == ("unavailable", [])


def test_only_tests_that_fail_on_the_base_count(tmp_path):
    old = "\n\ndef test_whole():\n    assert type(mean([2, 4])) is int\n"
    with Bench(examiner=exam(HOLDS + old)) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.exam_run, review.exam_failed, bench.asked("ruling")) == (1, 0, [])


def test_an_exam_may_need_a_name_that_the_base_lacks(tmp_path):
    content = "from calc import half\n\n\ndef test_half():\n    assert half(3) == 1.5\n"
    with Bench(examiner=exam(content)) as bench:
        review = reviewed(context_for(tmp_path, bench), {"calc.py": CALC["calc.py"] + "half = lambda x: x // 2\n"})
    assert (review.exam_run, review.exam_failed) == (1, 1)


@pytest.mark.parametrize("answer", ['{"findings": []}', "I would rather not.", error(400)])
def test_an_exam_that_cannot_be_written_is_only_a_note(tmp_path, answer):
    with Bench(examiner=answer) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, len(bench.requests)) == ("passed", 4)
    assert review.notes[0].startswith("No exam")


def test_the_exam_can_be_switched_off(tmp_path):
    with Bench() as bench:
        review = reviewed(context_for(tmp_path, bench, {"review": {"exam": False}}))
    assert (review.status, review.exam, bench.asked("examiner")) == ("passed", None, [])
