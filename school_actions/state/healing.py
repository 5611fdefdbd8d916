"""Restoring the ids of tasks that an earlier release stored redacted, whose claims could then never close."""

import re

from school_actions.core.records.claim import Claims
from school_actions.core.records.task import Agenda, Task
from school_actions.core.sanitise import REDACTED
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Changes, Snapshot, parse


def damaged_ids(state: Snapshot) -> set[str]:
    """Find redacted ids among the claims and on the agenda. Raises Unreadable."""
    named = [*(claim.task for claim in controls.read_claims(state)), *tasks.read_agenda(state).open]
    return {name for name in named if REDACTED in name}


def heal(state: Changes) -> None:
    """Give each id back from its task's file name, which was never sanitised. Drop a claim that has no task."""
    known = sorted(name for name in tasks.task_ids(state) if REDACTED not in name)
    for damaged in damaged_ids(state):
        pattern = ".+".join(map(re.escape, damaged.split(REDACTED)))
        if name := next((name for name in known if re.fullmatch(pattern, name)), None):
            _rename(state, damaged, name)
    controls.write_claims(state, [claim for claim in controls.read_claims(state) if REDACTED not in claim.task])
    agenda = tasks.read_agenda(state)
    state.put(tasks.AGENDA, agenda.but(open=[name for name in dict.fromkeys(agenda.open) if REDACTED not in name]))


def _rename(state: Changes, damaged: str, name: str) -> None:
    for path in state.names(tasks.FOLDER):
        if damaged in path:  # saved under the damaged id, and so later than the file that has the true one
            state.changed[path.replace(damaged, name)] = state.read(path)
            state.delete(path)
    for kind, path in ((Task, f"{tasks.FOLDER}/{name}.json"), (Claims, controls.CLAIMS), (Agenda, tasks.AGENDA)):
        if data := state.read(path):
            state.put(path, parse(kind, data.replace(damaged.encode(), name.encode()), path))
