"""Every rule of review, through `school run`, with scripted students and scripted models."""

import json
import re
import shlex

import pytest

from tests.review.cases import BREAKS as EMPTY_TEST
from tests.review.cases import HOLDS, ISSUE
from tests.support.github import FakeGitHub
from tests.support.judges import CLEAN, Bench, entire_report, fake_entire, finding, printing, role_of, verdict
from tests.support.loop import BREAKS, FIXES, config_file, local_school, school, script, student
from tests.support.repos import CALC, CALC_FIX, git

HANDLES_EMPTY = script({**CALC_FIX, "calc.py": CALC_FIX["calc.py"].replace("len(values)", "max(1, len(values))")})


def if_told(words, then, otherwise):
    """A student whose work depends on what its brief says."""
    return f'if grep -qF {shlex.quote(words)} "$SCHOOL_BRIEF"; then\n{then}\nelse\n{otherwise}\nfi'


def school_with(tmp_path, bench, students, **config):
    return local_school(tmp_path, students, **{"models": bench.models("big"), **config})


def reviews(local, ran):
    return [attempt["review"] for attempt in local.task(ran.data["task"])["attempts"]]


def unless(words, answer):
    """A judge who objects until the diff holds the words."""
    return lambda request: CLEAN if words in request.text else answer


@pytest.mark.large
def test_a_clean_patch_costs_four_blind_calls_to_models_other_than_the_students(tmp_path):
    claim = "done: trust me, it is flawless"
    with Bench(examiner=json.dumps({"tests": [HOLDS]}), cto=f"Nothing, cto-says.\n```json\n{CLEAN}\n```") as bench:
        students = {"ada": student(script(CALC_FIX, claim), model="own")}
        local = school_with(tmp_path, bench, students, models=bench.models("own", "big", "other"))
        ran = local.run(env=bench.environ)
    assert (ran.code, ran.outcomes) == (0, ["accepted"])
    calls = sorted((role_of(request), request.model) for request in bench.requests)
    assert calls == [("coo", "big"), ("cto", "big"), ("examiner", "big"), ("second", "other")]
    assert not any(words in request.text for request in bench.requests for words in ("flawless", "cto-says"))
    assert ran.data["attempts"][0]["cost_usd"] == pytest.approx(0.0012)
    assert (reviews(local, ran)[0]["exam_run"], reviews(local, ran)[0]["exam_failed"]) == (1, 0)


@pytest.mark.large
def test_no_judge_reads_a_failed_patch_and_a_veto_goes_into_the_next_brief(tmp_path):
    objection = verdict(finding(summary="the issue also covers no values"))
    ada = if_told("also covers no values", HANDLES_EMPTY, if_told("Attempt 1", FIXES, BREAKS))
    with Bench(coo=unless("max(1", objection), cto=verdict(finding("LOW", "add a docstring"))) as bench:
        local = school_with(tmp_path, bench, {"ada": ada, "bob": ada})
        ran = local.run(env=bench.environ)
    assert [(each["outcome"], each["verdict"]) for each in ran.data["attempts"]] == [
        ("rejected", "failed"),
        ("rejected", "verified"),
        ("accepted", "verified"),
    ]
    assert [len(bench.asked(role)) for role in ("cto", "coo", "examiner", "second")] == [2, 2, 1, 0]
    assert not any("a - b" in request.text for request in bench.requests)
    failed, vetoed, accepted = (row["score"]["total"] for row in local.rows())
    assert failed < vetoed < accepted


@pytest.mark.large
def test_the_second_opinion_is_asked_once_and_can_veto(tmp_path):
    with Bench(second=[verdict(finding("critical")), CLEAN]) as bench:
        ran = school_with(tmp_path, bench, {"ada": FIXES}).run(env=bench.environ)
    assert (ran.outcomes, len(bench.asked("second"))) == (["rejected", "accepted"], 2)


@pytest.mark.large
def test_a_refuted_finding_only_advises(tmp_path):
    with Bench(cto=verdict(finding("CRITICAL", test=HOLDS))) as bench:
        local = school_with(tmp_path, bench, {"ada": FIXES})
        ran = local.run(env=bench.environ)
    assert (ran.outcomes, reviews(local, ran)[0]["findings"][0]["proof"]) == (["accepted"], "refuted")
    assert git(local.repo, "diff", "--name-only", "main", ran.data["branch"]).split() == sorted(CALC_FIX)


@pytest.mark.large
def test_a_demonstrated_test_binds_later_attempts_and_its_kind_later_judges(tmp_path):
    ada = if_told("Attempt 2", if_told("def test_empty", HANDLES_EMPTY, BREAKS), FIXES)
    with Bench(cto=[verdict(finding(test=EMPTY_TEST, kind="empty input")), CLEAN]) as bench:
        local = school_with(tmp_path, bench, {"ada": ada, "bob": ada})
        ran = local.run(env=bench.environ)
    assert ran.outcomes == ["rejected", "rejected", "accepted"]
    found = [[(each["judge"], each["proof"]) for each in review["findings"]] for review in reviews(local, ran)]
    assert found == [[("cto", "demonstrated")], [("earlier", "demonstrated")], []]
    first, later = bench.asked("coo")
    assert "empty input" not in first.text and "empty input" in later.text


