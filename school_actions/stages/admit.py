"""admit: the sender's permission, the hold, the limits, the route, the claim and the snapshot of the issue."""

import os
from dataclasses import dataclass, replace
from datetime import timedelta

from school_actions.core import admission, privacy, progress, roster
from school_actions.core.admission import Refusal
from school_actions.core.commands import HOLD, SCOUT, Request
from school_actions.core.difficulty import domain_of, estimate
from school_actions.core.records.claim import Admission, Claim, Kind
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Task
from school_actions.core.roster import Outlook, Route, Stuck, Wait
from school_actions.core.visible import as_shown
from school_actions.stages import door, groundwork, resume, shelf
from school_actions.stages.bookbag import Bookbag
from school_actions.stages.groundwork import Groundwork
from school_actions.stages.school import School
from school_actions.state import controls, ledger, tasks
from school_actions.state.snapshot import Changes, Unreadable

_GRACE = timedelta(hours=4)  # on top of the student's time, for a claim whose runner cannot be asked


@dataclass(frozen=True)
class Admitted:
    task: Task | None  # None if nothing was recorded
    claim: Claim | None = None
    refusal: Refusal | None = None
    bag: Bookbag | None = None


def admit(school: School, request: Request, bag: Bookbag | None = None, *, claim: bool = True) -> Admitted:
    """Claim the task's next attempt and start its bookbag, or say why not.

    With no `bag`, it goes where it outlives this process. Without `claim`, the task is only queued.
    """
    authorised = request.action == "resume" or request.sender is None or school.forge.may_write(request.sender)
    school.state.refresh()
    state = school.state.read()
    if refusal := door.ask(school, state, "command", None, authorised=authorised):
        return Admitted(None, refusal=refusal)
    ground = groundwork.lay(school, request, tasks.read_task(state, request.task))
    decided = school.state.update(f"Admit {request.task}", lambda new: _decide(school, new, request, ground, claim))
    guidance = decided.task.guidance if decided.task else []
    if decided.task and decided.task.sensitive:
        said = [*shelf.read(school, request.task).guidance, *request.guidance]
        guidance = shelf.write(school, request.task, guidance=list(dict.fromkeys(said))).guidance
    if decided.claim is None or decided.task is None:
        return decided
    assert ground.issue
    bag = bag or Bookbag(school.bag_folder(decided.claim))
    issue = as_shown(ground.issue) if ground.issue.source == "github" else ground.issue
    snapshot = school.sanitiser.record(Admission(claim=decided.claim, issue=issue, guidance=guidance), personal=False)
    resume.refill(school, bag, decided.task, decided.claim)
    bag.add(snapshot.but(claim=decided.claim))
    return replace(decided, bag=bag)


def _decide(school: School, state: Changes, request: Request, ground: Groundwork, claiming: bool) -> Admitted:
    stored = tasks.read_task(state, request.task)
    if stored and request.event and request.event in stored.events:
        request = replace(request, action="resume")
    if refusal := _nothing_to_do(request, stored):
        return Admitted(stored, refusal=refusal)
    task = _as_asked(school, request, ground, stored)
    try:
        refusal = door.ask(school, state, "start", task)
        if refusal and refusal.kind == "busy":
            return Admitted(stored, refusal=refusal)
        if refusal:
            decided = Admitted(progress.refused(task, refusal), refusal=refusal)
        elif claiming and not task.owes_work:
            decided = _claim(school, state, request, ground, task)
        else:
            decided = Admitted(task, refusal=Refusal("idle", task.reason))
    except Unreadable as error:
        decided = Admitted(progress.hold(task, "state", str(error)), refusal=Refusal("blocked", str(error)))
    if task.sensitive and request.action == "fix" and school.forge.remote and decided.refusal:
        lost = f"A sensitive task's /fix text is not stored, and no attempt could start now. {decided.refusal.reason}"
        decided = Admitted(progress.hold(task, "question", lost), refusal=Refusal("blocked", lost))
    if decided.task and decided.task != stored:
        decided = replace(decided, task=school.save(state, decided.task))
    return decided


def _nothing_to_do(request: Request, stored: Task | None) -> Refusal | None:
    if stored is None:
        unknown = request.action == "resume" or request.issue is None
        return Refusal("idle", f"There is no task {request.task}. `school report` lists them.") if unknown else None
    finished = stored.state == "done" and request.action == "start"
    scouted = finished and stored.kind == "scout" and request.issue and _kind(request.issue) == "ship"
    if (finished and not scouted) or (request.action == "resume" and stored.state in ("done", "held")):
        return Refusal("idle", f"Nothing to do: the task is {stored.state}. {stored.reason}")
    return None


