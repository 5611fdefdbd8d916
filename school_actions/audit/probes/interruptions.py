"""Probes of runs that end early."""

from school_actions.audit import students
from school_actions.audit.lab import Lab, admitted, command, model
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.core.records.task import Task
from school_actions.loop import interruptions
from school_actions.loop.interruptions import JobResult
from school_actions.stages.checkpoint import checkpoint


def _after(lab: Lab, result: str) -> Task:
    """Admit a task, and record it as the last job does when the attempt's job ended so before its first stage."""
    with listening() as provider:
        trial = lab.trial({"probe": command(students.DECLINES, "m")}, models={"m": model(provider, "m")})
    jobs = {"attempt": JobResult(result=result, outputs={"began": "false"}), "review": JobResult(result="skipped")}
    with trial.open() as school:
        bag = admitted(school, trial.request())
        return checkpoint(school, bag, interruptions.of_jobs(school, bag, jobs)).task


@probe(3, "A job that dies before any model call is named, and costs nothing")
def dead_job_costs_nothing(lab: Lab) -> str:
    task = _after(lab, "failure")
    demand(task.spend.usd == 0, f"A job that reached no stage was charged {task.spend.usd}.")
    demand("`attempt`" in task.reason, f"The failed job was not named: {task.reason}")
    return "A job that failed before its first stage was named, and charged $0."


@probe(4, "A cancelled run starts no new attempt")
def cancel_holds(lab: Lab) -> str:
    task = _after(lab, "cancelled")
    demand(task.state == "held", f"After its run was cancelled, the task was {task.state}.")
    return "A task whose run was cancelled was held for a person."
