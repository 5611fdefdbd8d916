"""The root action: the whole loop in one job. Under act with no token it works on the local forge."""

from dataclasses import replace

from school_actions.cli.steps import asking
from school_actions.cli.steps.record import conclude
from school_actions.cli.steps.step import JobStep
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.records.task import Task
from school_actions.forge.local import LocalForge
from school_actions.host import places
from school_actions.host.git import Git
from school_actions.loop.cycle import drain
from school_actions.loop.notices import kept_patch
from school_actions.loop.run import LoopResult, run_task
from school_actions.loop.settle import settle
from school_actions.runtime.school import School
from school_actions.state import patches


def run(step: JobStep) -> int:
    forge = step.forge() or LocalForge(Git.open(step.repo))
    if (ask := asking.asked(step, forge)) is None:
        return 0
    if forge.remote is None:  # act gives every run the same id
        ask = replace(ask, event=None)
    with asking.school_for(step, forge, ask) as school:
        result = run_task(school, ask) if isinstance(ask, TaskRequest) else _obey(step, school, ask)
        if result.refusal and (result.task is None or result.refusal.kind == "busy"):
            step.note("notice", result.refusal.reason)
        if forge.remote is None and result.task:
            _leave_patch(step, school, result.task)
        code = conclude(step, school, result.task, next(reversed(result.attempts), None), result.problems)
        if forge.remote and result.attempts:
            for problem in drain(school):
                step.note("warning", problem)
        return code


def _obey(step: JobStep, school: School, command: Command) -> LoopResult:
    obeyed = asking.carry_out(step, school, command)
    if obeyed.request:
        return run_task(school, obeyed.request)
    if obeyed.task:
        settled = settle(school, obeyed.task)
        return LoopResult(settled.task, problems=settled.problems)
    released = obeyed.ok and command.name == "release"
    return LoopResult(problems=drain(school) if released else [])


def _leave_patch(step: JobStep, school: School, task: Task) -> None:
    """act throws its copy of the repository away, branch and all. A container's files go too, hence the log."""
    if kept_patch(school, task):
        what = "The last patch, which was NOT accepted,"
        patch = patches.load(school.state, school.state.read(), task.patches[max(task.patches)])
    elif task.published:
        what = f"The change on {task.published.branch}"
        patch = school.trees.diff(task.attempt(task.published.attempt).claim.base, task.published.head)
    else:
        return
    if patch:
        file = places.cache(step.environ) / "patches" / f"{task.id}.patch"
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(patch)
        step.output(patch=file)
        school.say(f"{patch.decode(errors='replace')}\n{what} is above. To take it: git apply {file}")
