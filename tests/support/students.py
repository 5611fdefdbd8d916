"""Sending a student to work on a throwaway repository."""

import dataclasses

from school_actions.crew.attempt import Order, attempt
from school_actions.crew.protocol import instructions
from school_actions.project.environment import bare
from tests.support.repos import CALC, CALC_ISSUE, make_site

DONE = 'echo "done: fixed" >> "$SCHOOL_STATUS"'
FIX = "sed -i 's|//|/|' calc.py"


class Classroom:
    """A repository, one student named `ada` and, with a scripted `server`, its model."""

    def __init__(self, tmp_path, student, *, files=CALC, server=None, model=None, config=None, environ=None):
        if isinstance(student, str):
            student = {"agent": "command", "command": student}
        settings = {"students": {"ada": student}, **(config or {})}
        if server:
            settings["models"] = {"small": server.model(**(model or {}))}
            settings["students"] = {"ada": {**student, "model": "small"}}
            environ = {**server.environ, **(environ or {})}
        self.said = []
        self.hold = None
        site = make_site(tmp_path, files, settings, environ)
        self.site = dataclasses.replace(site, say=self.said.append, stop=lambda: self.hold)
        self.start = site.trees.tree_of(site.base)
        self.work = self.trajectory = None

    def attempt(self, environment=bare, record=None, **changes):
        rules = instructions(self.site.config.students["ada"], scout=changes.get("scout", False))
        order = Order("issue-1", "ada", f"{CALC_ISSUE}\n{rules}", self.start, 3.0, files=["calc.py"])
        options = {"record": record} if record else {}
        self.work, self.trajectory = attempt(environment(self.site), dataclasses.replace(order, **changes), **options)
        return self.work

    def read(self, path):
        """A file of the candidate."""
        return self.site.trees.read(self.work.tree, path)

    def steps(self, kind):
        return "\n".join(step.text for step in self.trajectory.steps if step.kind == kind)
