"""Claiming an admitted task: who makes the next attempt, what it may spend, and the claim that says so."""

import os
from dataclasses import dataclass
from datetime import timedelta

from school_actions.core import admission, progress, roster, views
from school_actions.core.admission import Refusal
from school_actions.core.commands import TaskRequest
from school_actions.core.difficulty import domain_of, estimate
from school_actions.core.records.claim import Claim
from school_actions.core.records.task import Task
from school_actions.core.roster import Route, RoutingInputs, Stuck, Wait
from school_actions.forge.base import ForgeError
from school_actions.runtime import admitting, conversation, starting_point
from school_actions.runtime.conversation import Conversation
from school_actions.runtime.school import School
from school_actions.runtime.starting_point import StartingPoint
from school_actions.state import controls, judging, ledger
from school_actions.state.snapshot import Changes, Snapshot

_GRACE = timedelta(hours=4)  # on top of the student's time, for a claim whose runner cannot be asked
_A_REVIEW_TAKES = timedelta(minutes=30)
_GITHUB_RECOVERS = timedelta(minutes=5)


@dataclass(frozen=True)
class Claimed:
    claim: Claim
    said: Conversation


def claim_next(
    school: School, state: Changes, request: TaskRequest, start: StartingPoint, task: Task
) -> tuple[Task, Claimed | Refusal]:
    summary, claims = ledger.summary(state), controls.read_claims(state)
    outlook = admitting.outlook(school, state, summary)
    if start.problem:
        return progress.hold(task, "policy", start.problem), Refusal("blocked", start.problem)
    if start.attempts != len(task.attempts):
        return task, Refusal("full", "Another run has just made an attempt. Queued for the next.")
    task = task if start.resumable == task.resume else task.but(resume=None)
    move = roster.next_move(task, start.text, outlook, request.student)
    if start.regates:
        move = Route(start.regates.claim.student, "The work merges cleanly with its new base, so no student is paid.")
    if isinstance(move, Stuck):
        return progress.give_up(task, move), Refusal("blocked", move.reason)
    if isinstance(move, Wait):
        return progress.queue(task, move.reason, move.until), Refusal("idle", move.reason)
    usd = _reserve(school, state, summary, start.needs_models and bool(school.config.models))
    if isinstance(usd, Refusal):
        if usd.kind == "blocked":
            return progress.hold(task, "budget", usd.reason), usd
        return progress.queue(task, usd.reason, usd.until), usd
    if starting_point.was_closed(school, request, task):  # asked last, so that waiting for a place costs no calls
        reason = "The issue was closed, so nothing more is spent on it."
        return progress.moved(task, state="held", cause="rejected", reason=reason), Refusal("blocked", reason)
    try:
        said = conversation.read(school, task, start.text) if start.needs_models else Conversation()
    except ForgeError as error:
        reason = f"The issue's comments could not be read. {error}"
        return progress.queue(task, reason, school.now() + _GITHUB_RECOVERS), Refusal("idle", reason)
    if not task.sensitive and starting_point.is_sensitive(school, said.added_to(start.text).but(labels=said.labels)):
        sensitive = task.but(sensitive=True, issue=views.public(task.issue, True))
        return claim_next(school, state, request, start, sensitive)
    unknown = [number for number in said.closers if number not in task.duplicates]
    if start.needs_models:
        task = task.but(duplicates=[*task.duplicates, *unknown], discussion=said.digest, left_out=said.left_out)
    unpaid = task.kind == "ship" and not (task.branch or task.rebase or task.resume)
    if unknown and unpaid and request.action in ("start", "resume"):
        reason = f"An open pull request already closes this issue: {', '.join(f'#{number}' for number in unknown)}."
        return progress.hold(task, "duplicate", reason), Refusal("blocked", reason)
    claim = _new_claim(school, task, start, outlook, move, usd)
    controls.write_claims(state, [*claims, claim])
    return progress.moved(task, state="working", reason=f"Attempt {claim.attempt}. {claim.why}"), Claimed(claim, said)


def _reserve(school: School, state: Snapshot, summary: ledger.Summary, paid: bool) -> float | Refusal:
    now, claims = school.now(), admitting.own_claims(school, state)
    charged = admitting.charged_today(school, state, summary)
    usd = admission.reserve(school.limits, claims, charged, paid, now)
    if isinstance(usd, Refusal) and usd.kind == "budget":
        certain = charged - judging.charged(state, now.date(), only_reserved=True)
        if not isinstance(admission.reserve(school.limits, claims, certain, paid, now), Refusal):
            return Refusal(
                "budget", "Waiting: a review has reserved the rest of the day's budget.", now + _A_REVIEW_TAKES
            )
    return usd


def _new_claim(
    school: School, task: Task, start: StartingPoint, outlook: RoutingInputs, route: Route, usd: float
) -> Claim:
    config, now = school.config, outlook.now
    if taken_up := task.attempt(task.resume) if task.resume is not None else start.regates:
        earlier = taken_up.claim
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
        difficulty=estimate(start.text, roster.failures(task)),
        domain="" if task.sensitive else domain_of(start.text),
        base=start.base,
        base_branch=start.base_branch,
        parent=start.parent,
        policy=school.policy,
        provider=school.provider,
        resumes=task.resume,
        rebases=start.rebases,
        regate=start.regates is not None,
    )
