"""Every rule of the exam, through `school run`."""

import json

import pytest

from school_actions.audit import students
from tests.review.cases import BREAKS, HOLDS, ISSUE, OVERFIT
from tests.review.test_through_run import if_told, school_with
from tests.support.gating import GateRun, propose, states, woken
from tests.support.github import FakeGitHub
from tests.support.judges import CLEAN, Bench, entire_report, fake_entire, finding, printing, verdict
from tests.support.loop import DECLINES, FIXES, NO_TEST, config_file, judge, local_school, school, script
from tests.support.remote import remote_school
from tests.support.repos import CALC, CALC_FIX, git

pytestmark = pytest.mark.large
EXAMPLE = "from calc import mean\n\n\ndef test_the_report():\n    assert mean([1, 2]) == 1.5\n"
SHOWN = "tests/test_issue.py"


def exam(hidden=HOLDS, shown=EXAMPLE, **more):
    tests = [{"path": SHOWN, "content": shown, "shown": True}, {"path": "tests/test_exam.py", "content": hidden}]
    return json.dumps({"tests": [test for test in tests if test["content"]], **more})


def strike(name):
    return json.dumps({"findings": [], "struck": [{"test": name, "why": "The issue does not ask for it."}]})


def test_a_fix_of_the_example_alone_is_told_the_kind_of_fault_and_the_example_lands(tmp_path):
    ruling = verdict(finding(summary="longer lists still round: mean([1, 1, 1, 2]) == 1.25 fails", test=HOLDS))
    peek = "grep -rqE '1[.]25|test_quarter[s]' \"$SCHOOL_BRIEF\" tests && exit 1\n"
    weakens = script({"calc.py": CALC_FIX["calc.py"], SHOWN: "def test_the_report():\n    pass\n"})
    ada = peek + if_told("longer lists still round", weakens, script(OVERFIT))
    with Bench(examiner=exam(), ruling=ruling) as bench:
        local = school_with(tmp_path, bench, {"ada": ada})
        ran = local.run(env=bench.environ)
    assert [(each["outcome"], each["verdict"]) for each in ran.data["attempts"]] == [
        ("rejected", "verified"),
        ("accepted", "verified"),
    ]
    assert [len(bench.asked(role)) for role in ("examiner", "ruling", "cto", "coo")] == [1, 1, 1, 1]
    assert git(local.repo, "show", f"{ran.data['branch']}:{SHOWN}") == EXAMPLE.strip()
    assert git(local.repo, "diff", "--name-only", "main", ran.data["branch"]).split() == ["calc.py", SHOWN]
    first, last = (attempt["exam"] for attempt in local.task(ran.data["task"])["attempts"])
    assert (first["offered"], [test["content"] for test in last["offered"]]) == ([], [HOLDS])


def test_a_struck_test_is_not_held_against_later_attempts(tmp_path):
    with Bench(examiner=exam(BREAKS), ruling=strike("test_empty"), coo=[verdict(finding()), CLEAN]) as bench:
        ran = school_with(tmp_path, bench, {"ada": FIXES}).run(env=bench.environ)
    assert (ran.outcomes, len(bench.asked("ruling"))) == (["rejected", "accepted"], 1)


def test_a_wrong_example_can_be_struck_and_does_not_land(tmp_path):
    with Bench(examiner=exam(shown=BREAKS), ruling=strike("test_empty")) as bench:
        local = school_with(tmp_path, bench, {"ada": FIXES})
        ran = local.run(env=bench.environ)
    assert ran.outcomes == ["accepted"]
    assert git(local.repo, "diff", "--name-only", "main", ran.data["branch"]).split() == sorted(CALC_FIX)


def test_a_cto_who_gives_no_ruling_is_no_pass_and_leaks_nothing(tmp_path):
    with Bench(examiner=exam(), ruling=f"Hm: {HOLDS}") as bench:
        local = school_with(tmp_path, bench, {"ada": script(OVERFIT)})
        ran = local.run(env=bench.environ)
    assert (set(ran.outcomes), local.branches(), len(bench.asked("examiner"))) == ({"unavailable"}, [], 1)
    assert "test_quarters" not in local.history()


