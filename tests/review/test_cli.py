"""`school review`."""

import functools
import json
import signal
import subprocess
import threading

import pytest

from tests.review.cases import BREAKS
from tests.support.judges import CLEAN, Bench, finding, verdict
from tests.support.loop import PROGRAM, config_file, environment, judge, local_school, school
from tests.support.model_server import say
from tests.support.repos import CALC, CALC_FIX, commit, git, write


def test_a_veto_on_a_branch_with_the_bases_judges(tmp_path):
    local = local_school(tmp_path, {}, judges={"cto": judge(finding(test=BREAKS))})
    git(local.repo, "switch", "-qc", "change")
    commit(local.repo, {**CALC_FIX, ".github/school.yml": None})
    ran = school("review", "--repo", local.repo, "--base", "main", "--head", "change")
    assert ran.code == 1
    assert "Review: vetoed." in ran.stdout and "HIGH (cto, demonstrated by a test) calc.py:6" in ran.stdout
    assert "Entire: not run" in ran.stdout


@pytest.mark.large
def test_advice_on_the_working_tree_with_an_issue(tmp_path):
    with Bench(coo=verdict(finding("LOW"))) as bench:
        local = local_school(tmp_path, {}, models=bench.models("big"))
        write(local.repo, CALC_FIX)
        before = git(local.repo, "status", "--short")
        ran = local("review", "--base", "main", "--issue-file", local.issue, env=bench.environ)
    assert (ran.code, ran.data["verdict"], ran.data["status"]) == (0, "verified", "passed")
    assert ran.data["findings"][0]["severity"] == "LOW" and ran.data["cost_usd"] > 0
    assert "rounds down" in bench.asked("examiner")[0].text
    assert git(local.repo, "status", "--short") == before


def test_an_unproven_patch_is_reviewed_and_exits_3(tmp_path):
    with Bench() as bench:
        local = local_school(tmp_path, {}, models=bench.models("big"))
        write(local.repo, {"calc.py": CALC_FIX["calc.py"]})
        (tmp_path / "fix.patch").write_text(git(local.repo, "diff") + "\n")
        ran = local("review", "--base", "main", "--patch", tmp_path / "fix.patch", env=bench.environ)
    assert (ran.code, ran.data["status"], bench.asked("examiner")) == (3, "passed", [])


@pytest.mark.large
def test_nothing_is_paid_for_a_failed_change_or_under_a_hold(tmp_path):
    with Bench() as bench:
        local = local_school(tmp_path, {}, models=bench.models("big"))
        write(local.repo, {"calc.py": CALC["calc.py"].replace("a + b", "a - b")})
        failed = local("review", "--base", "main", env=bench.environ)
        write(local.repo, CALC_FIX)
        local("hold")
        held = local("review", "--base", "main", env=bench.environ)
    assert (failed.code, failed.data["verdict"], failed.data["status"]) == (1, "failed", "not_reviewed")
    assert (held.code, held.data["verdict"], held.data["status"], bench.requests) == (1, "verified", "stopped", [])


@pytest.mark.large
def test_ctrl_c_does_not_wait_for_a_judge(tmp_path):
    asked = threading.Event()

    def never(_):
        asked.set()
        return say(CLEAN, delay=590)

    with Bench(cto=never) as bench:
        local = local_school(tmp_path, {}, models=bench.models("big"))
        write(local.repo, CALC_FIX)
        argv = [*PROGRAM, "review", "--repo", str(local.repo), "--base", "main"]
        # A shell that starts the suite in the background makes it ignore SIGINT, and children inherit that.
        listen = functools.partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        with subprocess.Popen(argv, env=environment(bench.environ), preexec_fn=listen) as child:
            try:
                assert asked.wait(200)
                child.send_signal(signal.SIGINT)
                assert child.wait(200) != 0
            finally:
                child.kill()
    assert len(bench.asked("cto")) == 1


@pytest.mark.large
def test_a_review_counts_against_the_day_of_a_local_school(tmp_path):
    with Bench() as bench:
        local = local_school(tmp_path, {}, models=bench.models("big"))
        assert local("hold").code == local("release").code == 0  # so that there is a state branch
        write(local.repo, CALC_FIX)
        cost = local("review", "--base", "main", env=bench.environ).data["cost_usd"]
        (charge,) = json.loads(local.state("data/judging.json"))["charges"].values()
        assert charge["usd"] == cost > 0
        write(local.repo, config_file({}, models=bench.models("big"), limits={"usd_per_day": cost}))
        git(local.repo, "commit", "-qm", "Lower the budget", ".github/school.yml")
        asked, ran = len(bench.requests), local("review", "--base", "main", env=bench.environ)
    assert (ran.code, ran.data["stop"]["kind"], len(bench.requests)) == (1, "budget", asked)
