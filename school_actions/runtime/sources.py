"""Beads, the second source of tasks: through `bd` where it is installed, and else read-only from its export."""

import shutil

from school_actions.core import beads
from school_actions.core.errors import InputError, SchoolError
from school_actions.core.records.issue import Issue
from school_actions.core.records.task import Task
from school_actions.core.text import one_line
from school_actions.host import process
from school_actions.runtime.school import School

_ACTOR = "school"
_AT_ONCE = 100
_PASSED_ON = ("PATH", "HOME", "LANG", "BEADS_", "BD_", "DOLT_")


def ready(school: School) -> list[Issue]:
    label = school.config.sources.beads_label
    only = ["--label", label] if label else []
    listed = _bd(school, "ready", "--json", "--limit", str(_AT_ONCE), "--unassigned", *only)
    if listed is not None:
        found = beads.parse_listing(_output(listed, "ready"))
    elif (export := school.trees.head(school.policy, beads.EXPORT, beads.EXPORT_BYTES)) is not None:
        found = beads.ready(beads.parse_export(export), school.now())
        found = [bead for bead in found if label is None or label.casefold() in map(str.casefold, bead.labels)]
    else:
        raise InputError(f"sources.beads is on, but there is neither `bd` nor {beads.EXPORT}. Install or commit one.")
    return [bead.as_issue() for bead in found]


def claim(school: School, issue: Issue) -> str | None:
    """Why the bead could not be claimed, if it could not."""
    done = _bd(school, "update", issue.ref, "--claim", "--actor", _ACTOR, "--json")
    return None if done is None or done.ok else one_line(done.output, 300) or f"bd exited with {done.code}."


def close(school: School, task: Task) -> None:
    if done := _bd(school, "close", task.issue.ref, "--reason", one_line(task.reason, 500), "--json"):
        _output(done, "close")


def _bd(school: School, *args: str) -> process.Finished | None:
    """None where `bd` is not installed. It gets none of the run's secrets."""
    program = shutil.which("bd", path=school.environ.get("PATH"))
    env = {name: value for name, value in school.environ.items() if name.startswith(_PASSED_ON)}
    if program is None:
        return None
    return process.run([program, *args], env=env, cwd=school.user.folder, seconds=120, keep=beads.EXPORT_BYTES)


def _output(done: process.Finished, name: str) -> str:
    if not done.ok:
        raise SchoolError(f"`bd {name}` failed: {one_line(done.output, 300) or done.ended}. Run it by hand to see why.")
    return done.stdout