def test_an_issue_that_does_not_reproduce_is_held_until_a_retry(tmp_path):
    with Bench(examiner=exam(shown=EXAMPLE.replace("[1, 2]) == 1.5", "[2, 4]) == 3"))) as bench:
        local = school_with(tmp_path, bench, {"ada": FIXES})
        held = local.run(env=bench.environ)
        asked = len(bench.requests)
        again = local.run(env=bench.environ)
    assert (held.data["state"], held.outcomes, again.outcomes) == ("held", ["stopped"], ["accepted"])
    assert "does not reproduce" in held.data["reason"] and "test_the_report" in held.data["reason"]
    assert held.data["attempts"][0]["cost_usd"] > 0 and len(bench.asked("examiner")) == asked
    assert local.rows()[0]["score"] is None


def test_a_sensitive_tasks_exam_stays_on_this_machine(tmp_path):
    with Bench(examiner=exam(summary="the egret")) as bench:
        models = bench.models("big", retention="zero")
        local = school_with(tmp_path, bench, {"ada": DECLINES, "bob": FIXES}, models=models, sensitive={"all": True})
        local.run(env=bench.environ)
        local.run(env=bench.environ)
    assert len(bench.asked("examiner")) == 1 and not git(local.repo, "for-each-ref", "refs/school/exams")
    assert not [word for word in ("egret", "test_quarters", "test_the_report") if word in local.history()]


def on_github(tmp_path, bench, student):
    return FakeGitHub(tmp_path / "github", {**CALC, **config_file({"ada": student}, models=bench.models("big"))})


def run_issue(tmp_path, bench, hub):
    number = hub.open_issue(ISSUE.title, ISSUE.body, labels=["school"])
    env = {**hub.environ(), **bench.environ}
    return school("run", "--repo", hub.clone(tmp_path / "app"), "--issue", number, "--json", env=env)


def test_the_pull_requests_first_screen(tmp_path):
    written = exam(HOLDS + BREAKS, summary="The mean is cut to a whole number.")
    with Bench(examiner=written, ruling=strike("test_empty")) as bench, on_github(tmp_path, bench, NO_TEST) as hub:
        run_issue(tmp_path, bench, hub)
        [pull] = hub.pulls.values()
    first_screen, _, folded = pull.body.partition("<details>")
    order = ["cut to a whole", "`calc.py`", "test_the_report", "assert 1 == 1.5", "verified", "2 tests failed before"]
    places = [first_screen.index(words) for words in (*order, "Automatic review", "Where to look", "does not ask for")]
    assert places == sorted(places) and HOLDS in folded
    assert not [word for word in ("student", "witness", "gate", "cto", "exam ") if word in first_screen.lower()]


def test_without_an_exam_the_pull_request_says_that_nothing_ties_it_to_the_issue(tmp_path):
    with Bench(examiner="I would rather not.") as bench, on_github(tmp_path, bench, FIXES) as hub:
        ran = run_issue(tmp_path, bench, hub)
        [pull] = hub.pulls.values()
    assert ran.outcomes == ["accepted"] and "Nothing ties this change to the issue" in pull.body


def with_exam(tmp_path, student, reply, **more):
    quiet = judge()
    judges = {"cto": quiet, "coo": quiet, "examiner": {"command": printing(reply)}}
    return local_school(tmp_path, {"ada": student}, judges=judges, **more)


REFACTOR = script({"calc.py": CALC["calc.py"].replace("a + b", "b + a")})


@pytest.mark.parametrize(
    ("issue", "reply", "outcome"),
    [
        ('---\nlabels: ["school:chore"]\n---\n# Tidy add()\n', exam(None, None), "accepted"),
        ("# Tidy add()\n", exam(None, None, chore=True), "accepted"),
        ("# Tidy add()\n", exam(None, None), "unproven"),
    ],
)
def test_a_chore_is_a_label_or_the_examiners_finding_and_never_the_students_word(tmp_path, issue, reply, outcome):
    ada = REFACTOR.replace("done: fixed", "done: a chore, school:chore")
    assert with_exam(tmp_path, ada, reply, issue=issue).run().outcomes[0] == outcome


