"""What a contributor does once a push has landed: labels, a request for review, and an answer in each thread."""

import contextlib
from collections.abc import Iterator

from school_actions.core.records.task import Attempt, Task
from school_actions.core.text import code, inline, lenient
from school_actions.core.workflows import ci_workflows
from school_actions.forge import reviews
from school_actions.forge.api import Api
from school_actions.forge.base import Pull, Refused
from school_actions.forge.github import api_of
from school_actions.runtime.school import School

_WORKFLOW_TOKEN = "github-actions[bot]"
_CLICK = (
    "Your CI waits for a click on this pull request, after every push, because a workflow's token opened it. "
    "Read the change first: **Approve workflows to run** runs its code with the secrets and the token that those "
    "workflows have."
)
_ANSWER_CHARACTERS = 2000


def attend(school: School, task: Task, attempt: Attempt, pull: Pull, head: str, tree: str) -> None:
    """Do each part that is due. One that GitHub refuses is a warning, since the work itself is published."""
    if (api := api_of(school.forge)) is None:
        return
    new = not (task.foreign or (task.published and task.published.pull == pull.number))
    answers_review = bool(task.asked_on and task.reviews) and not (task.checks or task.rebase or task.foreign)
    if new and school.config.publish.labels:
        with _or_warn(school):
            api.write("POST", f"{api.repo}/issues/{pull.number}/labels", {"labels": school.config.publish.labels})
    if new and pull.author == _WORKFLOW_TOKEN:
        with _or_warn(school):
            _warn_of_click(school, pull)
    if task.threads:
        with _or_warn(school):
            _answer(school, api, task, attempt, pull, head, tree)
    if new or answers_review:
        with _or_warn(school):
            _ask_for_review(school, api, task, pull, new)


@contextlib.contextmanager
def _or_warn(school: School) -> Iterator[None]:
    try:
        yield
    except Refused as error:
        school.say(f"warning: {error}")


def _ask_for_review(school: School, api: Api, task: Task, pull: Pull, new: bool) -> None:
    """Ask the configured reviewers, or else whoever asked for the work, unless GitHub has asked the code owners."""
    asker = [task.asked_by] if task.asked_by and task.asked_by != pull.author else []
    configured = school.config.publish.reviewers
    if people := (configured or ([] if pull.reviewers else asker)) if new else asker:
        reviews.request(api, pull.number, people)


def _warn_of_click(school: School, pull: Pull) -> None:
    trees, policy = school.trees, school.policy
    if ci_workflows(trees.entries(policy), lambda path: lenient(trees.read(policy, path) or b""), ["pull_request"]):
        school.forge.tell(pull.number, "click", _CLICK)


def _answer(school: School, api: Api, task: Task, attempt: Attempt, pull: Pull, head: str, tree: str) -> None:
    assert attempt.work
    changed = {change.path for change in school.trees.changes(attempt.claim.parent or attempt.claim.base, tree)}
    answers = {}
    for thread, path in reviews.unanswered(api, pull.number, task.threads, head).items():
        said = attempt.work.answers.get(thread) or attempt.work.message
        fact = f"{head[:10]} {'changes' if path in changed else 'does not change'} {code(path)}."
        account = f"\n\nThe agent's own words (unverified): {inline(said, _ANSWER_CHARACTERS)}" if said else ""
        answers[thread] = school.sanitiser.text(fact + account)
    reviews.answer(api, pull.number, head, answers)
