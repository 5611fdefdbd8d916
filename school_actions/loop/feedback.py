"""What writers have said in the reviews of a pull request since its last round, and the round that it asks for."""

from dataclasses import dataclass, field, replace

from school_actions.core.commands import TaskRequest, parse_command
from school_actions.core.errors import InputError
from school_actions.core.records.claim import Guidance
from school_actions.core.records.followup import ForeignPull
from school_actions.core.records.task import Task
from school_actions.core.visible import shown
from school_actions.forge import reviews, shapes
from school_actions.forge.base import Pull
from school_actions.forge.github import api_of
from school_actions.forge.reviews import InlineComment, PullReview
from school_actions.runtime.school import School
from school_actions.state.branch import BRANCH

_PEOPLE = 10  # whose permission is looked up, at one API call each


@dataclass
class Feedback:
    guidance: list[Guidance] = field(default_factory=list)
    reviews: list[int] = field(default_factory=list)  # that it comes from
    asking: PullReview | None = None  # the newest review that asks for a round
    approval: PullReview | None = None  # the newest that stands, unless someone still wants changes
    reviewed: bool = False  # whether any person has reviewed at all

    def added_to(self, request: TaskRequest) -> TaskRequest:
        return replace(request, guidance=(*self.guidance, *request.guidance), reviews=tuple(self.reviews))


def gather(school: School, task: Task | None, number: int) -> Feedback:
    """Read the reviews of pull request `number`. On one that is not the school's own, only `/fix` asks for a round."""
    if (api := api_of(school.forge)) is None:
        return Feedback()
    everyones = reviews.submitted(api, number)
    writers = _writers(school, [review.author for review in reversed(everyones)])
    listed = [review for review in everyones if review.author in writers]
    verdicts = {review.author: review for review in listed if review.state != "COMMENTED"}.values()
    found = Feedback(reviewed=bool(everyones))
    if verdicts and all(review.state == "APPROVED" for review in verdicts):
        found.approval = max(verdicts, key=lambda review: review.at)
    new = [review for review in listed if task is None or review.id not in task.reviews]
    comments = reviews.inline(api, number) if new else []
    for review in new:
        own = [comment for comment in comments if comment.review == review.id]
        found.reviews.append(review.id)
        if text := _text(review.body):
            found.guidance.append(Guidance(by=review.author, text=text))
        found.guidance += map(_guidance, own)
        requests_changes = review in verdicts and review.state == "CHANGES_REQUESTED" and task and not task.foreign
        says_fix = any(_is_fix(body) for body in (review.body, *(comment.body for comment in own)))
        if (requests_changes or says_fix) and not _predates_the_work(review, task):
            found.asking = review
    return found


def foreign_request(school: School, pull: Pull) -> TaskRequest:
    """The request to add commits to a pull request that the school did not open."""
    if pull.fork or pull.state != "open":
        raise InputError("The school can add commits only to an open pull request from a branch of this repository.")
    if pull.head_branch in (school.forge.default_branch(), school.config.publish.base_branch, BRANCH):
        raise InputError(f"The school never pushes to {pull.head_branch}. Open the pull request from another branch.")
    foreign = ForeignPull(number=pull.number, branch=pull.head_branch, base_branch=pull.base_branch)
    return TaskRequest("fix", f"pull-{pull.number}", shapes.as_issue(pull), foreign=foreign)


def _writers(school: School, people: list[str]) -> set[str]:
    return set(filter(school.forge.may_write, list(dict.fromkeys(people))[:_PEOPLE]))


def _predates_the_work(review: PullReview, task: Task | None) -> bool:
    """Whether the published work was begun after the review, by a release that kept no list of reviews."""
    if task is None or task.published is None or task.published.opened:
        return False
    return review.at < task.attempt(task.published.attempt).claim.started


def _is_fix(body: str) -> bool:
    return (parse_command(body) or ("", ""))[0] == "fix"


def _text(body: str) -> str:
    parsed = parse_command(body)
    return shown(parsed[1] if parsed and parsed[0] == "fix" else body)


def _guidance(comment: InlineComment) -> Guidance:
    text = _text(comment.body) or "Fix this."
    if comment.advice:
        text = f"In reply to the automatic review's remark, {comment.advice}\n\n{text}"
    place = f"{comment.path}:{comment.line}" if comment.line else comment.path
    return Guidance(by=f"{comment.author}, on {place}", text=text, path=comment.path, thread=comment.thread)
