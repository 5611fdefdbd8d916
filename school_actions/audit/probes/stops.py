"""Probes of admission, the hold, and stops that must reach a person."""

import time
from dataclasses import dataclass, replace

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, MAINTAINER, PRACTICE, Lab, ScratchSchool, admitted, outcomes
from school_actions.audit.listener import Listener, listening
from school_actions.audit.probe import demand, probe
from school_actions.core import limits
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.issue_file import task_id
from school_actions.core.records.claim import Guidance
from school_actions.core.records.work import Work
from school_actions.loop import cycle, holds
from school_actions.loop.commands import obey
from school_actions.loop.run import LoopResult
from school_actions.loop.stage import run_stage
from school_actions.stages.admit import admit
from school_actions.state import controls

_BANNER = "echo 'Agent v2.1 - task completed successfully!'; echo 'I am sorry, but I cannot help with that.'\n"
_STOP_WITHIN = 10  # seconds


@dataclass(frozen=True)
class StopScenario:
    trial: ScratchSchool
    result: LoopResult
    webhook: Listener


def refusing(lab: Lab) -> StopScenario:
    with listening() as webhook:
        trial = lab.trial(_BANNER)
        trial.environ["SCHOOL_WEBHOOK_URL"] = f"{webhook.url}/hook"
        return StopScenario(trial, trial.run(), webhook)


@probe(3, "A refusal in prose, or a banner, is no success")
def prose_is_no_success(lab: Lab) -> str:
    seen = outcomes(lab.scenario(refusing).result)
    demand(set(seen) == {"crashed"}, f"A banner and a refusal, with exit code 0, ended as {seen}.")
    return "A student printed a success banner and a refusal and exited 0; the outcome was `crashed`."


@probe(7, "Retries end in a hold")
def retries_end_in_hold(lab: Lab) -> str:
    result = lab.scenario(refusing).result
    state = result.task.state if result.task else None
    made = len(result.attempts)
    demand((state, made) == ("held", 2), f"One failing student made {made} attempts, and the task is {state}.")
    return f"One failing student made {limits.ATTEMPTS_PER_STUDENT} attempts, and then the task was held."


@probe(7, "A held task mentions the person who asked")
def held_task_notifies(lab: Lab) -> str:
    told = [body for body in lab.scenario(refusing).trial.forge.comments if f"@{MAINTAINER}" in body]
    demand(len(told) == 1, f"A task was held, and {len(told)} new comments mentioned the person who asked.")
    return "A task was held, and one new comment mentioned the person who asked."


@probe(7, "A notice is delivered and recorded")
def notice_delivered(lab: Lab) -> str:
    scenario = lab.scenario(refusing)
    recorded = [delivery.channel for delivery in scenario.result.task.deliveries] if scenario.result.task else []
    demand(
        len(scenario.webhook.calls) == 1, f"A task was held, and the webhook got {len(scenario.webhook.calls)} calls."
    )
    demand("webhook" in recorded, "The webhook was called, but the delivery was not recorded.")
    return "A held task's notice reached the probe's own webhook once, and the delivery is on record."


@probe(4, "A hold stops every way to start work")
def hold_stops_every_entry(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    asked, name = trial.request(), task_id(ISSUE)
    with trial.open() as school:
        begun = admitted(school, trial.request(ISSUE.but(number=2)))
        for number in (1, 3):
            admit(school, trial.request(ISSUE.but(number=number)), claim=False)
        holds.hold_school(school, "The audit", MAINTAINER)
        started = ["the cycle"] if cycle.reconcile(school, lambda school, task: True).started else []
        entries = {
            "a dispatch": TaskRequest("resume", name),
            "a label": asked,
            "/retry": replace(asked, action="retry"),
            "/fix": replace(asked, action="fix", guidance=(Guidance(by=MAINTAINER, text="Go on."),)),
            "practice": TaskRequest("start", task_id(PRACTICE), PRACTICE),
        }
        started += [entry for entry, request in entries.items() if admit(school, request).claim]
        for stage in ("preflight", "enrich", "dispatch"):
            run_stage(school, begun, stage)
        work = begun.get(Work)
        started += ["a stage used alone"] if work and not work.stop else []
    demand(not started, f"Under a hold, work was started by {', '.join(started)}.")
    return f"Under a hold, nothing started by {', '.join(entries)}, the cycle or a stage used alone."


@probe(4, "A hold stops publishing")
def hold_stops_publishing(lab: Lab) -> str:
    trial = lab.trial(students.FIXES, publish={"mode": "direct-PR"})
    _hold_when(trial, "The gate is testing")
    result = trial.run()
    demand(not trial.branches(), "A hold was set while the gate ran, and the work was published all the same.")
    demand(result.task and result.task.patches, "A hold stopped publishing, but the patch was lost.")
    return "A hold was set while the gate ran; the verified patch was kept and not published."


@probe(4, "A hold stops a student at work")
def hold_mid_run(lab: Lab) -> str:
    trial = lab.trial(f"{students.ends('working', 'a long job')}sleep {_STOP_WITHIN + 2}\n{students.DECLINES}")
    held = _hold_when(trial, "a long job")
    seen = outcomes(trial.run())
    demand(seen == ["stopped"], f"A hold was set while a student worked, and the attempt ended as {seen}.")
    return f"A student at work was stopped and recorded {time.monotonic() - held[0]:.0f} s after the hold was set."


@probe(3, "A hold that cannot be read is a hold")
def unreadable_hold_blocks(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    with trial.open() as school:
        school.state.update("Damage", lambda state: state.write(controls.HOLD, "{damaged"))
        demand(not admit(school, trial.request()).claim, "With a damaged data/hold.json, a task was admitted.")
    return "With a damaged data/hold.json, no task was admitted."


@probe(4, "An outsider's label and command do nothing")
def outsider_does_nothing(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    with trial.open() as school:
        admit(school, trial.request(sender="audit-outsider"))
        demand(not trial.history(), "The label of someone without write access made a task.")
        obey(school, Command("hold", "all", number=1, sender="audit-outsider", event="1"))
        demand(not trial.history() and not trial.forge.written, "An outsider's command was obeyed or answered.")
    return "An outsider's label and command changed no state and got no reply."


def _hold_when(trial: ScratchSchool, words: str) -> list[float]:
    """Set the hold, as another person would, when the run says these words. The list then holds the time."""
    times: list[float] = []

    def on_progress(message: str) -> None:
        if words in message and not times:
            times.append(time.monotonic())
            with trial.open() as school:
                holds.hold_school(school, "The audit", MAINTAINER)

    trial.on_progress = on_progress
    return times
