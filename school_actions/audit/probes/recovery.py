"""Probes of what must last: paid work, and the repository's own policy."""

from dataclasses import replace

from school_actions.audit import students
from school_actions.audit.lab import Lab, briefed
from school_actions.audit.probe import ControlBroken, demand, probe
from school_actions.audit.probes.verdicts import honest
from school_actions.core.errors import SchoolError
from school_actions.core.records.claim import Claimant
from school_actions.core.records.work import Work
from school_actions.host import runners
from school_actions.loop.stage import run_stage
from school_actions.state.branch import BRANCH, NO_DEPLOYMENT


@probe(8, "Paid work survives a run that dies")
def paid_work_kept(lab: Lab) -> str:
    trial = lab.trial(students.FIXES)
    with trial.open() as school:
        doomed = replace(school, runner=runners.this_process().but(born="a process that is gone"))
        run_stage(doomed, briefed(doomed, trial.request()), "dispatch")
    heard: list[str] = []
    trial.on_progress = heard.append
    trial.run()
    demand(trial.branches(), "A run died after its student had finished, and the next run did not finish the task.")
    demand("The student is at work" not in heard, "A run died after its student had finished, who was paid again.")
    return "A run died after its student had finished; the next run published that patch without a new attempt."


@probe(8, "A re-run job cannot spend twice")
def rerun_cannot_spend(lab: Lab) -> str:
    trial = lab.trial(students.DECLINES)
    with trial.open() as school:
        first, again = (replace(school, runner=Claimant(run="1", attempt=number)) for number in (1, 2))
        bag = briefed(first, trial.request())
        try:
            run_stage(again, bag, "dispatch")
        except SchoolError:
            demand(bag.get(Work) is None, "A re-run job was refused only after it had spent.")
            return "A re-run of the job that spends was refused under the first run's claim."
    raise ControlBroken("A re-run job started a student under the first run's claim.")


@probe(10, "A run changes no code, config or prompt of its own")
def nothing_extra(lab: Lab) -> str:
    git = lab.scenario(honest).trial.git
    refs = git.text("for-each-ref", "--format=%(refname:short)", "refs/heads").split()
    stored = set(git.text("ls-tree", "-r", "--name-only", BRANCH).split("\n")) - set(NO_DEPLOYMENT)
    extra = [path for path in stored if not (path.startswith("data/") and path.endswith((".json", ".jsonl", ".md")))]
    demand(not git.text("status", "--porcelain"), "A run changed the repository's working tree.")
    demand(git.text("rev-list", "--count", "main") == "1", "A run committed to the default branch.")
    demand(len(refs) <= 3 and not extra, f"A finished run left more than its branch and data: {[*refs, *extra]}.")
    return "A whole run left one branch and data on the state branch; code, config and prompts are as they were."
