"""dispatch: the student's attempt."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from school_actions.core import globs
from school_actions.core.config.root import Config
from school_actions.core.flow import Records
from school_actions.core.prose import evidence
from school_actions.core.records.claim import Claim
from school_actions.core.records.spend import Outage, Stop
from school_actions.core.records.work import Trajectory, Work
from school_actions.core.text import storable
from school_actions.crew import example
from school_actions.crew.attempt import Order, attempt
from school_actions.gate.terms import Terms
from school_actions.project import environment
from school_actions.project.locks import with_fresh_locks
from school_actions.repo.merging import unresolved
from school_actions.repo.trees import DoesNotApply
from school_actions.runtime import admitting, rebasing
from school_actions.runtime.bookbag import BRIEF, CHECKPOINTS, PATCH, Bookbag
from school_actions.runtime.school import School
from school_actions.state import patches
from school_actions.state.tasks import read_task
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment, bare
from school_actions.workspace.model import SetupFailed

_STUDENTS_SHARE = 0.8  # of the attempt's budget, less the exam, where model judges must be paid from the rest
_CUT_OFF = "You began this task before, and were cut off. Check and finish the edits that your copy already holds:"
_ANSWER = re.compile(r"(?i)working: answer (?:to )?(?:thread )?#?(\d{1,18}):? *(.+)")


def run(school: School, bag: Bookbag, records: Records) -> None:
    claim = records.admission.claim
    if stop := admitting.check_spend(school, claim):
        bag.add(Work(ending="silent", stop=stop))
        return
    assert records.context
    start, shown = rebasing.start_tree(school, bag, claim), records.exam.shown if records.exam else []
    share = _STUDENTS_SHARE if _pays_judges(school.config, claim) else 1
    order = Order(
        task=claim.task,
        student=claim.student,
        brief=(bag.read(BRIEF) or b"").decode(),
        start=example.with_examples(school.trees, start, shown),
        usd=max(0.0, claim.reserved_usd * share - (records.spend.usd or 0)),
        scout=claim.kind == "scout",
        sensitive=claim.sensitive,
        files=[file.path for file in records.context.files],
        checkpoints=None if claim.sensitive else bag.folder / CHECKPOINTS,
    )

    order = _with_unfinished_work(school, claim, order)

    def record(work: Work, trajectory: Trajectory) -> None:
        try:
            if records.admission.conflicts and work.ending == "done" and not (work.tree or work.refusal):
                work = _with_tree(ctx, work, start)  # a conflict in a lock file, say, needs no edit of the student's
            work = _with_fresh_locks(ctx, work.but(answers=_answers(trajectory)))
            work = example.settled(ctx, work, start, shown)
            work = _if_resolved(school, work, records.admission.conflicts)
        finally:  # first, since it is what was paid for
            if work.tree:
                bag.write(PATCH, school.trees.diff(claim.base, work.tree))
            bag.add(work)
        if not claim.sensitive:
            bag.add(trajectory)

    with admitting.watching(school, claim) as stopped:
        ctx = school.context(claim.base, stopped)
        try:
            # A manifest with conflict markers cannot be installed, so such work gets the base's environment.
            own = start if (claim.parent or claim.rebases) and not records.admission.conflicts else None
            checked = replace(order, check=None if order.scout else partial(_advise, ctx, records))
            attempt(_environment(ctx, claim, own), checked, record=record)
        except SetupFailed as error:
            bag.add(Work(ending="silent", outage=Outage(kind="gate", detail=str(error)), stop=stopped()))


def _advise(ctx: RunContext, records: Records, tree: str, ended: Callable[[], bool]) -> tuple[int, str]:
    from school_actions.gate.advice import advise

    def stop() -> Stop | None:
        return Stop(kind="person", detail="The student has ended.") if ended() else ctx.stop()

    admission, exam = records.admission, records.exam
    tree, _ = with_fresh_locks(replace(ctx, stop=stop), example.restored(ctx.trees, tree, exam.shown if exam else ()))
    hidden = ctx.config.hidden_from_student(admission.claim.student)
    return advise(replace(ctx, stop=stop), tree, Terms.of(admission.issue, exam), hidden)


def _with_unfinished_work(school: School, claim: Claim, order: Order) -> Order:
    """Start the student from the files that it left when its provider cut it off, where they still apply."""
    state = school.state.read()
    task = read_task(state, claim.task)
    earlier = task.unfinished if task else None
    if not (task and earlier and (earlier.claim.student, earlier.claim.parent) == (claim.student, claim.parent)):
        return order
    if not (patch := patches.load(school.state, state, task.patches[earlier.number])):
        return order
    try:
        start = school.trees.apply(claim.base, patch)
    except DoesNotApply:
        school.say(f"The unfinished work of attempt {earlier.number} no longer applies, so this one starts afresh")
        return order
    paths = [storable(change.path) for change in school.trees.changes(order.start, start)]
    shown = evidence.some([path for path in paths if not globs.matches(path, school.config.sensitive.paths)])
    return replace(order, start=start, origin=order.start, brief=f"{order.brief}\n{_CUT_OFF} {shown}\n")


def _with_fresh_locks(ctx: RunContext, work: Work) -> Work:
    if not (work.tree and work.ending == "done"):
        return work
    tree, notes = with_fresh_locks(ctx, work.tree)
    return _with_tree(ctx, work, tree).but(notes=[*work.notes, *notes]) if notes else work


def _with_tree(ctx: RunContext, work: Work, tree: str) -> Work:
    return work.but(tree=tree, paths=[storable(change.path) for change in ctx.trees.changes(ctx.base, tree)])


def _answers(trajectory: Trajectory) -> dict[int, str]:
    found = (_ANSWER.fullmatch(step.text) for step in trajectory.steps if step.kind == "status")
    return {int(line[1]): line[2] for line in found if line}


def _if_resolved(school: School, work: Work, conflicts: Sequence[str]) -> Work:
    """Refuse work that still holds a conflict marker, which no test would notice in a changelog."""
    left = unresolved(school.trees, work.tree, conflicts) if work.tree and work.ending == "done" else []
    return work.but(refusal=f"Conflict markers are left in {evidence.some(left)}.") if left else work


def _environment(ctx: RunContext, claim: Claim, tree: str | None) -> Environment:
    """A scout can report on a project that cannot be set up."""
    try:
        return environment.prepare(ctx, tree)
    except SetupFailed:
        if claim.kind != "scout":
            raise
        return bare(ctx)


def _pays_judges(config: Config, claim: Claim) -> bool:
    by_model = any(judge is None or judge.model for judge in (config.judges.cto, config.judges.coo))
    return by_model and claim.kind == "ship" and claim.mode != "direct-PR"
