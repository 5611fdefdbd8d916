"""Setting and marking the exam, and judges who read and run: real copies and runners, scripted models."""

import json
import os
from unittest import mock

import pytest

from benchmarks import exam as benchmark
from school_actions.core.config.models import Model
from school_actions.core.records.exam import Exam, ExamFile
from school_actions.core.records.issue import Issue
from school_actions.core.records.work import Work
from school_actions.crew.example import settled
from school_actions.gate.exam import mark
from school_actions.review.case import Case
from school_actions.review.examiner import set_exam
from school_actions.review.prompts import JUDGE_TURNS
from school_actions.workspace import disk
from school_actions.workspace.workspace import Workspace
from tests.languages import test_jvm as jvm
from tests.review.cases import BREAKS, HOLDS, ISSUE, OVERFIT, context_for, reviewed
from tests.support.judges import CLEAN, Bench, finding, verdict
from tests.support.model_server import KEY, error, say
from tests.support.repos import CALC, CALC_FIX, CALC_ISSUE, git, make_context, make_repo, tree_with, write

KEEPS = "from calc import mean\n\n\ndef test_whole():\n    assert type(mean([2, 4])) is int\n"
large = pytest.mark.large


def runs(command):
    return json.dumps({"run": command})


def answer(content=HOLDS, **more):
    return json.dumps({"tests": [{"path": "tests/test_exam.py", "content": content}], **more})


def setting(ctx, issue=ISSUE, **more):
    return set_exam(ctx, Case(issue, None, 3, **more), "question")


def marked(ctx, content, change, issue=ISSUE, path="tests/test_exam.py"):
    marks = mark(ctx, Exam(files=[ExamFile(path=path, content=content)]), issue, tree_with(ctx, change))
    return {each.test.rpartition("::")[2]: (each.passed_before, each.passed) for each in marks.tests}


def test_a_made_up_password_stays_in_a_test_and_the_runs_key_does_not(tmp_path):
    made_up = f'{HOLDS}\nURL = "redis://:hunter2hunter2@cache.example:6379/0"\n'
    tests = [{"path": "tests/test_a.py", "content": made_up}, {"path": "tests/test_b.py", "content": f"{HOLDS}# {KEY}"}]
    with Bench(examiner=[json.dumps({"tests": tests})]) as bench:
        exam = setting(context_for(tmp_path, bench))
    assert [file.content for file in exam.files] == [made_up, f"{HOLDS}# [redacted]"]


def test_the_examiner_reads_runs_and_mends_in_a_copy_of_the_base(tmp_path):
    write = f"cat calc.py; env; ls vault; cat > tests/test_exam.py <<'END'\n{HOLDS}END"
    from_the_copy = json.dumps({"tests": [{"path": "tests/test_exam.py"}], "obsolete": ["test_old"]})
    with Bench(examiner=[runs(write), answer("def test_(:"), from_the_copy]) as bench:
        files = {**CALC, "vault/the-combination": ""}
        exam = setting(context_for(tmp_path, bench, {"sensitive": {"paths": "vault"}}, files), conventions="No mocks.")
    first, second, third = (request.text for request in bench.requests)
    assert "No mocks." in first and "sum(values) // len" not in first and "sum(values) // len" in second
    assert not [secret for secret in (KEY, "OPENAI_API_KEY", "the-combination") if secret in third]
    assert "Mend what is your own mistake" in third
    assert ([file.content for file in exam.files], exam.obsolete, exam.spend.calls) == ([HOLDS], ["test_old"], 3)


@pytest.mark.parametrize(
    ("reply", "asked_again"), [(CLEAN, False), ("I would rather not.", False), (error(401, "Bad key"), True)]
)
def test_an_examiner_that_fails_leaves_an_exam_without_files(tmp_path, reply, asked_again):
    with Bench(examiner=reply) as bench:
        exam = setting(context_for(tmp_path, bench))
    assert (exam.files, exam.stop, bool(exam.problem), not exam.question) == ([], None, True, asked_again)


@large
@pytest.mark.parametrize(("content", "chore"), [(KEEPS, True), (HOLDS, False)])
def test_the_examiners_chore_holds_only_if_no_test_asks_for_a_change(tmp_path, content, chore):
    with Bench(examiner=answer(content, chore=True)) as bench:
        assert setting(context_for(tmp_path, bench)).chore is chore


