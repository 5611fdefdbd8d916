"""What the school costs in runs and pushes: the timer, an idle cycle, state writes, missed and replaced commits."""

import json
import os
import re
from datetime import UTC, datetime, timedelta

import pytest

from school_actions.cli.output import Output
from school_actions.cli.steps import record
from school_actions.cli.steps.environment import key_of
from school_actions.cli.steps.step import JobStep
from school_actions.core import progress
from school_actions.core.commands import TaskRequest
from school_actions.host import places
from school_actions.loop import schedule
from school_actions.loop.gating import replaced
from school_actions.loop.run import run_task
from school_actions.loop.settle import settle
from school_actions.runtime.school import open_school
from school_actions.runtime.timer import WORKFLOW as TIMER
from school_actions.stages.admit import admit
from tests.act.test_yaml import load
from tests.support.act import CALLERS, Rig
from tests.support.gating import GateRun, propose, states, woken
from tests.support.github import FakeGitHub
from tests.support.jobs import Job
from tests.support.loop import FIXES, config_file, school
from tests.support.repos import CALC, CALC_FIX


@pytest.fixture
def hub(tmp_path):
    with FakeGitHub(tmp_path / "github", {**CALC, **CALLERS, **config_file({"ada": FIXES})}) as hub:
        hub.disabled[TIMER] = "disabled_manually"
        yield hub


def opened(hub):
    return open_school(hub.clone(hub.folder / f"clone-{next(hub.ids)}"), os.environ, forge=hub.forge())


def request(hub):
    number = hub.open_issue("mean() rounds down")
    return TaskRequest("start", f"issue-{number}", hub.forge().issue(number), "alice")


def cycle(hub, event="schedule"):
    job = Job(hub, event, hub.event(), run=next(hub.ids))
    (job.folder / "output").touch()
    assert record.cycle(JobStep.begin(job.checkout, os.environ | job.env, Output(as_json=False))) == 0
    return job.outputs


def test_only_the_timer_runs_more_than_once_a_day():
    for name in ("school", "school-gate", "school-gate-wake"):
        assert "schedule" not in load(f"config/workflows/{name}.yml")["on"]
    (daily,), (hourly,) = (load(f"config/workflows/{name}")["on"]["schedule"] for name in ("school-cycle.yml", TIMER))
    assert re.fullmatch(r"\d+ \d+ \* \* \*", daily["cron"])
    assert re.fullmatch(r"\d+ \* \* \* \*", hourly["cron"])


def test_an_idle_cycle_switches_the_timer_off_and_pushes_and_builds_nothing(hub):
    hub.disabled = {"school-cycle.yml": "disabled_inactivity"}
    outputs = cycle(hub)
    assert (list(hub.disabled), hub.branches(), outputs["idle"], "key" in outputs) == ([TIMER], ["main"], "true", False)
    hub.calls.clear()
    cycle(hub)
    assert [call.path for call in hub.calls if call.method != "GET" and "upload-pack" not in call.path] == []


@pytest.mark.large
def test_a_waiting_task_switches_the_timer_on_unless_the_daily_cycle_comes_first(hub):
    with opened(hub) as school:
        admit(school, request(hub), claim=False)
        assert TIMER not in hub.disabled
        for days, on in ((3, False), (1, True)):
            due = school.now() + timedelta(days=days)
            school.amend("issue-1", "Wait", lambda task, due=due: progress.queue(task, "A window.", due))
            settle(school, "issue-1")
            cycle(hub)
            assert (TIMER not in hub.disabled, hub.dispatches) == (on, [])


def test_a_wait_that_starts_while_the_timer_is_switched_off_is_not_missed(hub):
    hub.disabled.clear()
    with opened(hub) as other:
        hub.fail("PUT", "/disable", lambda: admit(other, request(hub), claim=False))
        cycle(hub)
    assert TIMER not in hub.disabled


@pytest.mark.large
def test_a_release_from_a_clone_switches_the_timer_on(hub, tmp_path):
    app = hub.clone(tmp_path / "app")
    assert school("hold", cwd=app, env=hub.environ()).code == 0
    with opened(hub) as held:
        run_task(held, request(hub))
    cycle(hub)
    assert TIMER in hub.disabled
    assert school("release", cwd=app, env=hub.environ()).code == 0
    assert TIMER not in hub.disabled


def test_a_clean_issue_makes_three_state_writes_and_none_starts_a_build(hub, monkeypatch):
    with opened(hub) as school:
        assert run_task(school, request(hub)).task.state == "done"
    assert "key" in cycle(hub)
    assert TIMER not in hub.disabled  # its checks are watched
    monkeypatch.setattr(schedule, "_CI_TAKES", timedelta(0))
    cycle(hub)
    assert TIMER in hub.disabled
    subjects = hub.git("log", "--format=%s", "school-state").splitlines()
    assert [subject.startswith("[skip ci] ") for subject in subjects] == [True] * 3
    assert json.loads(hub.read("school-state~2", "vercel.json")) == {"git": {"deploymentEnabled": False}}
    assert [(comment.edits, "/pull/2" in comment.body) for comment in hub.comments(1)] == [(1, True)]


