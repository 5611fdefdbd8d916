"""Waiting, in this process, for a place among the tasks at work."""

import random
import time
from dataclasses import replace
from datetime import datetime, timedelta

from school_actions.core.commands import TaskRequest
from school_actions.host import places
from school_actions.loop import sweep
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.stages.admit import Admitted, admit


def admit_in_turn(school: School, request: TaskRequest, patience: timedelta) -> Admitted:
    """Once `patience` is over, the task stays queued for the cycle."""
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
    """A runner is paid for by the minute. A local process is not, so it waits for as long as the queue moves.

    It does not wait for another machine's claims: their end would never be seen.
    """
    if school.forge.remote:
        return school.now() - began < patience
    claims = admitting.own_claims(school, school.state.read())
    if claims and all(sweep.is_alive(school, claim.runner) is None for claim in claims):
        return False
    return school.now() - max([began, *(claim.started for claim in claims)]) < patience