@pytest.mark.large
def test_the_pull_request_shows_the_evidence_and_advice_is_one_review_with_inline_comments(tmp_path):
    advice = verdict(finding("MEDIUM", "0 for no values may surprise @alice"), finding("LOW", "no docstring"))
    with Bench(cto=[verdict(finding(test=EMPTY_TEST)), advice]) as bench:
        config = config_file({"ada": if_told("def test_empty", HANDLES_EMPTY, FIXES)}, models=bench.models("big"))
        with FakeGitHub(tmp_path / "github", {**CALC, **config}) as hub:
            number = hub.open_issue(ISSUE.title, ISSUE.body, labels=["school"])
            app = hub.clone(tmp_path / "app")
            ran = school("run", "--repo", app, "--issue", number, "--json", env={**hub.environ(), **bench.environ})
            [pull] = hub.pulls.values()
    assert ran.outcomes == ["rejected", "accepted"]
    for words in ("calc.py", "test_fraction", "no docstring", "def test_empty", "ada", "$0.0015"):
        assert words in pull.body
    [review] = pull.reviews
    assert [(comment["path"], comment["line"]) for comment in review["comments"]] == [("calc.py", 6)] * 2
    assert "@alice" not in json.dumps(review) + pull.body


@pytest.mark.large
def test_an_unreadable_judge_fails_closed_and_the_task_resumes_at_review(tmp_path):
    ask_model = """python3 -c '
import json, os, urllib.request as web
body = json.dumps({"model": "x", "messages": [{"role": "user", "content": "student at work"}]}).encode()
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "content-type": "application/json"}
web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers))'"""
    with Bench(coo="Looks good to me!") as bench:
        local = school_with(tmp_path, bench, {"ada": student(script(CALC_FIX, before=ask_model), model="big")})
        first = local.run(env=bench.environ)
        assert (first.code, first.data["state"], set(first.outcomes)) == (1, "held", {"unavailable"})
        assert (local.branches(), len(bench.asked("coo"))) == ([], 2 * len(first.outcomes))
        assert all(row["score"] is None for row in local.rows())
        bench.answers["coo"] = CLEAN
        again = local.run(env=bench.environ)
    assert (again.code, again.outcomes) == (0, ["accepted"])
    assert [len(bench.asked(role)) for role in (None, "cto", "examiner")] == [1, 1, 1]


@pytest.mark.large
def test_entires_findings_share_the_veto(tmp_path):
    refusal = entire_report("request changes", "- [high] calc.py:6 — no values at all")
    fake = f"if grep -q 'max(1' calc.py; then {printing(entire_report('approve'))}; else {printing(refusal)}; fi"
    with Bench() as bench:
        local = school_with(tmp_path, bench, {"ada": if_told("no values at all", HANDLES_EMPTY, FIXES)})
        ran = local.run(env={**bench.environ, **fake_entire(tmp_path / "bin", fake)})
    assert ran.outcomes == ["rejected", "accepted"]


@pytest.mark.large
def test_entire_absent_under_required_is_unavailable(tmp_path):
    with Bench() as bench:
        local = school_with(tmp_path, bench, {"ada": FIXES}, review={"entire": "required"})
        ran = local.run(env=bench.environ)
    assert (ran.data["state"], set(ran.outcomes), bench.requests) == ("held", {"unavailable"}, bench.asked("examiner"))
    assert "`entire` is not on PATH" in ran.data["reason"]


@pytest.mark.large
def test_a_binary_file_arrives_intact_and_a_large_diff_is_read_in_parts(tmp_path):
    more = r"printf '\211PNG\0\0\0\377\376' > logo.png; printf 'caf\351\n' > latin.txt; seq 50000 > numbers.txt"
    with Bench() as bench:
        local = school_with(tmp_path, bench, {"ada": script(CALC_FIX, before=more)}, review={"exam": False})
        ran = local.run(env=bench.environ)
    assert (ran.outcomes, bench.asked("examiner")) == (["accepted"], [])
    assert git(local.repo, "cat-file", "-s", f"{ran.data['branch']}:logo.png") == "9"
    seen = "\n".join(request.text for request in bench.asked("cto"))
    assert len(bench.asked("cto")) == 2 and "logo.png (binary, not shown, 9 bytes)" in seen
    assert len(re.findall(r"(?m)^\+\d+$", seen)) == 50_000


@pytest.mark.large
def test_a_diff_past_the_limit_is_refused_and_the_patch_is_kept(tmp_path):
    with Bench() as bench:
        local = school_with(
            tmp_path, bench, {"ada": script(CALC_FIX, before="yes 'a line of prose' | head -n 100000 > long.txt")}
        )
        ran = local.run(env=bench.environ)
    assert (ran.data["state"], bench.requests, local.branches()) == ("held", bench.asked("examiner"), [])
    assert "too large" in ran.data["reason"] and local.task(ran.data["task"])["patches"]
