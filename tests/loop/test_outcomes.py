"""Every outcome that a `command` student can have, through `school run`."""

import pytest

from tests.support.loop import BREAKS, DECLINES, FIXES, IDLE, NO_TEST, REFUSES, judge, local_school, script, student
from tests.support.repos import CALC_FIX, git, write


def test_accepted_work_is_one_commit_on_the_base_and_touches_nothing_of_the_users(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    hook = f"#!/bin/sh\ntouch {tmp_path}/hook-ran; exit 1\n"
    write(school.repo, {f".git/hooks/{name}": hook for name in ("pre-commit", "pre-push", "reference-transaction")})
    write(school.repo, {"calc.py": "unfinished", "new.txt": "mine"})
    before = git(school.repo, "status", "--porcelain", "--branch")

    ran = school.run()

    assert (ran.code, ran.data["state"], ran.data["branch"]) == (0, "done", f"school/{ran.data['task']}")
    only = ran.data["attempts"][0]
    assert [only[key] for key in ("student", "outcome", "verdict", "cost_usd")] == ["ada", "accepted", "verified", 0]
    assert "Not reviewed" in ran.data["reason"]
    assert git(school.repo, "rev-parse", f"{ran.data['branch']}^") == git(school.repo, "rev-parse", "main")
    assert git(school.repo, "diff", "--name-only", "main", ran.data["branch"]).split() == sorted(CALC_FIX)
    assert git(school.repo, "status", "--porcelain", "--branch") == before
    assert not (tmp_path / "hook-ran").exists()

    tip = git(school.repo, "rev-parse", "school-state")
    again = school.run()
    assert (again.code, again.data["attempts"], again.data["branch"]) == (0, [], ran.data["branch"])
    assert git(school.repo, "rev-parse", "school-state") == tip


@pytest.mark.large
def test_no_work_skips_gate_and_judges_and_two_each_end_in_a_hold(tmp_path):
    school = local_school(tmp_path, {"ada": IDLE, "bob": REFUSES, "cy": IDLE}, judges={"cto": {"command": "exit 1"}})
    ran = school.run()
    assert (ran.code, ran.data["state"], ran.data["branch"], len(ran.outcomes)) == (1, "held", None, 4)
    assert ran.outcomes[:2] == ["no_work", "crashed"]
    assert {attempt["verdict"] for attempt in ran.data["attempts"]} == {None}
    assert "nothing needed changing" in ran.data["attempts"][0]["summary"]
    assert len(school.rows()) == 4


@pytest.mark.large
def test_a_held_task_run_again_is_a_persons_retry(tmp_path):
    school = local_school(tmp_path, {"ada": script(status="failed: no idea")})
    assert school.run().outcomes == ["crashed", "crashed"]
    assert school.run().outcomes == ["crashed", "crashed"]
    assert [row["attempt"] for row in school.rows()] == [1, 2, 3, 4]


@pytest.mark.large
def test_the_next_brief_carries_the_evidence(tmp_path):
    learns = f'if grep -q "test_calc.py::test_add" "$SCHOOL_BRIEF"; then\n{FIXES}\nelse\n{BREAKS}\nfi'
    ran = local_school(tmp_path, {"ada": learns}).run()
    assert [(a["outcome"], a["verdict"]) for a in ran.data["attempts"]] == [
        ("rejected", "failed"),
        ("accepted", "verified"),
    ]


@pytest.mark.large
def test_unproven_work_gets_one_retry_then_waits_for_approval(tmp_path):
    school = local_school(tmp_path, {"ada": NO_TEST, "bob": NO_TEST})
    ran = school.run()
    assert (ran.code, ran.outcomes, ran.data["state"]) == (1, ["unproven", "unproven"], "held")
    assert school.branches() == [ran.data["branch"]]

    git(school.repo, "config", "user.name", "Maintainer")
    assert school("approve", ran.data["task"]).data["state"] == "done"
    task = school.task(ran.data["task"])
    assert task["approval"]["by"] == school("report").data["tasks"][0]["accepted_by"] == "Maintainer"
    assert task["approval"]["commit"] == git(school.repo, "rev-parse", ran.data["branch"])
    assert task["attempts"][-1]["gate"]["verdict"] == "unproven"


@pytest.mark.large
def test_a_question_is_held_and_fix_answers_it(tmp_path):
    school = local_school(
        tmp_path, {"ada": f'if grep -q "raise as now" "$SCHOOL_BRIEF"; then\n{FIXES}\nelse\n{DECLINES}\nfi'}
    )
    ran = school.run()
    assert (ran.outcomes, ran.data["state"]) == (["declined"], "held")
    assert "mean of nothing" in ran.data["reason"]
    refused = school("approve", ran.data["task"])
    assert (refused.code, "nothing to approve" in refused.stderr) == (2, True)
    assert school("fix", ran.data["task"], "No: raise as now.").outcomes == ["accepted"]


def test_a_scout_reports_and_ships_nothing(tmp_path):
    school = local_school(tmp_path, {"ada": script(CALC_FIX, before='echo "It is the //." > "$SCHOOL_REPORT"')})
    ran = school.run("--label", "school:scout")
    assert (ran.code, ran.outcomes, ran.data["report"].strip()) == (0, ["reported"], "It is the //.")
    assert (school.branches(), school.rows()[0]["score"]) == ([], None)


def test_a_gate_that_cannot_run_costs_no_student_and_is_held_after_three(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES}, verify={"setup": "echo no such compiler; exit 3"})
    ran = school.run()
    assert (ran.outcomes, ran.data["state"]) == (["unavailable"] * 3, "held")
    assert "The student is at work" not in ran.stderr
    assert ran.data["reason"].endswith("no such compiler")
    assert {row["score"] for row in school.rows()} == {None}


