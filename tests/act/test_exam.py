"""The exam across jobs and runs, under the real act."""

import json

import pytest

from tests.act.test_loop import ALL_FIVE, label, outcomes, the_pull
from tests.review.cases import OVERFIT
from tests.review.test_exam_through_run import EXAMPLE, SHOWN, exam
from tests.review.test_through_run import if_told
from tests.support.judges import CLEAN, Bench
from tests.support.loop import NO_TEST, judge, script
from tests.support.model_server import KEY, KEY_ENV


@pytest.mark.large
def test_the_exam_is_set_once_and_reaches_the_retry_without_the_state_branch(rig_with):
    ada = if_told("with other inputs.", f"{NO_TEST.replace('echo', 'school-check && echo')}", script(OVERFIT))
    with Bench(examiner=exam()) as bench:
        judges = {"cto": judge(), "coo": judge(), "examiner": {"model": "big"}}
        rig = rig_with(
            {"ada": ada}, secrets={"SCHOOL_KEYS": f"{KEY_ENV}={KEY}"}, models=bench.models("big"), judges=judges
        )
        first, hub = label(rig), rig.hub
        assert (first.jobs, outcomes(hub)) == (ALL_FIVE, ["rejected"]), first.log
        assert "test_quarters" not in hub.git("log", "-p", "school-state") + first.log + json.dumps(first.outputs)
        second = rig.run_dispatch()
    assert (second.jobs, outcomes(hub), len(bench.requests)) == (ALL_FIVE, ["rejected", "accepted"], 1), second.log
    pull = the_pull(hub)
    assert hub.read(pull.head, SHOWN) == EXAMPLE.strip() and "test_quarters" in pull.body


@pytest.mark.large
def test_sensitive_work_that_resumes_on_a_new_runner_still_sits_an_exam(rig_with):
    with Bench(examiner=exam(), ruling=["Hm.", "Hm.", CLEAN]) as bench:
        config = {"models": bench.models("big", retention="zero"), "sensitive": {"all": True}}
        rig = rig_with({"ada": script(OVERFIT)}, secrets={"SCHOOL_KEYS": f"{KEY_ENV}={KEY}"}, **config)
        first = label(rig)
        assert outcomes(rig.hub) == ["unavailable"], first.log
        second = rig.run_dispatch()
    assert (second.jobs, outcomes(rig.hub), rig.hub.pulls) == (ALL_FIVE, ["unavailable", "rejected"], {}), second.log
    assert "Nothing to do: dispatch" in second.log and "2 * sum" not in bench.asked("examiner")[1].text
