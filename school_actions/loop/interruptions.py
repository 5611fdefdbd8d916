"""Finding out why a run ended early, and what it can have spent."""

import contextlib
from collections.abc import Mapping

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from school_actions.core.errors import InputError
from school_actions.core.flow import Stage, next_stage
from school_actions.core.records.claim import Claim
from school_actions.core.records.interruption import Interruption
from school_actions.core.records.spend import Spend
from school_actions.core.text import one_line
from school_actions.forge.base import ForgeError
from school_actions.gateway import meter
from school_actions.runtime.bookbag import Bookbag
from school_actions.runtime.school import School

_SPENDING = ("attempt", "review")  # the jobs that hold model keys, in order
_CANCELLED = "The run was cancelled, or a job of it ran out of time."


class JobResult(BaseModel):
    """One entry of a workflow's `needs`."""

    result: str
    outputs: dict[str, str] = Field(default_factory=dict)

    @property
    def idle(self) -> bool:
        """Whether it is known to have reached no stage."""
        return self.result == "skipped" or self.outputs.get("began") == "false"


def parse_jobs(text: str) -> dict[str, JobResult]:
    try:
        return TypeAdapter(dict[str, JobResult]).validate_json(text or "{}")
    except ValidationError as error:
        raise InputError("The input `jobs` is not a workflow's `needs`. Give it toJSON(needs).") from error


def meter_of(stage: Stage) -> str:
    """Name the journal in the bookbag that covers a stage. Each job that spends hands over its own."""
    return "review.meter" if _job_of(stage) == "review" else "attempt.meter"


def of_process(school: School, bag: Bookbag, cause: str, *, cancelled: bool = False) -> Interruption:
    """For a run whose own bookbag is at hand, so that nothing can have been spent beyond its journals."""
    detail = f"{cause} {_link(school, bag.records().admission.claim)}".strip()
    return Interruption(detail=detail, cancelled=cancelled, spent=_metered(bag))


def of_jobs(school: School, bag: Bookbag, jobs: Mapping[str, JobResult]) -> Interruption:
    """For a workflow run. Without `jobs`, only the job whose stage is due is taken to have run."""
    records = bag.records()
    stage = next_stage(records)
    due = _job_of(stage) if stage else ""
    failed = [name for name, job in jobs.items() if job.result in ("failure", "timed_out")]
    # A job that is due is skipped only after a failure, or when the run is cancelled between two jobs.
    dropped = due in jobs and jobs[due].result == "skipped" and not failed
    cancelled = dropped or any(job.result == "cancelled" for job in jobs.values())
    if jobs:
        ran = [name for name in _SPENDING if not (name in jobs and jobs[name].idle)]
    else:
        ran = ["review" if due == "review" else "attempt"]
    runner = records.admission.claim.runner
    repeated = runner.run == school.runner.run and runner != school.runner  # its jobs say nothing of the first run's
    accounted = not repeated and all(bag.read(f"{name}.meter") is not None for name in ran)
    cause = _CANCELLED if cancelled else f"The job `{one_line(failed[0])}` failed." if failed else ""
    detail = f"{cause} {_link(school, records.admission.claim)}".strip()
    return Interruption(detail=detail, cancelled=cancelled, spent=_metered(bag) if accounted else None)


def of_lost_run(school: School, bag: Bookbag) -> Interruption:
    """For a run that reported nothing. GitHub may still know how it ended."""
    claim = bag.records().admission.claim
    conclusion, jobs = None, {}
    with contextlib.suppress(ForgeError):  # then all that is known is that the run is gone
        if claim.runner.run:
            conclusion = school.forge.run_conclusion(claim.runner.run, claim.runner.attempt)
            ended = school.forge.job_conclusions(claim.runner.run, claim.runner.attempt)
            jobs = {name: JobResult(result=result) for name, result in ended.items()}
    found = of_jobs(school, bag, jobs)
    if conclusion == "cancelled":
        return found.but(cancelled=True, detail=f"{_CANCELLED} {_link(school, claim)}")
    return found


def _job_of(stage: Stage) -> str:
    return {"verify": "verify", "review": "review", "judge": "review"}.get(stage, "attempt")


def _metered(bag: Bookbag) -> Spend | None:
    journals = [journal for name in _SPENDING if (journal := bag.read(f"{name}.meter")) is not None]
    return meter.total(journals[-1]) if journals else Spend()


def _link(school: School, claim: Claim) -> str:
    remote, runner = school.forge.remote, claim.runner
    if remote is None or runner.run is None:
        return ""
    return f"See {remote.url.removesuffix('.git')}/actions/runs/{runner.run}/attempts/{runner.attempt}"
