"""admit: the sender's permission, the hold, the limits, the route, the claim and the snapshot of the issue."""

import contextlib
from dataclasses import dataclass, replace

from school_actions.core import progress, views
from school_actions.core.admission import Refusal
from school_actions.core.commands import HOLD, SCOUT, TaskRequest
from school_actions.core.errors import NoTask
from school_actions.core.exams import is_due
from school_actions.core.records.claim import Admission, Claim, Kind
from school_actions.core.records.followup import FailedCheck
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Entire
from school_actions.core.records.spend import Spend
from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import storable
from school_actions.core.visible import as_shown
from school_actions.forge import ci
from school_actions.forge.base import ForgeError
from school_actions.forge.github import api_of
from school_actions.runtime import admitting, exams, private_store, rebasing, screenshots, starting_point
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.claiming import claim_next
from school_actions.runtime.conversation import Conversation
from school_actions.runtime.school import School
from school_actions.runtime.starting_point import StartingPoint
from school_actions.state import patches, tasks
from school_actions.state.snapshot import Changes, Unreadable


@dataclass(frozen=True)
class Admitted:
    task: Task | None  # None if nothing was recorded
    claim: Claim | None = None
    refusal: Refusal | None = None
    bag: Bookbag | None = None
    said: Conversation | None = None


def admit(school: School, request: TaskRequest, bag: Bookbag | None = None, *, claim: bool = True) -> Admitted:
    """Claim the task's next attempt and start its bookbag, or say why not.

    With no `bag`, it goes where it outlives this process. Without `claim`, the task is only queued.
    """
    authorised = request.action == "resume" or request.sender is None or school.forge.may_write(request.sender)
    school.state.refresh()
    state = school.state.read()
    if refusal := admitting.ask(school, state, "command", None, authorised=authorised):
        return Admitted(None, refusal=refusal)
    start = starting_point.find(school, request, tasks.read_task(state, request.task))
    decided = school.state.update(f"Admit {request.task}", lambda new: _decide(school, new, request, start, claim))
    guidance = decided.task.guidance if decided.task else []
    if decided.task and decided.task.sensitive:
        said = [*guidance, *private_store.read(school, request.task).guidance, *request.guidance]
        guidance = private_store.write(school, request.task, guidance=list(dict.fromkeys(said))).guidance
    if decided.claim is None or decided.task is None:
        return decided
    assert start.issue and decided.said
    bag = bag or Bookbag(school.bag_folder(decided.claim))
    issue = as_shown(start.issue) if start.issue.source == "github" else start.issue
    admission = Admission(
        claim=decided.claim,
        issue=decided.said.added_to(issue),
        guidance=guidance,
        conflicts=[storable(path) for path in start.rebased.conflicts] if start.rebased else [],
        checks=[_with_log(school, check) for check in decided.task.checks],
        round=decided.task.round,
        discussion=decided.task.discussion,
    )
    snapshot = school.sanitiser.record(admission, personal=False)
    for name, image in zip(screenshots.NAMES, decided.said.images, strict=False):
        bag.write(name, image)
    if exam := exams.load(school, decided.task, snapshot):
        bag.add(exam)
    _restore_work(school, bag, decided.task, decided.claim, with_verdict=not is_due(snapshot, exam))
    _pack_rebased(school, bag, decided.claim, start)
    bag.add(snapshot.but(claim=decided.claim))
    return replace(decided, bag=bag)


def _decide(school: School, state: Changes, request: TaskRequest, start: StartingPoint, claiming: bool) -> Admitted:
    stored = tasks.read_task(state, request.task)
    if stored and request.event and request.event in stored.events:
        request = replace(request, action="resume")
    if refusal := _nothing_to_do(request, stored):
        return Admitted(stored, refusal=refusal)
    task = _as_asked(school, request, start, stored)
    try:
        refusal = admitting.ask(school, state, "start", task)
        if refusal and refusal.kind == "busy":
            if stored and request.action == "fix":
                stored = school.save(state, _too_late(stored, task))
            return Admitted(stored, refusal=refusal)
        if refusal:
            decided = Admitted(progress.refused(task, refusal), refusal=refusal)
        elif claiming and not task.owes_work:
            after, got = claim_next(school, state, request, start, task)
            decided = (
                Admitted(after, refusal=got) if isinstance(got, Refusal) else Admitted(after, got.claim, said=got.said)
            )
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


def _too_late(stored: Task, asked: Task) -> Task:
    """Keep a `/fix` that was acknowledged just before another run claimed the task, and tell its sender."""
    told = "An attempt had just started, without your /fix. If it does not do what you asked, say that again."
    return progress.notify(stored.but(guidance=asked.guidance, events=asked.events, reviews=asked.reviews), told)