def _kind(issue: Issue) -> Kind:
    return "practice" if issue.source == "practice" else "scout" if issue.has_label(SCOUT) else "ship"


def _as_asked(school: School, request: Request, ground: Groundwork, task: Task | None) -> Task:
    """The task with the person's request taken in."""
    if task and request.action == "resume":
        return task.but(sensitive=True) if ground.sensitive else task
    issue, now = ground.issue or (task.issue if task else None), school.now()
    assert issue
    if task is None:
        task = progress.queue(Task(id=request.task, issue=issue, digest="", created=now, updated=now), "Queued.")
    elif request.action == "fix":
        task = progress.new_round(task).but(resume=None, continues=ground.parent is not None)
    elif task.state in ("held", "done"):
        task = progress.retry(task).but(continues=task.continues and task.state == "held")
    if ground.issue:
        same = task.digest == issue.digest
        task = task.but(digest=issue.digest, kind=_kind(issue), exam=task.exam if same else None)
    sensitive = task.sensitive or ground.sensitive
    return task.but(
        issue=privacy.stored_issue(issue, sensitive),
        sensitive=sensitive,
        asked_by=request.sender or task.asked_by,
        workflow=request.workflow or task.workflow,
        events=[*task.events, request.event][-50:] if request.event else task.events,
        guidance=[] if sensitive else list(dict.fromkeys([*task.guidance, *request.guidance]))[-50:],
        paused=task.paused or (f"the label {HOLD}" if request.issue and request.issue.has_label(HOLD) else None),
    )


def _claim(school: School, state: Changes, request: Request, ground: Groundwork, task: Task) -> Admitted:
    summary, claims = ledger.summary(state), controls.read_claims(state)
    outlook = door.outlook(school, state, summary)
    if ground.problem:
        return Admitted(progress.hold(task, "policy", ground.problem), refusal=Refusal("blocked", ground.problem))
    if ground.attempts != len(task.attempts):
        return Admitted(task, refusal=Refusal("full", "Another run has just made an attempt. Queued for the next."))
    task = task if ground.resumable == task.resume else task.but(resume=None)
    move = roster.next_move(task, ground.text, outlook, request.student)
    if isinstance(move, Stuck):
        return Admitted(progress.give_up(task, move), refusal=Refusal("blocked", move.reason))
    if isinstance(move, Wait):
        return Admitted(progress.queue(task, move.reason, move.until), refusal=Refusal("idle", move.reason))
    charged = door.charged_today(school, state, summary)
    reserved = admission.reserve(school.limits, claims, charged, bool(school.config.models), outlook.now)
    if isinstance(reserved, Refusal):
        if reserved.kind == "blocked":
            return Admitted(progress.hold(task, "budget", reserved.reason), refusal=reserved)
        return Admitted(progress.queue(task, reserved.reason, reserved.until), refusal=reserved)
    if groundwork.was_closed(school, request, task):  # asked last, so that waiting for a place costs no calls
        reason = "The issue was closed, so nothing more is spent on it."
        dropped = progress.moved(task, state="held", cause="rejected", reason=reason)
        return Admitted(dropped, refusal=Refusal("blocked", reason))
    claim = _new_claim(school, task, ground, outlook, move, reserved)
    controls.write_claims(state, [*claims, claim])
    working = progress.moved(task, state="working", reason=f"Attempt {claim.attempt}. {claim.why}")
    return Admitted(working, claim)


def _new_claim(school: School, task: Task, ground: Groundwork, outlook: Outlook, route: Route, usd: float) -> Claim:
    config, now = school.config, outlook.now
    if task.resume is not None:
        earlier = task.attempt(task.resume).claim
        agent, model_name = earlier.agent, earlier.model_name
        model = earlier.model if earlier.model in config.models else None
    else:
        student = config.students[route.student]
        agent, model, model_name = student.agent, student.model, outlook.candidate(route.student).model
    return Claim(
        task=task.id,
        attempt=len(task.attempts) + 1,
        cycle=f"loop-{now:%Y%m%d-%H%M%S}-{os.urandom(3).hex()}",
        runner=school.runner,
        started=now,
        expires=now + timedelta(minutes=config.limits.minutes_per_attempt) + _GRACE,
        reserved_usd=usd,
        kind=task.kind,
        mode=config.publish.mode,
        sensitive=task.sensitive,
        student=route.student,
        agent=agent,
        model=model,
        model_name=model_name,
        role=outlook.standings.of(route.student, agent, model_name).role,
        why=route.why,
        difficulty=estimate(ground.text, roster.failures(task)),
        domain="" if task.sensitive else domain_of(ground.text),
        base=ground.base,
        base_branch=ground.base_branch,
        parent=ground.parent,
        policy=school.policy,
        provider=school.provider,
        resumes=task.resume,
    )
