"""The action `admit`."""

import contextlib

from school_actions.cli.steps.asking import asked, carry_out, is_approval, school_for
from school_actions.cli.steps.step import JobStep
from school_actions.core.commands import TaskRequest
from school_actions.core.flow import next_stage
from school_actions.host import places
from school_actions.loop import sweep
from school_actions.loop.settle import announce
from school_actions.repo.source import Source
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School
from school_actions.stages import admit as admission
from school_actions.state import controls
from school_actions.state.snapshot import Unreadable
from school_actions.workspace.nix import is_offered


def admit(step: JobStep) -> int:
    places.remove(step.bookbag)
    if (forge := step.forge()) is None:
        step.note("notice", "There is no token, so the loop runs in one job and writes nothing to GitHub.")
        step.output(next="local")
        return 0
    if (ask := asked(step, forge)) is None:
        return 0
    if is_approval(ask):  # it posts statuses, which is for the job that can hold an App's token
        step.output(owed=forge.may_write(ask.sender or ""))
        return 0
    with school_for(step, forge, ask) as school:
        if isinstance(ask, TaskRequest):
            return _claim(step, school, ask)
        obeyed = carry_out(step, school, ask)
        step.output(task=obeyed.task, owed=obeyed.ok and (obeyed.task is not None or ask.name == "release"))
        return _claim(step, school, obeyed.request) if obeyed.request else 0


def _claim(step: JobStep, school: School, request: TaskRequest) -> int:
    sweep.sweep(school, 0 if _is_claimed(school, request.task) else sweep.YOUNG)
    admitted = admission.admit(school, request, Bookbag(step.bookbag))
    if admitted.task:
        step.output(task=admitted.task.id, state=admitted.task.state, owed=True)
    if admitted.refusal:
        step.note("notice", admitted.refusal.reason)
    if admitted.claim and admitted.bag:
        nix = school.config.verify.env != "host" and is_offered(Source(school.trees, admitted.claim.policy))
        step.output(next=next_stage(admitted.bag.records()), student=admitted.claim.student, nix=nix)
        school.say(f"Attempt {admitted.claim.attempt}: {admitted.claim.why}")
        assert admitted.task
        announce(school, admitted.task)
    return 0


def _is_claimed(school: School, task: str) -> bool:
    """Then it is worth a call to find out whether that run is still alive."""
    with contextlib.suppress(Unreadable):  # admission reports it
        return any(claim.task == task for claim in controls.read_claims(school.state.read()))
    return False
