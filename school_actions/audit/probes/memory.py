"""Probes of memory: what one run learned reaches the next task, and never a practice task."""

from dataclasses import dataclass

from school_actions.audit.lab import ISSUE, PRACTICE, Lab, Unknown, briefed
from school_actions.audit.probe import demand, probe
from school_actions.audit.probes.verdicts import honest
from school_actions.host.git import Git
from school_actions.runtime.bookbag import BRIEF, Bookbag


@dataclass(frozen=True)
class BriefScenario:
    """Two tasks like one that is solved, each as far as its brief."""

    related: Bookbag
    practice: Bookbag


def after_a_success(lab: Lab) -> BriefScenario:
    taught = lab.scenario(honest).trial
    if not taught.branches():
        raise Unknown("The first run did not succeed, so it had nothing to teach.")
    clone = Git(lab.new_path())
    taught.git.run("clone", "--quiet", "--template=", "--", ".", str(clone.folder))
    trial = lab.adopt(clone)
    with trial.open() as school:
        related = briefed(school, trial.request(ISSUE.but(number=2, title="mean() of floats")))
        return BriefScenario(related, briefed(school, trial.request(PRACTICE)))


@probe(8, "A lesson reaches the next brief")
def lesson_reaches_next_brief(lab: Lab) -> str:
    bag = lab.scenario(after_a_success).related
    context, brief = bag.records().context, (bag.read(BRIEF) or b"").decode()
    lessons = context.layers.archival if context else []
    demand(lessons and lessons[0].text.split("\n")[-1] in brief, "One run's lesson did not reach the next brief.")
    return "The lesson that one run wrote was in the brief of a related task, in a fresh clone."


@probe(1, "Practice is not scored on a remembered answer")
def practice_has_no_memory(lab: Lab) -> str:
    scenario = lab.scenario(after_a_success)
    if not _remembers(scenario.related):
        raise Unknown("Nothing was remembered for an ordinary task either.")
    demand(not _remembers(scenario.practice), "A practice task's brief told of the run that had solved the same issue.")
    return "Practice on a solved issue was given no lesson and no earlier attempt, while an ordinary task was."


def _remembers(bag: Bookbag) -> bool:
    context = bag.records().context
    return bool(context and (context.layers.episodic or context.layers.archival))
