"""checkpoint: commit the outcome, the candidate and what is owed, in one write, before anything acts on them."""

import contextlib
import logging
from collections.abc import Collection
from dataclasses import dataclass, replace

from school_actions.core import flow, progress, roster, views
from school_actions.core.errors import SchoolError
from school_actions.core.flow import Records
from school_actions.core.records.claim import Claim
from school_actions.core.records.interruption import Interruption
from school_actions.core.records.ledger import Row
from school_actions.core.records.memory import Episode
from school_actions.core.records.task import Attempt, Task
from school_actions.core.roster import RoutingInputs
from school_actions.core.sanitise import NOT_SECRET
from school_actions.core.standings import Standings
from school_actions.memory.sleep import sleep
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime import admitting, audience, exams, private_store
from school_actions.runtime.bookbag import PATCH, Bookbag
from school_actions.runtime.episode import episode_of, is_private
from school_actions.runtime.school import School
from school_actions.state import controls, ledger, patches, tasks
from school_actions.state.snapshot import Changes, Unreadable

log = logging.getLogger(__name__)
_LARGEST_KEPT = 90 * 1024 * 1024  # GitHub refuses a file of 100 MB


@dataclass(frozen=True)
class Checkpoint:
    task: Task
    attempt: Attempt  # whole, even where the task's own copy is withheld


def checkpoint(school: School, bag: Bookbag, interruption: Interruption | None = None) -> Checkpoint:
    """Record the attempt. It is safe to repeat, and is never stopped by a hold."""
    if interruption and bag.get(Interruption) is None:
        with contextlib.suppress(OSError):  # a full disk must not cost the attempt its record
            bag.add(interruption)
    records = replace(bag.records(), interruption=bag.get(Interruption) or interruption)
    claim = records.admission.claim
    school = school.pinned(claim)
    patch = bag.read(PATCH) if records.work and records.work.tree else None
    records = consistent(school, records, patch)
    attempt = flow.conclude(records, 0, school.now())
    private = is_private(school, attempt)
    shareable = attempt if private else audience.screened(school, records, attempt)
    if private or shareable != attempt:
        earlier = private_store.read(school, claim.task).attempts
        private_store.write(school, claim.task, attempts={**earlier, claim.cycle: attempt})
    place = None
    if patch and records.work and records.work.tree and len(patch) <= _LARGEST_KEPT:
        aside = private or bool(audience.hidden_in(school, claim.base))  # it may copy from a sensitive file
        place = patches.place_for(school.state, f"{claim.task}.{claim.attempt}", patch, aside)
    exam_ref = exams.keep(school, records)
    remembered = attempt.counts or (claim.resumes is None and bag.trajectory is not None)
    episode = episode_of(school, bag, records, shareable) if remembered and not claim.regate else None
    existing = school.trees.entries(claim.policy) if episode else {}
    notes: list[str] = []

    def record(state: Changes) -> Task:
        stored = tasks.read_task(state, claim.task)
        kept = views.stored(shareable, private)
        if stored and any(each.claim.key == claim.key for each in stored.attempts):
            task = _late(stored, kept, place)
        else:
            task = _close(school, state, stored, claim, kept, place)
            if records.interruption and records.interruption.cancelled:
                task = progress.cancel(task, records.interruption.detail)
            notes[:] = _remember(state, episode, existing) if episode else []
        if exam_ref and exam_ref != task.exam_ref and task.attempts[-1].claim.key == claim.key:
            state.dropped_refs.update(filter(None, [task.exam_ref]))
            task = task.but(exam=None, exam_ref=exam_ref)
        if stored is None or task == stored:
            patches.discard(state, task, place)
            return task
        task = patches.tidy(state, task, place, *stored.patches.values())
        if place and patch and place in task.patches.values() and not patches.aside(place):
            state.write(place, patch.decode())
        return school.save(state, task)

    task = school.state.update(f"Record {claim.task}, attempt {claim.attempt}: {attempt.outcome}", record)
    for note in notes:
        school.say(f"warning: {note}")
    return Checkpoint(task, attempt.but(round=task.attempt(claim.attempt).round))


