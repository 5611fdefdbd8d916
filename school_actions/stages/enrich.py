"""enrich: the brief, from memory, the issue and the evidence against earlier attempts."""

from school_actions.core.flow import Records
from school_actions.core.prose.brief import write_brief
from school_actions.crew.instructions import instructions
from school_actions.memory.recall import Query, recall, render
from school_actions.runtime import private_store
from school_actions.runtime.bookbag import BRIEF, Bookbag
from school_actions.runtime.school import School
from school_actions.state.tasks import read_task


def run(school: School, bag: Bookbag, records: Records) -> None:
    admission, config = records.admission, school.config
    claim, state = admission.claim, school.state.read()
    task = read_task(state, claim.task)
    assert task
    query = Query(
        issue=admission.issue,
        tree=claim.parent or claim.base,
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
    brief = write_brief(admission, private_store.restored(school, task), render(context), last_words, config)
    bag.write(BRIEF, school.sanitiser.text(brief, personal=False).encode(errors="replace"))
    bag.add(school.sanitiser.record(context, personal=False))