@pytest.mark.large
def test_the_time_limit_is_a_crash_with_the_output_so_far(tmp_path):
    ran = local_school(
        tmp_path, {"ada": "echo thinking hard; sleep 600 & wait"}, limits={"minutes_per_attempt": 0.02}
    ).run()
    assert ran.outcomes == ["crashed", "crashed"]
    assert "thinking hard" in ran.data["reason"]


def test_a_workflow_edit_is_left_for_a_person(tmp_path):
    school = local_school(tmp_path, {"ada": script({**CALC_FIX, ".github/workflows/ci.yml": "on: push\n"})})
    ran = school.run()
    assert (ran.data["state"], ran.data["attempts"][0]["verdict"], school.branches()) == ("held", None, [])
    assert ".github/workflows/ci.yml" in ran.data["reason"]
    assert "+on: push" in school.state(school.task(ran.data["task"])["patches"]["1"])


def test_a_patch_with_a_secret_of_the_run_is_never_published(tmp_path):
    leak = 'echo "# canary-$((6 * 7))-0123456789" >> calc.py'
    school = local_school(tmp_path, {"ada": f"{script(CALC_FIX, status=None)}\n{leak}\n{script()}"})
    ran = school.run(env={"DEPLOY_TOKEN": "canary-42-0123456789"})
    assert (ran.outcomes, school.branches()) == (["rejected", "rejected"], [])
    assert "canary-42" not in school.history() + ran.stdout + ran.stderr


@pytest.mark.large
def test_direct_pr_waits_for_a_person_in_the_judges_place(tmp_path):
    veto = judge({"severity": "HIGH", "summary": "Never asked."})
    school = local_school(tmp_path, {"ada": FIXES}, publish={"mode": "direct-PR"}, judges={"cto": veto})
    ran = school.run()
    assert (ran.outcomes, ran.data["state"], school.branches()) == (["accepted"], "held", [ran.data["branch"]])
    assert school("reject", ran.data["task"]).code == 0
    assert school.rows()[-1]["fate"] == "closed"


@pytest.mark.large
def test_a_sensitive_tasks_text_stays_off_the_state_branch(tmp_path):
    says = 'echo "working: $(grep -o "heron-[0-9]*" "$SCHOOL_BRIEF" | head -1)" >> "$SCHOOL_STATUS"'
    asks = 'echo "blocked: $(grep -o "heron-[0-9]*" "$SCHOOL_BRIEF" | head -1)?" >> "$SCHOOL_STATUS"'
    knows = " && ".join(f'grep -q {words} "$SCHOOL_BRIEF"' for words in ("heron-78", "declined:.heron-77"))
    command = f"{says}\nif {knows}; then\n{FIXES}\nelse\n{asks}\nfi"
    school = local_school(
        tmp_path, {"ada": command}, issue="Leak heron-77\n\nmean() and heron-77\n", sensitive={"all": True}
    )
    ran = school.run()
    assert "heron-77?" in ran.data["reason"]
    assert school("fix", ran.data["task"], "Go on with heron-78.").outcomes == ["accepted"]
    assert "heron" not in school.history() + git(school.repo, "log", "--format=%B", ran.data["branch"] or "--all")
    assert "sum(values)" not in school.history()


def test_what_a_student_said_of_a_sensitive_task_stays_out_of_a_jobs_log(tmp_path):
    school = local_school(tmp_path, {"ada": DECLINES}, sensitive={"all": True})
    ran = school.run(env={"GITHUB_ACTIONS": "true"})
    assert (ran.outcomes, "mean of nothing" in ran.stderr) == (["declined"], False)


@pytest.mark.large
def test_what_a_trusted_student_said_of_a_sensitive_path_stays_out_of_anothers_brief(tmp_path):
    quotes = 'echo "failed: $(cat vault/plans.txt)" >> "$SCHOOL_STATUS"'
    looks = 'echo "failed: saw $(cat "$SCHOOL_BRIEF" vault/* | grep -c egret)" >> "$SCHOOL_STATUS"'
    roster = {"ada": quotes, "bob": student(looks, network=["docs.example.invalid"])}
    ran = local_school(tmp_path, roster, {"vault/plans.txt": "egret"}, sensitive={"paths": ["vault/**"]}).run()
    assert {a["summary"][-5:] for a in ran.data["attempts"] if a["student"] == "bob"} == {"saw 0"}