@pytest.mark.large
def test_the_cycle_gates_a_pull_request_that_has_no_status_but_leaves_a_strangers_fork_to_a_maintainer(hub):
    skipped = propose(hub, CALC_FIX)
    fork = propose(hub, {"README.md": "Hello\n"}, "theirs", by="stranger", fork=True)
    cycle(hub)
    (sent,) = hub.dispatches
    assert (sent["workflow"], sent["inputs"]) == ("school-gate.yml", {"pull": str(skipped.number)})
    assert states(hub, fork.head) == ("pending", "pending")
    GateRun(hub, hub.event(by="github-actions[bot]"), **sent["inputs"]).whole()
    assert states(hub, skipped.head) == ("success", "success")
    cycle(hub)
    assert len(hub.dispatches) == 1


@pytest.mark.parametrize("looks", [0, 1], ids=["before it starts", "while its tests run"])
def test_the_gate_stops_on_a_commit_that_was_replaced(hub, monkeypatch, looks):
    endless = "import time\n\n\ndef test_slow():\n    time.sleep(50)\n"
    pull = propose(hub, {**CALC_FIX, "tests/test_slow.py": endless})
    old, run, asked, ask = pull.head, GateRun(hub, woken(hub, pull)).part("find"), [], replaced.is_replaced

    def push_then_ask(*arguments):
        if len(asked) == looks:
            hub.push(pull.branch, {"tests/test_slow.py": ""})
        asked.append(arguments)
        return ask(*arguments)

    monkeypatch.setattr(replaced, "POLL_SECONDS", 0.5)
    monkeypatch.setattr(replaced, "is_replaced", push_then_ask)
    run.rest()
    assert (set(run.codes.values()), states(hub, old)[0], states(hub, pull.head)[0]) == ({0}, "error", None)


def test_the_caches_key_follows_the_manifests_and_private_packages_are_never_cached(hub):
    def key_after(files):
        hub.push("main", files)
        with opened(hub) as school:
            return key_of(school)

    first = key_after({"README.md": "Hello\n"})
    assert key_after(CALC_FIX) == first != key_after({"requirements.txt": "six\n"})
    assert key_after(config_file({"ada": FIXES}, verify={"fetch": "true"})) == ""


@pytest.mark.large
def test_the_jobs_of_an_issue_and_of_a_push_restore_what_the_cycle_built(hub, tmp_path):
    """Each job has a cache of its own, as on hosted runners. The jobs are the least that GitHub bills, in minutes."""
    fresh = tmp_path / "fresh.sh"
    fresh.write_text(
        f'export SCHOOL_CACHE={tmp_path}/runners/$GITHUB_RUN_ID.$GITHUB_JOB\nmkdir -p "$SCHOOL_CACHE"\n'
        f'ln -sfn {places.cache(os.environ)}/toolkit "$SCHOOL_CACHE/toolkit"\n'
    )
    rig = Rig(hub, tmp_path / "rig", variables={"SCHOOL_DISPOSABLE_RUNNER": "true"}, env={"BASH_ENV": fresh})
    idle = rig.run("schedule", hub.event(), workflow="school-cycle.yml")
    assert idle.jobs == {"cycle": "success"}, idle.log
    built = rig.run("workflow_dispatch", hub.event(), workflow="school-cycle.yml")
    assert built.jobs == {"cycle": "success", "environment": "success"}, built.log
    (entry,) = (tmp_path / "rig/caches").iterdir()
    saved = datetime.now(UTC).timestamp()

    pull = propose(hub, CALC_FIX)
    wake = rig.run("pull_request", hub.event(action="opened"), workflow="school-gate-wake.yml")
    push = rig.run("workflow_run", woken(hub, pull), workflow="school-gate.yml")
    assert (len(wake.jobs) + len(push.jobs), states(hub, pull.head)[0]) == (4, "success"), push.log
    issue = rig.run("issues", hub.label(hub.open_issue("mean() rounds down"), "school"))
    assert list(issue.jobs.values()) == ["success"] * 5, issue.log
    assert hub.git("rev-list", "--count", "school-state") == "3"
    timer = rig.run("schedule", hub.event(), workflow=TIMER)
    assert timer.jobs == {"cycle": "success"}, timer.log
    timer_runs = schedule._CI_TAKES // timedelta(hours=1) + 1  # the last one switches it off
    billed = len(issue.jobs) + timer_runs * len(timer.jobs), len(wake.jobs) + len(push.jobs), 31 * len(idle.jobs)
    said = school("init", cwd=hub.clone(tmp_path / "app")).stdout
    assert tuple(map(int, re.findall(r"\d+", re.search(r"Billed minutes.*", said)[0]))) == billed
    stated = dict(re.findall(r"(?m)^\| ([^|]+) \| (\d+)", places.shipped("docs/status.md").read_text()))
    assert tuple(int(stated[row]) for row in ("An issue", "A push to a pull request", "An idle month")) == billed

    for job in (f"{push.id}.verify", f"{issue.id}.attempt", f"{issue.id}.verify"):
        installed = list((tmp_path / "runners" / job).glob("environments/**/pytest-*.dist-info"))
        assert installed, job
        assert all(path.stat().st_mtime < saved for path in installed), job
    assert list((tmp_path / "rig/caches").iterdir()) == [entry]
