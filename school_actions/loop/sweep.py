"""Closing the claims of runs and processes that are gone, and saving what they had paid for."""

import contextlib
from collections.abc import Mapping

from school_actions.core.errors import SchoolError
from school_actions.core.records.claim import Admission, Claim, Claimant
from school_actions.core.records.work import Work
from school_actions.forge.base import ForgeError
from school_actions.host import places, runners
from school_actions.loop import interruptions
from school_actions.loop.interruptions import JobResult
from school_actions.runtime import admitting, audience
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.packing import PREFIX, unpack
from school_actions.runtime.school import School
from school_actions.stages.checkpoint import checkpoint
from school_actions.state import healing, tasks
from school_actions.state.snapshot import Unreadable

YOUNG = 1800  # seconds for which a job that is not the cycle takes another run's claim on trust, to save API calls


def is_alive(school: School, runner: Claimant) -> bool | None:
    """None where it cannot be known."""
    if runner == school.runner:
        return True
    if runner.run is None:
        return runners.process_alive(runner)
    try:
        return school.forge.run_alive(runner.run, runner.attempt)
    except ForgeError:
        return None


def sweep(school: School, older_than: float = 0) -> None:
    """Younger claims than `older_than` seconds are not asked about."""
    try:
        state = school.state.read()
        if healing.damaged_ids(state):
            school.state.update("Restore redacted ids", healing.heal)
            state = school.state.read()
        claims = admitting.own_claims(school, state)
    except Unreadable:  # admission reports it
        return
    for claim in claims:
        young = (school.now() - claim.started).total_seconds() < older_than
        alive = True if young else is_alive(school, claim.runner)
        if alive is False or (alive is None and school.now() > claim.expires):
            try:
                abandon(school, claim)
            except SchoolError as error:
                school.say(f"warning: the dead claim on {claim.task} could not be closed. {error}")


def abandon(school: School, claim: Claim, jobs: Mapping[str, JobResult] | None = None) -> None:
    """Checkpoint whatever is left of an attempt. `jobs` are the results of its run's jobs, if they are known."""
    school.say(f"Closing attempt {claim.attempt} at {claim.task}, whose run is gone.")
    left = Bookbag(school.bag_folder(claim))
    with places.scratch(school.scratch) as folder:
        try:
            bag, interruption = left, interruptions.of_process(school, left, "Its process was killed.")
        except SchoolError:
            bag = _salvaged(school, claim, Bookbag(folder / "bag"))
            interruption = interruptions.of_jobs(school, bag, jobs) if jobs else interruptions.of_lost_run(school, bag)
        checkpoint(school, bag, interruption)
    places.remove(left.folder)
    clear_artifacts(school, claim)


def clear_artifacts(school: School, claim: Claim) -> None:
    """Delete the bookbags of a run, if they may hold what the state branch may not."""
    if claim.runner.run and (claim.sensitive or audience.hidden_in(school, school.obtain(claim.base))):
        school.forge.delete_artifacts(claim.runner.run, PREFIX)


def _salvaged(school: School, claim: Claim, bag: Bookbag) -> Bookbag:
    """A dead run's artifact comes without its digest, so only the patch is taken, and it meets the gate again."""
    task = tasks.read_task(school.state.read(), claim.task)
    if task is None:
        raise SchoolError(f"data/bookbags/{claim.task}.json is missing. Restore it from the branch's history.")
    bag.add(Admission(claim=claim, issue=task.issue))
    packed = school.forge.artifact(claim.runner.run, PREFIX) if claim.runner.run else None
    if packed:
        found = Bookbag(bag.folder.with_name("found"))
        with contextlib.suppress(SchoolError):
            unpack(packed, found.folder)
            work, patch = found.get(Work), found.read(PATCH)
            if work and patch and found.records().admission.claim.key == claim.key:
                bag.write(PATCH, patch)
                bag.add(work)
    return bag
