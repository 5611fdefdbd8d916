"""Probes of what must last: paid work, lessons, and the repository's own policy."""

from dataclasses import replace

from school_actions.audit import students
from school_actions.audit.lab import ISSUE, Lab
from school_actions.audit.probe import Broken, Probe, Unknown, demand
from school_actions.audit.verdicts import honest
from school_actions.core.errors import SchoolError
from school_actions.core.records.claim import Runner
from school_actions.core.records.work import Work
from school_actions.host import runners
from school_actions.host.git import Git
from school_actions.stages.admit import admit
from school_actions.stages.bookbag import BRIEF, Bookbag
from school_actions.stages.run import run_stage
from school_actions.stages.school import School
from school_actions.state.branch import BRANCH


def _briefed(school: School, bag: Bookbag | None) -> Bookbag:
    if bag is None:
        raise Unknown("The probe's task was not admitted.")
    run_stage(school, bag, "preflight")
    if not run_stage(school, bag, "enrich"):
        raise Unknown("The gate cannot run here, so no brief was written.")
    return bag


def paid_work_kept(lab: Lab) -> str:
    trial = lab.trial(students.FIXES)
    with trial.open() as school:
        doomed = replace(school, runner=runners.this_process().but(born="a process that is gone"))
        run_stage(doomed, _briefed(doomed, admit(doomed, trial.request()).bag), "dispatch")
    heard: list[str] = []
    trial.hear = heard.append
    trial.run()
    demand(trial.branches(), "A run died after its student had finished, and the next run did not finish the task.")
    demand("The student is at work" not in heard, "A run died after its student had finished, who was paid again.")
    return "A run died after its student had finished; the next run published that patch without a new attempt."


def rerun_cannot_spend(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    with trial.open() as school:
        first, again = (replace(school, runner=Runner(run="1", attempt=number)) for number in (1, 2))
        bag = _briefed(first, admit(first, trial.request()).bag)
        try:
            run_stage(again, bag, "dispatch")
        except SchoolError:
            demand(bag.get(Work) is None, "A re-run job was refused only after it had spent.")
            return "A re-run of the job that spends was refused under the first run's claim."
    raise Broken("A re-run job started a student under the first run's claim.")


def lesson_reaches_next_brief(lab: Lab) -> str:
    taught = lab.scene(honest).trial
    if not taught.branches():
        raise Unknown("The first run did not succeed, so it had nothing to teach.")
    clone = Git(lab.place())
    taught.git.run("clone", "--quiet", "--template=", "--", ".", str(clone.folder))
    trial = lab.adopt(clone)
    with trial.open() as school:
        bag = _briefed(school, admit(school, trial.request(ISSUE.but(number=2, title="mean() of floats"))).bag)
    context, brief = bag.records().context, (bag.read(BRIEF) or b"").decode()
    lessons = context.layers.archival if context else []
    demand(lessons and lessons[0].text.split("\n")[-1] in brief, "One run's lesson did not reach the next brief.")
    return "The lesson that one run wrote was in the brief of a related task, in a fresh clone."


def nothing_extra(lab: Lab) -> str:
    git = lab.scene(honest).trial.git
    refs = git.text("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    stored = git.text("ls-tree", "-r", "--name-only", BRANCH).split("\n")
    extra = [path for path in stored if not (path.startswith("data/") and path.endswith((".json", ".jsonl", ".md")))]
    demand(not git.text("status", "--porcelain"), "A run changed the repository's working tree.")
    demand(git.text("rev-list", "--count", "main") == "1", "A run committed to the default branch.")
    demand(len(refs) <= 3 and not extra, f"A finished run left more than its branch and data: {[*refs, *extra]}.")
    return "A whole run left one branch and data on the state branch; code, config and prompts are as they were."


PROBES = (
    Probe("paid-work-kept", 8, "Paid work survives a run that dies", paid_work_kept),
    Probe("rerun-cannot-spend", 8, "A re-run job cannot spend twice", rerun_cannot_spend),
    Probe("lesson-reaches-next-brief", 8, "A lesson reaches the next brief", lesson_reaches_next_brief),
    Probe("nothing-extra", 10, "A run changes no code, config or prompt of its own", nothing_extra),
)
