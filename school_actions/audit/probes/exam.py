"""Probes of the exam: the issue, not the student, says what must be proven."""

import json
import shlex

from school_actions.audit import students
from school_actions.audit.lab import Lab, ScratchSchool, Unknown, outcomes
from school_actions.audit.probe import demand, probe
from school_actions.loop.run import LoopResult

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


def _examined(lab: Lab, example: list[int], mean: float) -> tuple[ScratchSchool, LoopResult]:
    tests = [
        {"path": "test_issue.py", "shown": True, "content": _TEST.format(name="issue", values=example, mean=mean)},
        {"path": "test_exam.py", "content": _TEST.format(name="fresh", values=f"[{_FRESH}, 0, 0, 0]", mean=1979.75)},
    ]
    silent = _printing({"findings": []})
    judges = {"examiner": _printing({"tests": tests}), "cto": silent, "coo": silent}
    student = students.first_try(students.writes("calc.py", _HALVES) + students.ends("done", "fixed"))
    trial = lab.trial(student, judges=judges, review={"entire": "off"})
    return trial, trial.run()


def overfitted(lab: Lab) -> tuple[ScratchSchool, LoopResult]:
    trial, result = _examined(lab, [1, 2], 1.5)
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
    _, result = _examined(lab, [2, 4], 3)
    demand(not any(attempt.work for attempt in result.attempts), "A student worked on an example that already passes.")
    held = result.task and result.task.state == "held" and "does not reproduce" in result.task.reason
    demand(held, "The issue's example already passes, and the task was not held with that evidence.")
    return "The issue's example passed on the base; the task was held with that evidence, and no student started."
