"""enrich: the exam, if the task has none yet; then the brief, from memory, the issue and earlier attempts."""

from dataclasses import replace

from school_actions.core import exams
from school_actions.core.flow import Records
from school_actions.core.prose.brief import write_brief
from school_actions.core.prose.exam import NO_EXAMINER, for_student, not_reproduced
from school_actions.core.records.exam import Exam
from school_actions.core.records.spend import Stop
from school_actions.core.records.task import Task
from school_actions.crew.instructions import instructions
from school_actions.memory.recall import Query, recall, render
from school_actions.runtime import admitting, changes, private_store, rebasing
from school_actions.runtime.bookbag import BRIEF, Bookbag
from school_actions.runtime.school import School
from school_actions.state.tasks import read_task


def run(school: School, bag: Bookbag, records: Records) -> None:
    admission, config = records.admission, school.config
    claim, state = admission.claim, school.state.read()
    task = read_task(state, claim.task)
    assert task
    if records.exam is None and exams.applies(admission):
        bag.add(_exam(school, bag, records, task))
        records = bag.records()
    if records.work or (records.exam and (records.exam.stop or records.exam.outage)):  # no student will start
        return
    start = rebasing.start_tree(school, bag, claim)
    query = Query(
        issue=admission.issue,
        tree=start,
        policy=claim.policy,
        role="scout" if claim.kind == "scout" else claim.role.lower(),
        task=claim.task,
        cycle=claim.cycle,
        hidden=config.hidden_from_student(claim.student),
        amnesia=claim.kind == "practice",
        sensitive=claim.sensitive,
    )
    context = recall(school.trees, config, state, query, school.environ)
    for note in context.notes:
        school.say(f"warning: {note}")
    last_words = instructions(config.students[claim.student], scout=claim.kind == "scout")
    if section := for_student(records.exam, chore=records.is_chore):
        last_words = f"{section}\n\n{last_words}"
    diffs = changes.diffs(school, task, claim, start)
    brief = write_brief(
        admission,
        task if query.hidden else private_store.restored(school, task),
        render(context),
        last_words,
        config,
        diffs,
    )
    bag.write(BRIEF, school.sanitiser.text(brief, personal=False).encode(errors="replace"))
    bag.add(school.sanitiser.record(context, personal=False))


def _exam(school: School, bag: Bookbag, records: Records, task: Task) -> Exam:
    """Set the exam. An issue that does not reproduce stops the task once, and only before any student has worked."""
    claim = records.admission.claim
    if not exams.has_examiner(school.config):
        return Exam(problem=NO_EXAMINER)
    from school_actions.review.examiner import set_exam
    from school_actions.runtime.cases import case_of

    if stop := admitting.check_spend(school, claim):
        return Exam(stop=stop)
    with admitting.watching(school, claim) as stopped:
        ctx = school.context(claim.base, stopped)
        case = case_of(school, bag, replace(records, work=None))  # even the paths of a patch would steer it
        exam = set_exam(ctx, case, exams.question(task.digest, records.admission))
    begun = any(each.counts or (each.stop and each.stop.kind == "not_reproduced") for each in task.attempts)
    if exam.not_reproduced and not (begun or claim.parent or records.work):
        detail = not_reproduced([] if claim.sensitive else exam.not_reproduced, claim.base)
        return exam.but(stop=Stop(kind="not_reproduced", detail=detail))
    return exam
