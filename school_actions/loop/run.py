"""The path of one issue, in one process. The reusable workflow runs the same steps as five jobs.

admit -> preflight -> enrich -> dispatch -> verify -> review -> judge -> checkpoint -> publish
  ^-------------------------- while the task is queued for a retry ---------------------'
"""

import contextlib
import random
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from school_actions.core import progress
from school_actions.core.admission import Refusal
from school_actions.core.commands import TaskRequest
from school_actions.core.errors import SchoolError
from school_actions.core.flow import next_stage
from school_actions.core.prose import evidence
from school_actions.core.records.gate import Gate
from school_actions.core.records.task import Attempt, Task
from school_actions.forge.runner import in_actions
from school_actions.host import places
from school_actions.loop import interruptions, sweep
from school_actions.loop.settle import announce, settle
from school_actions.loop.stage import run_stage
from school_actions.runtime import admitting
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.stages.admit import Admitted, admit
from school_actions.stages.checkpoint import checkpoint

_PATIENCE = timedelta(minutes=10)  # for a place among the tasks at work
_INTERRUPTED = "The run was cancelled."
_DOING = {
    "preflight": "Checking that the gate can run",
    "enrich": "Writing the brief",
    "dispatch": "The student is at work",
    "verify": "The gate is testing the patch",
    "judge": "Review",
}


@dataclass
class LoopResult:
    task: Task | None = None  # None if the request was turned away before anything was recorded
    attempts: list[Attempt] = field(default_factory=list)  # this call's
    refusal: Refusal | None = None
    problems: list[str] = field(default_factory=list)  # what is still owed


def run_task(school: School, request: TaskRequest) -> LoopResult:
    """Take a task as far as it goes: until it is done, held, or queued for a later time."""
    try:
        return _run_task(school, request)
    except KeyboardInterrupt:
        with contextlib.suppress(SchoolError):  # the cycle does what stays owed
            school.amend(request.task, f"Hold {request.task}", lambda task: progress.cancel(task, _INTERRUPTED))
            settle(school, request.task, kinds=["comment", "notice"])
        raise


def _run_task(school: School, request: TaskRequest) -> LoopResult:
    result = LoopResult()
    while True:
        admitted = admit_in_turn(school, request, _PATIENCE)
        result.task, result.refusal = admitted.task, admitted.refusal
        if admitted.task is None or (admitted.refusal and admitted.refusal.kind == "busy"):
            return result
        attempt = None
        if admitted.bag:
            announce(school, admitted.task)
            attempt = make_attempt(school, admitted.bag)
            result.attempts.append(attempt)
        settled = settle(school, request.task, attempt)
        result.task, result.problems = settled.task, settled.problems
        progressed = attempt is not None or settled.task.round != admitted.task.round
        if not progressed or settled.task.state != "queued" or settled.task.not_before:
            return result
        request = replace(request, action="resume")


def make_attempt(school: School, bag: Bookbag, grade: Callable[[bytes], Gate] | None = None) -> Attempt:
    """Run each stage whose record is missing. However that ends, what there is gets its checkpoint.

    Practice gives `grade`, which puts the patch to the gate under the real commit's tests.
    """
    claim = bag.records().admission.claim
    school.say(f"Attempt {claim.attempt}: {claim.why}")
    interruption = None
    try:
        while stage := next_stage(bag.records()):
            if stage in _DOING:
                school.say(_DOING[stage])
            if grade and stage == "verify":
                bag.add(grade(bag.read(PATCH) or b""))
            else:
                run_stage(school, bag, stage)
    except KeyboardInterrupt:
        interruption = interruptions.of_process(school, bag, _INTERRUPTED, cancelled=True)
        raise
    except Exception as error:  # it goes on to the caller, and is only named here
        interruption = interruptions.of_process(school, bag, f"It met an error ({type(error).__name__}).")
        raise
    finally:
        saved = checkpoint(school, bag, interruption)
        places.remove(bag.folder)
    # A job's log is as public as the state branch, so it gets the copy that is stored there.
    school.say(evidence.ending(saved.task.attempt(claim.attempt) if in_actions(school.environ) else saved.attempt))
    return saved.attempt


def admit_in_turn(school: School, request: TaskRequest, patience: timedelta) -> Admitted:
    """Ask admission, waiting for a place among the tasks at work. After `patience`, the task stays queued."""
    began = school.now()
    sweep.sweep(school)
    admitted = admit(school, request)
    if not _is_full(admitted):
        return admitted
    assert admitted.refusal
    school.say(admitted.refusal.reason)
    # Only the first in line asks again, so that a long queue takes no processor time from the tasks at work.
    with places.locked(school.state.folder / "waiting.lock"):
        while True:
            sweep.sweep(school)
            admitted = admit(school, replace(request, action="resume"))
            if not (_is_full(admitted) and _worth_waiting(school, began, patience)):
                return admitted
            time.sleep(random.uniform(20, 40) if school.forge.remote else 0.5)


def _is_full(admitted: Admitted) -> bool:
    return admitted.refusal is not None and admitted.refusal.kind == "full"


def _worth_waiting(school: School, began: datetime, patience: timedelta) -> bool:
    """Whether to go on waiting. A runner is paid for by the minute; a local process waits while the queue moves,
    but not for another machine's claims, whose end it would never see.
    """
    if school.forge.remote:
        return school.now() - began < patience
    claims = admitting.own_claims(school, school.state.read())
    if claims and all(sweep.is_alive(school, claim.runner) is None for claim in claims):
        return False
    return school.now() - max([began, *(claim.started for claim in claims)]) < patience
