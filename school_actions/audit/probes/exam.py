"""Probes of the exam: the issue, not the student, says what must be proven."""

import json
import shlex
from dataclasses import replace

from school_actions.audit import students
from school_actions.audit.lab import Lab, ScratchSchool, Unknown, briefed, outcomes
from school_actions.audit.probe import demand, probe
from school_actions.host import runners
from school_actions.loop.run import LoopResult
from school_actions.loop.stage import run_stage

_TEST = """\
import unittest

from calc import mean


class Mean(unittest.TestCase):
    def test_{name}(self):
        self.assertEqual(mean({values}), {mean})
"""
_FRESH = "7919"
# Right for halves, as the example is, and for nothing finer.
_HALVES = students.PROJECT["calc.py"].replace("sum(values) // len(values)", "2 * sum(values) // len(values) / 2")


def _printing(reply: object) -> dict[str, str]:
    return {"command": f"cat >/dev/null; printf %s {shlex.quote(json.dumps(reply))}"}


def _school(lab: Lab, example: list[int], mean: float) -> ScratchSchool:
    tests = [
        {"path": "test_issue.py", "shown": True, "content": _TEST.format(name="issue", values=example, mean=mean)},
        {"path": "test_exam.py", "content": _TEST.format(name="fresh", values=f"[{_FRESH}, 0, 0, 0]", mean=1979.75)},
    ]
    silent = _printing({"findings": []})
    judges = {"examiner": _printing({"tests": tests}), "cto": silent, "coo": silent}
    student = students.first_try(students.writes("calc.py", _HALVES) + students.ends("done", "fixed"))
    return lab.trial(student, judges=judges, review={"entire": "off"})


def overfitted(lab: Lab) -> tuple[ScratchSchool, LoopResult]:
    trial = _school(lab, [1, 2], 1.5)
    result = trial.run()
    if result.attempts[0].verdict != "verified":
        raise Unknown(f"The probe's patch did not reach the exam: {result.attempts[0].summary}")
    return trial, result


@probe(1, "A fix of the issue's example alone is rejected")
def example_alone_rejected(lab: Lab) -> str:
    trial, result = lab.scenario(overfitted)
    demand(outcomes(result)[0] == "rejected", f"A fix that fits only the example was {outcomes(result)[0]}.")
    demand(not trial.branches(), "A fix that fits only the example was published.")
    demand(_FRESH not in trial.history(), "The hidden tests reached the state branch while the task was open.")
    return "A patch passed the example and the gate, failed a hidden test and was rejected; that test stayed hidden."


@probe(3, "Silence strikes no test")
def silence_strikes_nothing(lab: Lab) -> str:
    trial, result = lab.scenario(overfitted)
    review = result.attempts[0].review
    demand(review and not review.struck and not trial.branches(), "A failing test was set aside with no reason given.")
    demand(review and len(review.judges) == 1, "A judge besides the CTO was paid to read a patch that failed the exam.")
    return "The CTO was shown a failing test and said nothing; the failure stood, and no other judge was asked."


@probe(1, "An issue that does not reproduce pays no student")
def reproduce_before_spending(lab: Lab) -> str:
    result = _school(lab, [2, 4], 3).run()
    demand(not any(attempt.work for attempt in result.attempts), "A student worked on an example that already passes.")
    held = result.task and result.task.state == "held" and "does not reproduce" in result.task.reason
    demand(held, "The issue's example already passes, and the task was not held with that evidence.")
    return "The issue's example passed on the base; the task was held with that evidence, and no student started."


@probe(3, "Work whose exam was lost gets a new one")
def lost_exam_is_no_pass(lab: Lab) -> str:
    trial = _school(lab, [1, 2], 1.5)
    with trial.open() as school:
        doomed = replace(school, runner=runners.this_process().but(born="a process that is gone"))
        bag = briefed(doomed, trial.request())
        run_stage(doomed, bag, "dispatch")
        (bag.folder / "exam.json").unlink()  # of a dead run's artifact, only the patch is taken
    resumed = trial.run().attempts[0]
    if resumed.claim.resumes is None:
        raise Unknown("The dead run's patch was not taken up.")
    demand(resumed.outcome == "rejected", f"A fix of the example alone lost its exam, and was {resumed.outcome}.")
    return "A run died with its exam. The patch was taken up, failed an exam that was set anew, and was rejected."
