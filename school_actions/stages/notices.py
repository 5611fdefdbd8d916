"""The ways in which a notice reaches a person."""

from collections.abc import Callable

from school_actions.core.prose import comments
from school_actions.core.records.task import Attempt, Owed, Task
from school_actions.core.text import fenced
from school_actions.stages.school import School
from school_actions.state import patches

Send = Callable[[Owed], None]


def channels(school: School, task: Task, whole: Attempt | None) -> dict[str, Send]:
    """By name. A sender raises SchoolError if it did not get through."""

    def comment(owed: Owed) -> None:
        assert task.issue.number
        # The issue is where a sensitive task's text already stands, so the student's question may go there.
        more = f"\n{whole.summary}" if task.sensitive and whole else ""
        text = school.sanitiser.text(owed.text + more)
        school.forge.tell(
            task.issue.number, owed.key, comments.notice(task, text, school.config.notify.owners, links(school, task))
        )

    def terminal(owed: Owed) -> None:
        if owed.text != task.reason:  # the reason is the command's own result
            school.say(f"warning: {owed.text}")

    return {"comment": comment} if task.issue.number and school.forge.name == "github" else {"terminal": terminal}


def kept_patch(school: School, task: Task) -> str | None:
    """The command that gives a person a held task's unpublished patch."""
    number = max(task.patches, default=None)
    if task.state != "held" or number is None or (task.published and task.published.attempt == number):
        return None
    return patches.recipe(school.forge.remote, task.patches[number])


def links(school: School, task: Task) -> str | None:
    shipped = task.published
    if task.cause == "publish" and shipped and shipped.attempt == task.candidate and shipped.pull is None:
        url = school.forge.compare_url(task.attempt(shipped.attempt).claim.base_branch, shipped.branch)
        return url and f"The branch is kept. [Open the pull request by hand]({url})."
    recipe = kept_patch(school, task)
    return recipe and f"The last patch is kept:\n\n{fenced(recipe, 'sh')}"
