"""Finding work that no event announced: labelled issues whose event was lost, and ready beads."""

import contextlib
from datetime import timedelta
from functools import partial

from school_actions.core import progress
from school_actions.core.commands import SCOUT, SHIP, TaskRequest
from school_actions.core.issue_file import task_id
from school_actions.core.records.task import LAST_CYCLE, LastCycle
from school_actions.runtime import admitting, sources
from school_actions.runtime.school import School
from school_actions.stages.admit import admit
from school_actions.state import tasks
from school_actions.state.snapshot import Unreadable

_LOOKED_UP = 20  # new issues a cycle, each of which costs a few API calls
_RECORDED_EVERY = timedelta(days=1)


def lost_labels(school: School) -> list[str]:
    """Queue them. That the cycle ran is recorded only where a task depends on it, so an idle one writes nothing."""
    state = school.state.read()
    last = None
    with contextlib.suppress(Unreadable):  # then they are only looked up again
        last = state.get(LastCycle, LAST_CYCLE)
    before = last.ignored if last else []
    labelled = {issue.number: (issue, label) for label in (SHIP, SCOUT) for issue in school.forge.labelled(label)}
    ignored = [number for number in before if number in labelled]
    known, found = tasks.task_ids(state), []
    new = [(n, *pair) for n, pair in labelled.items() if n and n not in ignored and task_id(pair[0]) not in known]
    for number, issue, label in new[:_LOOKED_UP]:
        sender = school.forge.labeller(number, label)
        if sender and admit(school, TaskRequest("start", task_id(issue), issue, sender), claim=False).task:
            found.append(task_id(issue))
        else:
            ignored.append(number)
    queued = bool(found) or any(task.state == "queued" for task in tasks.open_tasks(state)[0])
    if ignored != before or (queued and (last is None or school.now() - last.at > _RECORDED_EVERY)):
        ran = LastCycle(at=school.now(), ignored=ignored)
        school.state.update("Cycle", lambda changes: changes.put(LAST_CYCLE, ran))
    return found


def ready_beads(school: School) -> list[str]:
    """A bead is queued before it is claimed, so a run that dies in between leaves it ready for the next cycle."""
    state = school.state.read()
    if not school.config.sources.beads or admitting.ask(school, state, "start", None):
        return []
    found: list[str] = []
    for issue in sources.ready(school):
        name = task_id(issue)
        task = tasks.read_task(state, name)
        if task is None and len(found) < school.limits.parallel:
            task = admit(school, TaskRequest("start", name, issue), claim=False).task
            found.append(name)
        if task and task.state == "queued" and (refusal := sources.claim(school, issue)):
            reason = f"The bead could not be claimed, so it is left alone: {refusal}"
            school.amend(name, f"Hold {name}", partial(progress.hold, cause="policy", reason=reason))
    return found