def _nothing_to_do(request: TaskRequest, stored: Task | None) -> Refusal | None:
    if stored is None:
        unknown = request.action == "resume" or request.issue is None
        return Refusal("idle", str(NoTask(request.task))) if unknown else None
    finished = stored.state == "done" and request.action == "start"
    scouted = finished and stored.kind == "scout" and request.issue and _kind(request.issue) == "ship"
    if (finished and not scouted) or (request.action == "resume" and stored.state in ("done", "held")):
        return Refusal("idle", f"Nothing to do: the task is {stored.state}. {stored.reason}")
    return None


def _kind(issue: Issue) -> Kind:
    return "practice" if issue.source == "practice" else "scout" if issue.has_label(SCOUT) else "ship"


def _as_asked(school: School, request: TaskRequest, start: StartingPoint, task: Task | None) -> Task:
    """The task with the person's request taken in."""
    if task and request.action == "resume":
        return task.but(sensitive=True) if start.sensitive else task
    issue, now = start.issue or (task.issue if task else None), school.now()
    assert issue
    if task is None:
        task = progress.queue(Task(id=request.task, issue=issue, digest="", created=now, updated=now), "Queued.")
    elif request.continues:
        task = _continued(task, request).but(continues=start.parent is not None)
    elif task.state in ("held", "done"):
        task = progress.retry(task).but(continues=task.continues and task.state == "held")
    if start.issue:
        same = task.digest == issue.digest
        task = task.but(digest=issue.digest, kind=_kind(issue), exam=task.exam if same else None)
    sensitive = task.sensitive or start.sensitive
    said = [item.but(round=task.round) for item in request.guidance]
    if request.action not in ("rebase", "mend"):  # those are given the conversation that the last round had
        by_label = request.action == "start" and request.sender is not None
        task = task.but(asked_at=request.at or (None if by_label else now), check_rounds=0)
    return progress.acted_on(task, request.event).but(
        asked_on=request.pull,
        foreign=request.foreign or task.foreign,
        reviews=[*task.reviews, *request.reviews],
        threads=list(dict.fromkeys([*task.threads, *(item.thread for item in said if item.thread)])),
        issue=views.public(issue, sensitive),
        sensitive=sensitive,
        asked_by=request.sender or task.asked_by,
        workflow=request.workflow or task.workflow,
        guidance=[] if sensitive else list(dict.fromkeys([*task.guidance, *said]))[-50:],
        paused=task.paused or (f"the label {HOLD}" if request.issue and request.issue.has_label(HOLD) else None),
    )


def _continued(task: Task, request: TaskRequest) -> Task:
    """Start a round that builds on the work so far. What an unfinished round was to do stays to be done."""
    if request.rebase:
        return progress.rebase(task, request.rebase, "The work is brought onto the newest base.").but(checks=[])
    if request.action == "mend":
        task = progress.new_round(task, "CI fails on the pull request.").but(check_rounds=task.check_rounds + 1)
    else:
        task = progress.new_round(task)
    rebase = task.rebase and task.rebase.but(needs_student=True)
    return task.but(resume=None, rebase=rebase, checks=list(request.checks) or task.checks)


def _with_log(school: School, check: FailedCheck) -> FailedCheck:
    with contextlib.suppress(ForgeError):  # the job's name is still worth having
        if api := api_of(school.forge):
            return ci.with_log(api, check)
    return check


def _pack_rebased(school: School, bag: Bookbag, claim: Claim, start: StartingPoint) -> None:
    """Put work that was merged with a new base in the bookbag: for a student to start from, or for the gate."""
    if start.rebased is None:
        return
    patch = school.trees.diff(claim.base, start.rebased.tree)
    if start.regates is None:
        bag.write(rebasing.START, patch)
        return
    _add_work(school, bag, claim, start.regates, patch)
    if start.regates.review and not start.needs_models:
        bag.add(Entire(status="not_run"))
        bag.add(start.regates.review.but(spend=Spend()))


def _add_work(school: School, bag: Bookbag, claim: Claim, earlier: Attempt, patch: bytes) -> str:
    """Add an earlier attempt's work at no cost, and return its tree."""
    assert earlier.work
    tree = school.trees.apply(claim.base, patch)
    bag.write(PATCH, patch)
    paths = [storable(change.path) for change in school.trees.changes(claim.base, tree)]
    bag.add(earlier.work.but(tree=tree, paths=paths, spend=Spend(), seconds=0))
    return tree


def _restore_work(school: School, bag: Bookbag, task: Task, claim: Claim, *, with_verdict: bool) -> None:
    """Put an earlier attempt's patch in the bookbag, and its verdict if that is about this very base and policy.

    A new exam may change the gate's terms, so no verdict is kept for work that has yet to get one.
    """
    if claim.resumes is None:
        return
    earlier = task.attempt(claim.resumes)
    patch = patches.load(school.state, school.state.read(), task.patches[claim.resumes])
    assert patch is not None
    tree = _add_work(school, bag, claim, earlier, patch)
    gate = earlier.gate
    unchanged = gate and (gate.base, gate.tree, earlier.claim.policy) == (claim.base, tree, claim.policy)
    if with_verdict and gate and unchanged and gate.verdict != "unrunnable" and not task.sensitive:
        bag.add(gate)
