"""Sending a student to work on a throwaway repository."""

import contextlib
import dataclasses
from pathlib import Path

from school_actions.core.records.spend import Stop
from school_actions.crew.attempt import Order, attempt
from school_actions.crew.instructions import instructions
from school_actions.workspace.environment import bare
from tests.support.repos import CALC, CALC_ISSUE, make_context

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
        self.hold_after = None  # a progress line that brings the hold
        ctx = make_context(tmp_path, files, settings, environ)
        self.ctx = dataclasses.replace(ctx, say=self.said.append, stop=self._hold)
        self.start = ctx.trees.tree_of(ctx.base)
        self.work = self.trajectory = None

    def _hold(self):
        return Stop(kind="hold", detail="Held.") if self.hold_after in self.said else None

    def attempt(self, environment=bare, record=None, **changes):
        rules = instructions(self.ctx.config.students["ada"], scout=changes.get("scout", False))
        order = Order("issue-1", "ada", f"{CALC_ISSUE}\n{rules}", self.start, 3.0, files=["calc.py"])
        self.work, self.trajectory = attempt(environment(self.ctx), dataclasses.replace(order, **changes), record)
        return self.work

    def read(self, path):
        """A file of the candidate."""
        return self.ctx.trees.read(self.work.tree, path)

    def steps(self, kind):
        return "\n".join(step.text for step in self.trajectory.steps if step.kind == kind)


def endless(beat):
    """A shell line that leaves a loop running in a session of its own, which writes to `beat`."""
    loop = f"for _ in $(seq 3000); do echo . >> {beat}; sleep 0.1; done"  # bounded, in case the product fails
    return f"setsid sh -c '{loop}' >/dev/null 2>&1 & until [ -s {beat} ]; do sleep 0.02; done"


def processes_with(marker):
    """The command lines that hold the marker. This only looks."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if marker.encode() in (line := path.read_bytes()):
                found.append(line)
    return found