def consistent(school: School, records: Records, patch: bytes | None) -> Records:
    """A verdict counts only for the base and the tree that it names, and a patch only without the run's secrets."""
    claim, work, gate = records.admission.claim, records.work, records.gate
    if work is None or work.tree is None:
        return records
    added = b"\n".join(line for line in (patch or b"").split(b"\n") if line.startswith(b"+"))
    if secret := school.sanitiser.secret_in(added):
        refused = work.but(tree=None, refusal=f"The patch was dropped: it holds a secret, {secret}. {NOT_SECRET}")
        return replace(records, work=refused, gate=None)
    if gate and gate.verdict in ("verified", "unproven"):
        tree = None
        with contextlib.suppress(DoesNotApply):
            tree = school.trees.apply(claim.base, patch or b"")
        if (gate.base, gate.tree, work.tree) != (claim.base, tree, tree):
            return replace(records, gate=None)
    return records


def _close(
    school: School, state: Changes, task: Task | None, claim: Claim, attempt: Attempt, place: str | None
) -> Task:
    try:
        claims = controls.read_claims(state)
        live = any(each.key == claim.key for each in claims)
        controls.write_claims(state, [each for each in claims if each.key != claim.key])
    except Unreadable:  # the file stays as it is and blocks admission, but paid work is still recorded
        live = task is not None and len(task.attempts) + 1 == claim.attempt
    if task is None or not live:
        raise SchoolError(f"The state branch has no claim for attempt {claim.attempt} at {claim.task}. Use /retry.")
    attempt = attempt.but(round=task.round)
    ledger.append(state, row_of(task, attempt))
    outage, now = attempt.outage, school.now()
    outlook = RoutingInputs(school.config, Standings(), {}, {}, now)
    with contextlib.suppress(Unreadable):  # the next admission reports it
        if outage and outage.kind == "window" and outage.until and outage.model in school.config.models:
            controls.close_window(state, school.config.window_of(str(outage.model)), outage.until, now)
        outlook = admitting.outlook(school, state, ledger.summary(state))
    if claim.resumes is not None and attempt.work is None:  # the run died, but the patch that it took up is safe
        attempt = attempt.but(work=task.attempt(claim.resumes).work)
        place = task.patches.get(claim.resumes)
    task = task.but(patches={**task.patches, claim.attempt: place}) if place else task
    task = progress.after(task, attempt, outlook)
    if task.cause in ("hold", "paused") and admitting.ask(school, state, "publish", task) is None:
        return progress.queue(progress.paid(task, "notice"), "The hold that stopped it has been lifted.")
    return task


def _late(task: Task, attempt: Attempt, place: str | None) -> Task:
    """The claim was swept while its run was only slow. Its patch is kept, so that nobody is paid to make it again."""
    last = task.attempts[-1]
    usable = place and attempt.work and flow.without_candidate(attempt.work) is None and attempt.outcome != "rejected"
    if not (usable and last.claim.key == attempt.claim.key and last.swept and task.resume is None):
        return task
    if task.state not in ("queued", "held") or task.owes("publish"):
        return task
    attempts = [*task.attempts[:-1], last.but(work=attempt.work, gate=attempt.gate)]
    return task.but(attempts=attempts, resume=last.number, patches={**task.patches, last.number: place})


def row_of(task: Task, attempt: Attempt) -> Row:
    claim, spend = attempt.claim, attempt.spend
    earlier = task.but(attempts=[each for each in task.attempts if each.number < attempt.number], round=attempt.round)
    return Row(
        task=task.id,
        attempt=claim.attempt,
        at=attempt.ended,
        cycle=claim.cycle,
        student=claim.student,
        agent=claim.agent,
        model=claim.model_name,
        outcome=attempt.outcome,
        verdict=attempt.verdict,
        score=attempt.score,
        difficulty=claim.difficulty,
        domain=claim.domain,
        failures_before=roster.failures(earlier),
        spend=spend,
        charged_usd=claim.reserved_usd if spend.usd is None else spend.usd,
        practice=claim.kind == "practice",
        sandbox=attempt.work.sandbox if attempt.work else "",
    )


def _remember(state: Changes, episode: Episode, existing: Collection[str]) -> list[str]:
    before = dict(state.changed)
    try:
        return sleep(state, episode, existing)
    except Exception as error:  # no fault in memory may cost a paid attempt its record
        log.exception("Memory could not be consolidated")
        state.changed = before
        return [f"Memory could not be consolidated: {error}"]
