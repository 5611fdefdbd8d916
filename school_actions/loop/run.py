"""The path of one issue, in one process. The reusable workflow runs the same steps as five jobs.

admit -> preflight -> enrich -> dispatch -> verify -> review -> judge -> checkpoint -> publish
  ^-------------------------- while the task is queued for a retry ---------------------'
"""

import random
import time
from dataclasses import dataclass, field, replace

from school_actions.core.admission import Refusal
from school_actions.core.commands import Request
from school_actions.core.flow import next_stage
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import dollars
from school_actions.host import places
from school_actions.loop import sweep
from school_actions.stages.admit import Admitted, admit
from school_actions.stages.bookbag import Bookbag
from school_actions.stages.checkpoint import checkpoint
from school_actions.stages.run import run_stage
from school_actions.stages.school import School
from school_actions.stages.settle import settle

_WAIT_FOR_A_PLACE = 600  # seconds; after that the task stays queued for the cycle
_DOING = {
    "preflight": "Checking that the gate can run",
    "enrich": "Writing the brief",
    "dispatch": "The student is at work",
    "verify": "The gate is testing the patch",
    "judge": "Review",
}


@dataclass
class Result:
    task: Task | None = None  # None if the request was turned away before anything was recorded
    attempts: list[Attempt] = field(default_factory=list)  # this call's
    refusal: Refusal | None = None
    problems: list[str] = field(default_factory=list)  # what is still owed


def run_task(school: School, request: Request) -> Result:
    """Take a task as far as it goes: until it is done, held, or queued for a later time."""
    result = Result()
    while True:
        admitted = _admit_when_there_is_room(school, request)
        result.task, result.refusal = admitted.task, admitted.refusal
        if admitted.task is None or (admitted.refusal and admitted.refusal.kind == "busy"):
            return result
        attempt = None
        if admitted.bag:
            settle(school, request.task, kinds=["comment"])
            attempt = make_attempt(school, admitted.bag)
            result.attempts.append(attempt)
        settled = settle(school, request.task, attempt)
        result.task, result.problems = settled.task, settled.problems
        if attempt is None or settled.task.state != "queued" or settled.task.not_before:
            return result
        request = replace(request, action="resume")


def make_attempt(school: School, bag: Bookbag) -> Attempt:
    """Run each stage whose record is missing. However that ends, what there is gets its checkpoint."""
    claim = bag.records().admission.claim
    school.say(f"Attempt {claim.attempt}: {claim.why}")
    try:
        while stage := next_stage(bag.records()):
            if stage in _DOING:
                school.say(_DOING[stage])
            run_stage(school, bag, stage)
    finally:
        attempt = checkpoint(school, bag).attempt
        places.remove(bag.folder)
    school.say(f"{claim.student}: {attempt.outcome}, {dollars(attempt.spend.usd)}. {attempt.summary}")
    return attempt


def _admit_when_there_is_room(school: School, request: Request) -> Admitted:
    deadline, said = time.monotonic() + _WAIT_FOR_A_PLACE, ""
    sweep.sweep(school)
    while True:
        admitted = admit(school, request)
        full = admitted.refusal if admitted.refusal and admitted.refusal.kind == "full" else None
        if full is None or time.monotonic() > deadline or not sweep.make_room(school):
            return admitted
        if full.reason != said:
            school.say(said := full.reason)
        request = replace(request, action="resume")
        time.sleep(random.uniform(20, 40) if school.forge.remote else random.uniform(0.5, 1.5))
