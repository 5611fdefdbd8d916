"""The actions that each add one record to the bookbag, and `verify` used alone."""

import re
from functools import partial

from school_actions.cli.steps.step import JobStep
from school_actions.cli.verify import EXIT, announce
from school_actions.core.errors import InputError
from school_actions.core.flow import Records, Stage, next_stage
from school_actions.core.prose import evidence
from school_actions.core.records.gate import Gate
from school_actions.forge.choose import address_from
from school_actions.host.git import Git, GitError, Remote
from school_actions.loop.stage import run_stage
from school_actions.runtime import audience
from school_actions.runtime.bookbag import BRIEF, PATCH, Bookbag
from school_actions.runtime.school import School, open_school
from school_actions.stages.verify import examine


def _advance(stage: Stage, step: JobStep) -> int:
    """Succeeds whatever the record says: what follows from it is for `checkpoint` to decide."""
    bag = Bookbag(step.bookbag)
    records = bag.records()
    if next_stage(records) == stage:
        policy, forge = records.admission.claim.policy, step.github()
        with open_school(step.repo, step.environ, step.out.say, forge=forge, policy=policy, staged=True) as school:
            run_stage(school, bag, stage)
            records = bag.records()
            _show(stage, step, school, records)
    else:
        step.out.say(f"Nothing to do: {stage} is not this attempt's next stage.")
    brief, patch = (path if path.exists() else None for path in (bag.folder / BRIEF, bag.folder / PATCH))
    step.output(
        next=next_stage(records),
        brief=brief,
        patch=patch,
        verdict=records.gate and records.gate.verdict,
        review=records.review and records.review.status,
    )
    return 0


def _show(stage: Stage, step: JobStep, school: School, records: Records) -> None:
    if stage == "preflight" and records.preflight and (problem := records.preflight.problem):
        step.note("warning", f"The gate could not run: {problem.message} {problem.remedy}")
    if stage == "verify" and records.gate:
        show_gate(step, audience.for_log(school, records.gate, records.admission.claim.sensitive))


def show_gate(step: JobStep, gate: Gate) -> None:
    announce(gate, step.environ, step.out)
    step.out.say(evidence.plain(gate))


preflight = partial(_advance, "preflight")
enrich = partial(_advance, "enrich")
dispatch = partial(_advance, "dispatch")
review = partial(_advance, "review")
judge = partial(_advance, "judge")


def verify(step: JobStep) -> int:
    if not step.input("base"):
        if not step.bookbag.is_dir():
            raise InputError("There is no change to verify. Give the input `base`, or run `dispatch` first.")
        return _advance("verify", step)
    user = Git.open(step.repo)
    address = address_from(step.environ, user)
    remote = address.remote if address else None
    base, head = (_commit(user, remote, step.input(name) or "HEAD") for name in ("base", "head"))
    with open_school(step.repo, step.environ, step.out.say, policy=base) as school:
        gate = examine(school, base, school.trees.merged(base, head))
        show_gate(step, audience.for_log(school, gate, sensitive=False))
    step.output(verdict=gate.verdict)
    return EXIT.get(gate.verdict, 1)


def _commit(user: Git, remote: Remote | None, ref: str) -> str:
    """A job's checkout usually holds one commit, so what it lacks is fetched."""
    if found := user.find_commit(ref) or user.find_commit(f"refs/remotes/origin/{ref}"):
        return found
    if remote is None or not (re.fullmatch(r"\w+", ref) or user.maybe("check-ref-format", "--branch", ref)):
        return user.commit_of(ref)
    try:
        user.fetch(remote, f"+{ref}:refs/school/asked")
    except GitError as error:
        raise InputError(f"{ref!r} could not be fetched ({error}). Name a branch, a tag or a full commit.") from error
    return user.commit_of("refs/school/asked")
