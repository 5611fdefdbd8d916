"""The hourly workflow, which is on only while something waits for it.

GitHub bills each scheduled run, and a disabled workflow has none. The write that first leaves something waiting
switches it on, and only the cycle switches it off.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from school_actions.core.errors import SchoolError
from school_actions.forge import workflows
from school_actions.forge.api import Api
from school_actions.state import controls, tasks
from school_actions.state.snapshot import Snapshot, Unreadable

WORKFLOW = "school-timer.yml"
PATH = f".github/workflows/{WORKFLOW}"
_NEXT_DAILY_CYCLE = timedelta(hours=26)  # a schedule can be late


def waits(state: Snapshot, now: datetime) -> bool:
    """Whether a claim is in flight, something is owed, or a queued task falls due before the next daily cycle."""
    try:
        if controls.read_claims(state):
            return True
    except Unreadable:  # nothing can start until a person has repaired it
        return False
    for task in tasks.open_tasks(state)[0]:
        due = task.not_before is None or task.not_before < now + _NEXT_DAILY_CYCLE
        stopped = controls.read_hold(state) is not None or task.paused is not None
        if not stopped and task.state == "queued" and due:
            return True
        if any(not stopped or owed.kind in ("comment", "notice") for owed in task.owed):
            return True
    return False


@dataclass(frozen=True)
class Timer:
    api: Api
    say: Callable[[str], None]

    def follow(self, before: Snapshot, after: Snapshot) -> None:
        """Switch it on if a write of the state has started a wait."""
        now = datetime.now(UTC)
        if waits(after, now) and not waits(before, now):
            try:
                workflows.enable(self.api, WORKFLOW)
            except SchoolError as error:
                self.say(f"warning: {WORKFLOW} could not be switched on, so the daily cycle stands in for it. {error}")
