"""A school on the fake GitHub, driven in this process: each use is a new workflow run on a fresh shallow checkout."""

import contextlib
import os

from school_actions.audit import students
from school_actions.core.commands import Command, TaskRequest
from school_actions.forge.events import Event, Inputs
from school_actions.loop import cycle, starting
from school_actions.loop.commands import obey
from school_actions.loop.run import run_task
from school_actions.loop.settle import settle
from school_actions.runtime.school import open_school
from school_actions.state import controls, ledger, tasks
from tests.support.act import CALLERS
from tests.support.github import FakeGitHub
from tests.support.loop import config_file


def books(school):
    """The tasks by id, the ledger's rows and the claims in flight."""
    state = school.state.read()
    return {task.id: task for task in tasks.all_tasks(state)[0]}, ledger.rows(state), controls.read_claims(state)


class Remote:
    def __init__(self, hub, environ=None):
        self.hub, self.environ = hub, environ or {}

    @contextlib.contextmanager
    def run(self):
        number = next(self.hub.ids)
        self.hub.runs[f"{number}/1"] = "in_progress"
        environ = {**os.environ, **self.environ, "GITHUB_RUN_ID": str(number)}
        checkout = self.hub.clone(self.hub.folder / f"run-{number}", depth=1)
        try:
            with open_school(checkout, environ, forge=self.hub.forge()) as school:
                yield school
        finally:
            self.hub.runs[f"{number}/1"] = "completed"

    def label(self, number=1, by="alice"):
        self.hub.label(number, "school", by)
        with self.run() as school:
            return run_task(school, TaskRequest("start", f"issue-{number}", school.forge.issue(number), by))

    def say(self, name, text="", number=1, by="alice"):
        command = Command(
            name, text, number=number, on_pull=number in self.hub.pulls, sender=by, event=f"c{next(self.hub.ids)}"
        )
        with self.run() as school:
            obeyed = obey(school, command)
            if obeyed.request:
                run_task(school, obeyed.request)
            elif obeyed.task:
                settle(school, obeyed.task)
            return obeyed

    def hear(self, name, payload):
        """Take an event as the root action does."""
        with self.run() as school:
            ask, task = Event(name, payload, school.runner.run, "school.yml").ask(Inputs(), school.forge), None
            if isinstance(ask, Command):
                obeyed = obey(school, ask)
                ask, task = obeyed.request, obeyed.task
            if ask:
                assert not run_task(school, ask).problems
            elif task:
                settle(school, task)

    def cycle(self, start=starting.in_process, scheduled=True):
        with self.run() as school:
            return cycle.reconcile(school, start, scheduled=scheduled)

    def state(self):
        with self.run() as school:
            return books(school)

    def task(self, name="issue-1"):
        return self.state()[0][name]

    def mentions(self, number=1):
        return [comment.body for comment in self.hub.comments(number) if "@alice" in comment.body]


@contextlib.contextmanager
def remote_school(tmp_path, roster, files=None, environ=None, **config):
    """On the audit's small project, whose gate is quick. Issue 1 is open."""
    everything = {
        **students.PROJECT,
        **CALLERS,
        **(files or {}),
        **config_file(roster, verify=students.VERIFY, **config),
    }
    with FakeGitHub(tmp_path / "github", everything) as hub:
        hub.open_issue("mean() rounds down", "`mean([1, 2])` gives 1. Fixes #99, cc @trish", by="trish")
        yield Remote(hub, environ)
