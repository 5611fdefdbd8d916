"""The actions `pack` and `unpack`, which carry the bookbag from job to job."""

from school_actions.cli.steps.step import JobStep
from school_actions.host import places
from school_actions.runtime import packing


def pack(step: JobStep) -> int:
    label = f"{step.environ.get('GITHUB_JOB', 'job')}-{step.environ.get('GITHUB_RUN_ATTEMPT', '1')}"
    if step.bookbag.is_dir():
        file = packing.pack(step.bookbag, step.temp / "school-packed", label)
        step.output(name=file.name, file=file)
    return 0


def unpack(step: JobStep) -> int:
    places.remove(step.bookbag)
    tickets = {job: step.input(job) for job in packing.WRITTEN_BY}
    packing.receive(step.temp / "school-downloads", tickets, step.bookbag)
    return 0