@large
def test_a_test_is_for_what_running_it_shows_and_the_students_helpers_cannot_reach_it(tmp_path):
    excuse = "import pytest\n\n\n@pytest.fixture(autouse=True)\ndef right(request):\n"
    excuse += "    request.module.mean = lambda values: 1.25 if len(values) > 2 else 3\n"
    found = marked(make_context(tmp_path, CALC), HOLDS + KEEPS, {**OVERFIT, "tests/conftest.py": excuse})
    assert found == {"test_quarters": (False, False), "test_whole": (True, False)}


@large
@pytest.mark.parametrize(
    ("name", "change", "found"),
    [
        ("half", {"calc.py": CALC["calc.py"] + "half = lambda x: x / 2\n"}, {"test_it": (False, True)}),
        ("half", CALC_FIX, {"tests/test_exam.py": (False, False)}),
        ("invented", CALC_FIX, {}),
    ],
)
def test_a_file_that_does_not_load_counts_only_for_a_name_that_the_issue_gives(tmp_path, name, change, found):
    content = f"from calc import {name}\n\n\ndef test_it():\n    assert {name}(3) == 1.5\n"
    assert marked(make_context(tmp_path, CALC), content, change, Issue(title="Add half()")) == found


def test_a_judge_reads_and_runs_the_candidate(tmp_path):
    def ruling(request):
        return verdict(finding()) if "ZeroDivisionError" in request.text else CLEAN

    with Bench(cto=[runs("python -c 'import calc; print(calc.mean([1, 2])); calc.mean([])'"), ruling]) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert review.status == "vetoed" and "\n1.5\n" in bench.asked("cto")[1].text


@large
def test_a_judge_who_never_stops_looking_is_no_approval(tmp_path):
    with Bench(cto=runs("true")) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, len(bench.asked("cto"))) == ("unavailable", JUDGE_TURNS + 2)


@large
@pytest.mark.parametrize("price", [{"input": 200, "output": 2000}, None], ids=["dollars", "tokens"])
def test_readers_who_would_never_stop_cost_at_most_half_an_attempt(tmp_path, price):
    def until_told(final):
        return lambda request: say(final if "no more commands" in request.text else runs("true"))

    readers = {role: until_told(CLEAN) for role in ("cto", "coo", "second")}
    with Bench(examiner=until_told(answer(BREAKS)), **readers) as bench:
        config = {"models": bench.models("big", price=price), "limits": {"tokens_per_attempt": 8000}}
        ctx = context_for(tmp_path, bench, config)
        exam, review = setting(ctx), reviewed(ctx)
    assert exam.files and review.status == "passed" and exam.spend.calls > 3
    spend = exam.spend + review.spend
    assert (spend.usd / ctx.config.limits.usd_per_attempt if price else spend.tokens / 8000) <= 0.5


def test_judges_share_the_start_of_their_prompt_and_it_is_marked_for_the_cache(tmp_path):
    with Bench() as bench:
        ctx = context_for(tmp_path, bench, {"models": bench.models("big", api="anthropic")})
        reviewed(ctx, conventions="No mocks. " * 1000)
    starts = [(request.body["system"], request.body["messages"][0]["content"][0]) for request in bench.requests]
    assert len(starts) == 3 and starts[0] == starts[1] == starts[2]
    assert "cache_control" in starts[0][1] and "No mocks." in starts[0][1]["text"]


GO = {"go.mod": "module calc\n\ngo 1.19\n", "calc.go": "package calc\n\nfunc Half(x int) int { return x / 3 }\n"}
GO_TEST = 'package calc\n\nimport "testing"\n\nfunc TestHalf(t *testing.T) {\n\tif Half(%s {\n\t\tt.Fatal()\n\t}\n}\n'
RUST = {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": "pub fn half(x: i32) -> i32 { x / 3 }\n",
}
NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "calc.js": "exports.half = (x) => x / 3;\n",
    "test/calc.test.js": "require('node:test')('loads', () => require('../calc'));\n",
}
NODE_TEST = "require('node:test')('half', () => require('assert').equal(require('../calc').half(8), 4));"
JAVA = {**jvm.BASE, jvm.MAIN: jvm.CODE.replace("/ 2", "/ 3")}
SHELL = {
    "calc.sh": "half() { echo $(($1 / 3)); }\n",
    "tests/zero_test.sh": '[ "$(half 0)" = 0 ]\n',
    "tests/run.sh": """. ./calc.sh; exec >out.xml; echo '<testsuite>'; for t in tests/*_test.sh; do
        echo "<testcase classname='all' name='$(basename $t .sh)'>$( (. $t) || echo '<failure/>')</testcase>"
    done; echo '</testsuite>'""",
}