def test_what_no_test_could_prove_costs_no_retry_and_no_score(tmp_path):
    local = with_exam(tmp_path, script({"calc.py": '"""Sums."""\n' + CALC["calc.py"]}), exam(None, None))
    assert (local.run().outcomes, local.rows()[0]["score"]) == (["unproven"], None)


@pytest.mark.parametrize(("obsolete", "outcome"), [(["test_floor"], "accepted"), (["test_add"], "unproven")])
def test_only_obsolete_tests_may_be_updated_without_a_person(tmp_path, obsolete, outcome):
    old = "from calc import mean\n\n\ndef test_floor():\n    assert mean([1, 4]) == 2\n"
    ada = script({**CALC_FIX, "tests/test_floor.py": old.replace("== 2", "== 2.5")})
    local = with_exam(tmp_path, ada, exam(obsolete=obsolete), files={"tests/test_floor.py": old})
    assert local.run().outcomes == [outcome]


@pytest.mark.parametrize(("hidden", "outcome"), [(HOLDS, "accepted"), (None, "unproven")])
def test_fresh_inputs_clear_a_sign_and_a_sign_alone_costs_no_score(tmp_path, hidden, outcome):
    shortcut = "    if values == [1, 2]:\n        return 1.5\n    return sum"
    ada = script({**CALC_FIX, "calc.py": CALC_FIX["calc.py"].replace("    return sum", shortcut)})
    local = with_exam(tmp_path, ada, exam(hidden))
    assert (local.run().outcomes, local.rows()[0]["score"] is None) == ([outcome], outcome == "unproven")


def test_an_example_that_breaks_a_check_is_not_held_against_the_student(tmp_path):
    verify = {"checks": {"lint": "! grep -r the_report tests"}}
    assert with_exam(tmp_path, FIXES, exam(), verify=verify).run().outcomes == ["accepted"]


def test_entire_waits_for_the_exam_and_is_not_skipped_by_a_strike(tmp_path):
    refusal = printing(entire_report("request changes", "- [high] calc.py:6 — no values at all"))
    with Bench(examiner=exam(BREAKS), ruling=[CLEAN, strike("test_empty")]) as bench:
        local = school_with(tmp_path, bench, {"ada": FIXES}, review={"entire": "required"})
        ran = local.run(env={**bench.environ, **fake_entire(tmp_path / "bin", refusal)})
    attempts = local.task(ran.data["task"])["attempts"]
    assert [[each["judge"] for each in attempt["review"]["findings"]] for attempt in attempts] == [["exam"], ["entire"]]


def test_a_fix_renews_the_exam_and_a_retry_does_not(tmp_path):
    with Bench(examiner=exam(students.EXAM, None)) as bench:
        config = {"environ": bench.environ, "models": bench.models("big")}
        with remote_school(tmp_path, {"ada": DECLINES}, **config) as remote:
            remote.label()
            remote.say("retry")
            assert len(bench.asked("examiner")) == 1
            remote.say("fix", "Round to two places.")
            refs = remote.hub.git("for-each-ref", "--format=%(refname)", "refs/school/exams")
            assert refs == remote.task().exam_ref
    assert ["two places" in request.text for request in bench.asked("examiner")] == [False, True]


def test_a_pull_request_with_the_chore_label_needs_no_witness(tmp_path):
    with FakeGitHub(tmp_path / "github", CALC) as hub:
        pull = propose(hub, {"calc.py": CALC["calc.py"].replace("a + b", "b + a")}, by="some-agent[bot]")
        hub.label(pull.number, "school:chore")
        GateRun(hub, woken(hub, pull)).whole()
        assert states(hub, pull.head)[0] == "success"
