"""The actions' stages as jobs against the fake GitHub, without act: quicker, and free to go in any order."""

import json
import re
import shutil
from pathlib import Path

from tests.support.loop import school


def read_outputs(path):
    """As the runner reads them: a value ends at the first line that equals its delimiter."""
    outputs, lines = {}, iter(Path(path).read_text().splitlines())
    for line in lines:
        name, end = re.fullmatch(r"([\w-]+)<<(.+)", line).groups()
        outputs[name] = "\n".join(iter(lines.__next__, end))
    return outputs


class Job:
    """A fresh runner: a shallow checkout, an empty temporary folder, and the bookbag of the job `after`."""

    def __init__(self, hub, event_name, event, *, run=77, attempt=1, after=None):
        self.folder = hub.folder / f"job-{next(hub.ids)}"
        self.checkout = hub.clone(self.folder / "work", depth=1)
        self.bookbag = self.folder / "school-bookbag"
        (self.folder / "event.json").write_text(json.dumps(event))
        if after:
            shutil.copytree(after.bookbag, self.bookbag)
        hub.runs.setdefault(f"{run}/{attempt}", "in_progress")
        self.env = hub.environ() | {
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": event_name,
            "GITHUB_EVENT_PATH": str(self.folder / "event.json"),
            "GITHUB_OUTPUT": str(self.folder / "output"),
            "GITHUB_STEP_SUMMARY": str(self.folder / "summary.md"),
            "GITHUB_RUN_ID": str(run),
            "GITHUB_RUN_ATTEMPT": str(attempt),
            "RUNNER_TEMP": str(self.folder),
        }

    @property
    def outputs(self):
        return read_outputs(self.folder / "output")

    def step(self, stage, **inputs):
        (self.folder / "output").write_text("")
        given = {f"SCHOOL_INPUT_{name.upper()}": value for name, value in inputs.items()}
        return school("stage", stage, env=self.env | given, cwd=self.checkout)

    def steps(self, *stages):
        for stage in stages:
            ran = self.step(stage)
            assert ran.code == 0, ran.stderr
        return self
