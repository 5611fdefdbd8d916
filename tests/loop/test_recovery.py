"""Runs that die, holds, and branches that people have touched."""

import json
import time

import pytest

from tests.support.loop import DECLINES, FIXES, Local, config_file, judge, local_school, script
from tests.support.repos import CALC_FIX, commit, git, write


def wait_for(process, words):
    assert any(words in line for line in process.stderr), f"the run ended without saying {words!r}"


def edit_state(school, files):
    """As a person would: in a checkout of the branch."""
    folder = school.repo.parent / f"state-{time.monotonic_ns()}"
    git(school.repo, "worktree", "add", "-q", folder, "school-state")
    commit(folder, files)
    git(school.repo, "worktree", "remove", folder)


@pytest.mark.large
def test_a_hold_refuses_a_start_and_release_queues_it_for_the_cycle(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    assert school("hold", "--reason", "Audit week").code == 0
    ran = school.run()
    assert (ran.code, ran.data["state"], ran.outcomes) == (1, "held", [])
    assert "Audit week" in ran.data["reason"]
    assert school("retry", ran.data["task"]).outcomes == []
    assert school("cycle").data["started"] == []
    assert school("release").code == 0
    assert school.task(ran.data["task"])["state"] == "queued"
    assert school("cycle").data["started"] == [ran.data["task"]]
    assert school.task(ran.data["task"])["state"] == "done"


@pytest.mark.parametrize("one_task", [False, True])
@pytest.mark.large
def test_a_hold_stops_a_student_at_work(tmp_path, one_task):
    school = local_school(tmp_path, {"ada": script(status="working: busy now") + "\nsleep 300"})
    with school.start() as running:
        wait_for(running, "busy now")
        assert school.run().data["state"] == "working"  # and a second run starts nothing
        name = json.loads(school.state("data/crew_runs.json"))["claims"][0]["task"]
        school("hold", *(["--task", name] if one_task else []))
        data = json.loads(running.communicate(timeout=120)[0])
    assert (data["state"], [attempt["outcome"] for attempt in data["attempts"]]) == ("held", ["stopped"])
    school("release", *(["--task", name] if one_task else []))
    assert school.task(name)["state"] == "queued"


def test_a_killed_run_resumes_without_paying_the_student_again(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    with school.start() as running:
        wait_for(running, "The gate is testing")
        running.kill()
    ran = school("retry", json.loads(school.state("data/crew_runs.json"))["claims"][0]["task"])
    assert (ran.code, ran.outcomes) == (0, ["accepted"])
    assert "The student is at work" not in ran.stderr
    assert [(row["outcome"], row["score"] is None) for row in school.rows()] == [
        ("unavailable", True),
        ("accepted", False),
    ]
    assert json.loads(school.state("data/crew_runs.json"))["claims"] == []


@pytest.mark.large
def test_work_kept_through_a_judges_outage_moves_to_the_commit_that_mends_the_judge(tmp_path):
    school = local_school(
        tmp_path, {"ada": FIXES}, files={"judge.sh": "exit 1"}, judges={"cto": {"command": "sh judge.sh"}}
    )
    first = school.run()
    assert (first.outcomes, first.data["state"], school.branches()) == (["unavailable"] * 3, "held", [])
    assert first.stderr.count("The student is at work") == first.stderr.count("The gate is testing") == 1
    commit(school.repo, config_file({"ada": FIXES}, publish={"base_branch": "a-typo"}))
    assert "a-typo" in school.run().data["reason"]
    git(school.repo, "revert", "--no-edit", "HEAD")
    mended = commit(school.repo, {"judge.sh": judge()["command"]})
    second = school.run()
    assert (second.outcomes, "The student is at work" in second.stderr) == (["accepted"], False)
    assert git(school.repo, "rev-parse", f"{second.data['branch']}^") == mended


@pytest.mark.parametrize("path", ["data/hold.json", "data/crew_runs.json", "data/ledger/000001.jsonl"])
def test_a_damaged_control_file_stays_and_blocks_admission(tmp_path, path):
    school = local_school(tmp_path, {"ada": DECLINES})
    school.run()
    edit_state(school, {path: "{oops"})
    ran = school.run()
    assert (ran.code, ran.data["state"], ran.outcomes, school.state(path)) == (1, "held", [], "{oops")
    assert path in ran.data["reason"]


@pytest.mark.large
def test_work_is_published_on_the_commit_that_it_was_tested_on(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    base = git(school.repo, "rev-parse", "HEAD")
    with school.start() as running:
        wait_for(running, "Writing the brief")
        newer = commit(school.repo, {"calc.py": "conflicting = True\n"})
        out, err = running.communicate(timeout=300)
    assert git(school.repo, "rev-parse", json.loads(out)["branch"] + "^", "main").split() == [base, newer]
    assert "main has moved" in err


@pytest.mark.large
def test_a_persons_commits_survive_and_fix_builds_on_them(tmp_path):
    more = {"tests/test_top.py": "from calc import top\n\n\ndef test_top():\n    assert top([1, 5, 2]) == 5\n"}
    second = script(more, before="printf '\\n\\ndef top(values):\\n    return max(values)\\n' >> calc.py")
    school = local_school(tmp_path, {"ada": f'if grep -q "Add top" "$SCHOOL_BRIEF"; then\n{second}\nelse\n{FIXES}\nfi'})
    ran = school.run()
    name, branch = ran.data["task"], ran.data["branch"]
    git(school.repo, "switch", "-q", branch)
    theirs = commit(school.repo, {"NOTES.md": "A person was here.\n"})
    git(school.repo, "switch", "-q", "main")

    retried = school("retry", name)
    assert (retried.data["state"], git(school.repo, "rev-parse", branch)) == ("held", theirs)

    assert school("fix", name, "Add top() too.").outcomes == ["accepted"]
    assert git(school.repo, "rev-parse", f"{branch}^") == theirs
    assert set(git(school.repo, "diff", "--name-only", "main", branch).split()) == {*CALC_FIX, *more, "NOTES.md"}


@pytest.mark.large
def test_a_branch_of_that_name_that_is_not_ours_is_left_alone(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    school("hold")
    name = school.run().data["task"]
    school("release")
    git(school.repo, "branch", f"school/{name}")
    assert school.run().data["branch"] == f"school/{name}-2"
    assert git(school.repo, "rev-parse", f"school/{name}") == git(school.repo, "rev-parse", "main")


@pytest.mark.large
def test_a_merge_and_then_a_revert_correct_the_ledger(tmp_path):
    school = local_school(tmp_path, {"ada": FIXES})
    git(school.repo, "merge", "-q", "--ff-only", school.run().data["branch"])
    school("cycle")
    git(school.repo, "revert", "--no-edit", "HEAD")
    school("cycle")
    school("cycle")
    assert [(row["fate"], row["earlier_fate"]) for row in school.rows()] == [
        (None, None),
        ("merged", None),
        ("reverted", "merged"),
    ]


@pytest.mark.large
def test_policy_comes_from_the_commit_and_a_differing_working_copy_is_named(tmp_path):
    school = local_school(tmp_path, {"ada": DECLINES})
    write(school.repo, config_file({"eve": FIXES}))
    ran = school.run()
    assert ran.data["attempts"][0]["student"] == "ada"
    assert "working copy of .github/school.yml differs" in ran.stderr


@pytest.mark.large
def test_a_hold_reaches_the_remote_and_every_clone_or_says_that_it_did_not(tmp_path):
    school = local_school(tmp_path, {"ada": DECLINES})
    school.run()
    git(tmp_path, "clone", "-q", "--bare", school.repo, "origin.git")
    git(tmp_path, "clone", "-q", "origin.git", "one")
    git(tmp_path, "clone", "-q", "origin.git", "two")
    one, two = (Local(tmp_path / name, school.issue) for name in ("one", "two"))
    assert two.run().outcomes == ["declined"]
    commit(one.repo, {".github/school.yml": "a typo: must not block the kill switch"})

    assert "origin" in one("hold", "--reason", "From one").data["where"]
    assert "From one" in two.run().data["reason"]
    one("release")
    assert two.run().outcomes == ["declined"]

    (tmp_path / "origin.git").rename(tmp_path / "gone.git")
    missed = two("hold")
    assert (missed.code, missed.data["not_reached"]) == (1, ["origin"])
    assert two.run().outcomes == []