@large
@pytest.mark.parametrize(
    ("files", "source", "path", "content"),
    [
        (
            {**GO, "calc_test.go": GO_TEST.replace("TestHalf", "TestZero") % "0) != 0"},
            "calc.go",
            "exam_test.go",
            GO_TEST % "8) != 4",
        ),
        (RUST, "src/lib.rs", "tests/exam.rs", "#[test]\nfn half() { assert_eq!(calc::half(8), 4); }\n"),
        (NODE, "calc.js", "test/exam.test.js", NODE_TEST),
        (SHELL, "calc.sh", "tests/exam_test.sh", '[ "$(half 8)" = 4 ]\n'),
        (JAVA, jvm.MAIN, jvm.TEST, jvm.TESTS.replace("5, Calc.add(2, 3)", "4, Calc.mean(3, 5)")),
    ],
    ids=["go", "rust", "node", "junit", "java, at a path that is taken"],
)
def test_the_exam_works_in_every_language(tmp_path, files, source, path, content):
    verify = {"verify": {"test": "sh tests/run.sh", "junit": "out.xml"}} if files is SHELL else {}
    with Bench(examiner=json.dumps({"tests": [{"path": path, "content": content}]})) as bench:
        ctx = context_for(tmp_path, bench, verify, files)
        [file] = setting(ctx).files
    for divisor, passes in (("/ 2", True), ("/ 4", False)):
        change = {source: files[source].replace("/ 3", divisor)}
        assert list(marked(ctx, file.content, change, path=file.path).values()) == [(False, passes)]


@large
def test_the_benchmark_tells_a_real_fix_from_a_wrong_one(tmp_path):
    repo = make_repo(tmp_path / "repo", CALC)
    (tmp_path / "issue.md").write_text(CALC_ISSUE)
    for change in (OVERFIT, CALC_FIX):
        write(repo, change)
        git(repo, "add", "--all")
        if change is OVERFIT:
            (tmp_path / "wrong.patch").write_text(git(repo, "diff", "--cached") + "\n")
    git(repo, "commit", "--message", "Fix")
    (tmp_path / "case.json").write_text('{"repo": "repo", "fix": "HEAD"}')
    with Bench(examiner=answer()) as bench, mock.patch.dict(os.environ, bench.environ):
        result = benchmark.measure(tmp_path, Model.model_validate(bench.model()))
    assert benchmark.summary([result])[:2] == ["real fixes that pass: 1 of 1", "wrong fixes stopped: 1 of 1"]
    assert result.wrong == ["exam"]


@pytest.fixture
def full_disk(monkeypatch):
    """The disk is full whenever a command has run in a copy."""

    def run(*args, **more):
        raise disk.full()

    monkeypatch.setattr(Workspace, "run", run)


def test_a_disk_that_fills_under_the_exam_is_no_failure(tmp_path, full_disk):
    ctx, files = make_context(tmp_path, CALC), [ExamFile(path="tests/test_exam.py", content=HOLDS, shown=True)]
    tree = tree_with(ctx, CALC_FIX)
    marks = mark(ctx, Exam(files=files), ISSUE, tree)
    assert (marks.failures, marks.problem.code) == ([], "disk-full")
    assert settled(ctx, Work(ending="done", tree=tree), ctx.base, files).paths == sorted([*CALC_FIX, files[0].path])


@pytest.mark.parametrize("reply", [runs("true"), verdict(finding(test=HOLDS))], ids=["command", "attached test"])
def test_a_disk_that_fills_under_a_judge_is_no_veto(tmp_path, full_disk, reply):
    with Bench(cto=reply) as bench:
        review = reviewed(context_for(tmp_path, bench))
    assert (review.status, "is full" in review.outage.detail, review.spend.calls) == ("unavailable", True, 2)
