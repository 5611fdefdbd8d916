"""A run that ends early is charged what it can have spent, and one that is cancelled starts nothing."""

import json
import signal

import pytest

from school_actions.audit.students import calls_model
from school_actions.core.commands import TaskRequest
from school_actions.core.records.issue import Issue
from school_actions.core.records.spend import Spend
from school_actions.gateway import meter
from school_actions.loop import interruptions, sweep
from school_actions.runtime.school import open_school
from school_actions.stages.admit import admit
from school_actions.stages.checkpoint import checkpoint
from tests.support.loop import DECLINES, local_school, script, student
from tests.support.model_server import KEY, KEY_ENV, ModelServer, say


@pytest.mark.large
@pytest.mark.parametrize(
    ("number", "outcome", "state"), [(signal.SIGTERM, "stopped", "held"), (signal.SIGKILL, "unavailable", "queued")]
)
def test_a_run_that_ends_after_one_call_is_charged_that_call(tmp_path, number, outcome, state):
    command = calls_model() + script(status="working: busy now") + "\nsleep 300"
    env = {KEY_ENV: KEY, "GITHUB_ACTIONS": ""}
    with ModelServer(say("Hello")) as server:
        school = local_school(
            tmp_path, {"ada": student(command, model="m")}, models={"m": server.model()}, review={"exam": False}
        )
        with school.start(env) as running:
            assert any("busy now" in line for line in running.stderr)
            running.send_signal(number)
            running.communicate(timeout=120)
    with open_school(school.repo, env) as opened:
        sweep.sweep(opened)
    (row,) = school.rows()
    assert (row["outcome"], row["spend"]["calls"], school.task(row["task"])["state"]) == (outcome, 1, state)
    assert 0 < row["charged_usd"] < 0.5


def test_a_call_under_way_or_a_torn_line_leaves_the_total_unknown(tmp_path):
    environ = meter.start(tmp_path / "meter", Spend(usd=1), {})
    meter.note(environ, meter.Reading(account="a", spend=Spend(), calling=True))
    assert meter.total((tmp_path / "meter").read_bytes()) is None
    meter.note(environ, meter.Reading(account="a", spend=Spend(usd=0.5)))
    assert meter.total((tmp_path / "meter").read_bytes()).usd == 1.5
    assert meter.total((tmp_path / "meter").read_bytes()[:-9]) is None


@pytest.mark.parametrize(
    ("results", "began", "handed_over", "expected"),
    [
        ("failure skipped", "", False, ("queued", 0, "`admit` failed")),
        ("success failure", "false", False, ("queued", 0, "`attempt` failed")),
        ("success failure", "true", True, ("queued", 0, "`attempt` failed")),
        ("success failure", "", False, ("queued", 3, "`attempt` failed")),
        ("success cancelled", "true", True, ("held", 0, "cancelled")),
        ("success cancelled", "true", False, ("held", 3, "cancelled")),
        ("success skipped", "", False, ("held", 0, "cancelled")),
    ],
)
def test_what_the_results_of_jobs_come_to(tmp_path, results, began, handed_over, expected):
    model = {"api": "openai", "name": "m", "base_url": "http://127.0.0.1:1/v1", "price": {"input": 1, "output": 1}}
    local = local_school(tmp_path, {"ada": student(DECLINES, model="m")}, models={"m": model})
    first, second = results.split()
    needs = {"admit": {"result": first}, "attempt": {"result": second, "outputs": {"began": began}}}
    jobs = interruptions.parse_jobs(json.dumps({**needs, "review": {"result": "skipped"}}))
    with open_school(local.repo, {}) as school:
        bag = admit(school, TaskRequest("start", "a-task", Issue(title="A task"))).bag
        if handed_over:
            meter.start(bag.folder / "attempt.meter", Spend(), {})
        task = checkpoint(school, bag, interruptions.of_jobs(school, bag, jobs)).task
    assert (task.state, task.spend.usd) == expected[:2] and expected[2] in task.reason
