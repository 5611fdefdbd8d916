"""`school practice`, through the real program, gate and sandbox."""

import os
import signal
import subprocess
import time

import pytest

from tests.support.loop import PROGRAM, Local, config_file, environment, script, student
from tests.support.repos import CALC, CALC_FIX, commit, git, make_repo

FIXED = CALC_FIX["calc.py"]
SOLVES = script({"calc.py": FIXED})
# Its own test would pass the gate, and it replaces the real commit's file of the same name.
BESIDE_THE_POINT = script(
    {
        "calc.py": CALC["calc.py"] + "\n\ndef double(x):\n    return 2 * x\n",
        "tests/test_mean.py": "from calc import double\n\n\ndef test_fraction():\n    assert double(4) == 8\n",
    }
)
PRICED = {"models": {"m": {"name": "m", "key_env": "M_KEY", "price": {"input": 1, "output": 1}}}}


def history(tmp_path, students, **config):
    """A bug, its fix with a test, a change of docs, and only then the config."""
    repo = make_repo(tmp_path / "repo", CALC)
    fix = commit(repo, CALC_FIX, "mean() must not round down\n\nSigned-off-by: Some One <one@example.invalid>")
    commit(repo, {"README.md": "Words.\n"}, "Add a readme")
    commit(repo, config_file(students, **config), "Open the school")
    return Local(repo, tmp_path / "issue.md"), fix


@pytest.mark.large
def test_the_real_tests_grade_nothing_is_published_and_nothing_is_paid_twice(tmp_path):
    local, fix = history(tmp_path, {"ada": SOLVES, "bob": BESIDE_THE_POINT})
    ran = local("practice")
    assert ran.code == 0
    assert [task["commit"] for task in ran.data["tasks"]] == [fix]
    assert [(a["student"], a["outcome"], a["verdict"]) for a in ran.data["attempts"]] == [
        ("ada", "accepted", "verified"),
        ("bob", "rejected", "failed"),
    ], ran.stderr
    assert [each["worth_it"] for each in ran.data["students"]] == ["yes", "no: solved none"]
    assert local.branches() == []
    assert git(local.repo, "status", "--porcelain") == ""
    assert [row["practice"] for row in local.rows()] == [True, True]

    again = local("practice")
    assert (again.data["attempts"], again.data["students"]) == ([], ran.data["students"])
    assert "Testing" not in again.stderr
    report = local("report").data
    assert report["students"][0]["score"] > report["students"][1]["score"]
    assert report["tasks"] == []


@pytest.mark.large
def test_the_answer_is_out_of_reach_also_after_another_student_found_it(tmp_path):
    look = (
        "seen=$(cat calc.py tests/*.py $SCHOOL_BRIEF; git log --all -p; git cat-file --batch-all-objects --batch; "
        f"cat {tmp_path}/repo/calc.py); "
        'case "$seen" in *"values) / len"*|*test_fraction*|*Signed-off*) said=reached;; '
        '*"must not round down"*) said=sealed;; *) said=unbriefed;; esac; '
        'echo "blocked: $said" >> "$SCHOOL_STATUS"'
    )
    local, _ = history(tmp_path, {"ada": SOLVES, "eve": look})
    ran = local("practice")
    assert ran.outcomes == ["accepted", "declined"]
    assert ran.data["attempts"][1]["summary"].endswith("sealed")


@pytest.mark.large
def test_shards_share_the_commits(tmp_path):
    local, fix = history(tmp_path, {"ada": script(status="done: nothing")})
    more = {"calc.py": FIXED + "\n\ndef double(x):\n    return 2 * x\n"}
    more["tests/test_double.py"] = "import calc\n\n\ndef test_double():\n    assert calc.double(4) == 8\n"
    second = commit(local.repo, more, "Add double()")
    shares = [local("practice", "--limit", 2, "--shard", f"{part}/2").data for part in (1, 2)]
    assert [[task["commit"] for task in share["tasks"]] for share in shares] == [[second], [fix]]
    assert shares[1]["students"][0]["attempts"] == 2


@pytest.mark.large
def test_a_killed_run_is_taken_up_again(tmp_path):
    local, _ = history(tmp_path, {"ada": SOLVES})
    argv = [*PROGRAM, "practice", "--repo", str(local.repo)]
    with subprocess.Popen(argv, env=environment(), stderr=subprocess.DEVNULL, start_new_session=True) as process:
        while not list(local.repo.glob(".git/school/bookbags/*/work.json")):
            assert process.poll() is None
            time.sleep(0.02)
        os.killpg(process.pid, signal.SIGKILL)
    ran = local("practice")
    assert ran.outcomes == ["accepted"]
    assert "no student is paid again" in ran.data["attempts"][0]["why"]


def test_a_hold_stops_it_at_the_door(tmp_path):
    local, _ = history(tmp_path, {"ada": SOLVES})
    local("hold", "--reason", "audit week")
    ran = local("practice")
    assert (ran.code, ran.data["attempts"]) == (0, [])
    assert "audit week" in ran.data["reason"]


@pytest.mark.parametrize(
    ("config", "named"),
    [({"routing": {"practice_usd": 1}}, "routing.practice_usd"), ({"limits": {"usd_per_day": 0}}, "usd_per_day")],
)
@pytest.mark.large
def test_it_keeps_to_its_budgets(tmp_path, config, named):
    local, _ = history(tmp_path, {"ada": student(SOLVES, model="m")}, **PRICED, **config)
    ran = local("practice", env={"M_KEY": "not-a-real-key"})
    assert ran.data["attempts"] == []
    assert named in ran.stderr


def test_a_shallow_clone_says_what_to_do(tmp_path):
    local, _ = history(tmp_path, {"ada": SOLVES})
    git(tmp_path, "clone", "-q", "--depth", "1", local.repo.as_uri(), "shallow")
    assert "git fetch --unshallow" in Local(tmp_path / "shallow", local.issue)("practice").data["reason"]


@pytest.mark.large
def test_no_usable_commit_and_no_student_say_what_to_do(tmp_path):
    local = Local(make_repo(tmp_path / "repo", CALC), tmp_path)
    assert "list `students`" in local("practice", env={"ANTHROPIC_API_KEY": "", "OPENAI_API_KEY": ""}).data["reason"]
    commit(local.repo, {"calc.py": FIXED, **config_file({"ada": SOLVES})}, "Fix it without a test")
    ran = local("practice")
    assert (ran.code, ran.data["tasks"]) == (0, [])
    assert "No usable commit was found (1 tested)" in ran.data["reason"]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "half"])
def test_a_bad_shard_is_bad_usage(tmp_path, shard):
    ran = Local(tmp_path, tmp_path)("practice", "--shard", shard)
    assert (ran.code, "I/N" in ran.stderr) == (2, True)
