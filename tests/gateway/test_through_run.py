"""A provider's refusals and overloads, through `school run`."""

import os
from datetime import datetime

import pytest

from school_actions.audit import students
from school_actions.core import limits
from tests.support import fake_docker
from tests.support.judges import CLEAN, Bench, finding, role_of, verdict
from tests.support.loop import FIXES, local_school, student
from tests.support.model_server import ModelServer, Reply, error, shell
from tests.support.students import FIX

REFUSAL = Reply(body={"choices": [{"finish_reason": "content_filter", "message": {"content": ""}}]})
NO_EXAM = {"exam": False}


def unless_wary(answer):
    return lambda request: REFUSAL if request.model == "wary" else answer


@pytest.mark.parametrize("exam", [False, True])
@pytest.mark.large
def test_another_model_takes_a_refusing_ones_seat_for_the_rest_of_the_task(tmp_path, exam):
    coo = [verdict(finding()), CLEAN]
    with Bench(examiner=unless_wary('{"tests": []}'), cto=unless_wary(CLEAN), coo=coo) as bench:
        judges = {"cto": {"model": "wary"}, "coo": {"model": "willing"}}
        models = bench.models("wary", "willing")
        local = local_school(tmp_path, {"ada": FIXES}, models=models, judges=judges, review={"exam": exam})
        ran = local.run(env=bench.environ)
    assert ran.outcomes == ["rejected", "accepted"]
    assert [role_of(each) for each in bench.requests if each.model == "wary"] == ["examiner" if exam else "cto"]
    assert "cto (willing)" in local.task(ran.data["task"])["attempts"][0]["review"]["judges"]


@pytest.mark.large
def test_with_no_other_model_a_judges_refusal_holds_the_task_and_keeps_the_patch(tmp_path):
    with Bench(cto=REFUSAL) as bench:
        local = local_school(tmp_path, {"ada": FIXES}, models=bench.models("wary"), review=NO_EXAM)
        ran = local.run(env=bench.environ)
    assert (ran.outcomes, ran.data["state"], len(bench.asked("cto"))) == (["unavailable"], "held", 1)
    assert "safety" in ran.data["reason"] and local.task(ran.data["task"])["patches"]


def test_an_overloaded_examiner_queues_the_task_for_longer_each_time_and_no_student_starts(tmp_path):
    with Bench(examiner=error(529)) as bench:
        local = local_school(tmp_path, {"ada": FIXES}, models=bench.models("big", wait_minutes=0))
        waits = []
        for _ in range(2):
            ran = local.run(env=bench.environ)
            task = local.task(ran.data["task"])
            assert (ran.outcomes, task["state"], task["attempts"][-1]["work"]) == (["unavailable"], "queued", None)
            until, ended = map(datetime.fromisoformat, (task["not_before"], task["attempts"][-1]["ended"]))
            waits.append((until - ended).seconds // 60)
    assert waits == [10, 20]


@pytest.mark.large
def test_an_overload_goes_to_no_dearer_student_and_is_held_only_after_many(tmp_path):
    with ModelServer(shell(FIX), error(529)) as server:
        models = {
            "cheap": server.model(wait_minutes=0),
            "dear": server.model(name="d", price={"input": 80, "output": 200}),
        }
        roster = {"ada": {"model": "cheap"}, "bob": student(FIXES, model="dear")}
        local = local_school(tmp_path, roster, models=models, review=NO_EXAM)
        runs = [local.run(env=server.environ).data for _ in range(limits.OVERLOADS_IN_A_ROW)]
    assert [each["state"] for each in runs] == ["queued"] * (len(runs) - 1) + ["held"]
    assert {attempt["student"] for each in runs for attempt in each["attempts"]} == {"ada"}
    assert "were cut off" in server.requests[-1].text and "calc.py" in server.requests[-1].text
    assert not any(row["score"] for row in local.rows())


@pytest.mark.large
def test_a_student_in_a_container_that_mounts_no_socket_reaches_its_model(tmp_path):
    path = f"{fake_docker.install(tmp_path / 'docker')}{os.pathsep}{os.environ['PATH']}"
    config = {"sandbox": "docker", "verify": students.VERIFY, "review": NO_EXAM, "publish": {"mode": "direct-PR"}}
    with ModelServer() as server:
        ada = student(students.calls_model() + students.FIXES, model="m")
        local = local_school(tmp_path, {"ada": ada}, students.PROJECT, models={"m": server.model()}, **config)
        ran = local.run(env={**server.environ, "PATH": path})
    assert ran.data["attempts"][0]["cost_usd"] == pytest.approx(0.0003), ran.data["reason"]
    assert "mean() rounds down" in server.requests[0].text
