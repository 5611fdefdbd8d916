"""What the cycle does about its own schedule: it keeps the hourly timer on only while that is of use."""

from datetime import timedelta

from school_actions.forge import workflows
from school_actions.forge.api import Api
from school_actions.runtime import timer
from school_actions.runtime.school import School
from school_actions.state import tasks

_DAILY = "school-cycle.yml"
_CI_TAKES = timedelta(hours=2)  # for which the checks on a new pull request are watched every hour
_MAIL_TAKES = timedelta(days=3)  # for which a reply to a notice is looked for every hour


def is_busy(school: School) -> bool:
    """Whether something waits, or an answer that no event announces may come soon."""
    state, now, mail = school.state.read(), school.now(), school.config.notify.mail
    if timer.waits(state, now):
        return True
    for name, watched in tasks.read_agenda(state).watched.items():
        task = tasks.read_task(state, name) if watched.pull and not watched.fate else None
        if task and task.published and now - task.attempt(task.published.attempt).ended < _CI_TAKES:
            return True
    if mail is None or not mail.allowed:
        return False
    return any(task.state == "held" and now - task.updated < _MAIL_TAKES for task in tasks.all_tasks(state)[0])


def set_timer(school: School, api: Api, wanted: bool) -> None:
    """Switch the timer on or off. Callers from before there was one have none, and their cycle is hourly."""
    if school.trees.read(school.policy, timer.PATH) is None:
        return
    states = workflows.states(api)
    if states.get(_DAILY) == "disabled_inactivity":  # GitHub does that to a public repository after 60 idle days
        workflows.enable(api, _DAILY)
    on = states.get(timer.WORKFLOW) == "active"
    if on and not wanted:
        workflows.disable(api, timer.WORKFLOW)
        on, wanted = False, timer.waits(school.state.read(), school.now())  # another run may have started a wait
    if wanted and not on:
        workflows.enable(api, timer.WORKFLOW)
