"""Deciding what a pull request is held to, and what it may be given. None of its code or config is read here."""

import contextlib
from collections.abc import Sequence

from school_actions.core import privacy
from school_actions.core.admission import Refusal
from school_actions.core.commands import CHORE
from school_actions.core.errors import InputError
from school_actions.core.records.issue import Issue
from school_actions.forge.base import Pull
from school_actions.forge.subjects import Subject
from school_actions.loop import review_budget
from school_actions.loop.gating.ticket import Ticket
from school_actions.runtime import rebasing
from school_actions.runtime.school import School
from school_actions.state import tasks
from school_actions.state.snapshot import Unreadable

# Some agents open their pull requests in a person's name, and are known only by their branches.
_AGENTS_BRANCHES = ("school/", "claude/", "codex/", "copilot/", "cursor/", "devin/")
_FORK = "Or have this fork judged: dispatch school-gate with `pull` and `commit`."


def is_agents(pull: Pull, dependency_bots: Sequence[str]) -> bool:
    known = {name.casefold().removesuffix("[bot]") for name in dependency_bots}
    other_bot = pull.author_is_bot and pull.author.casefold().removesuffix("[bot]") not in known
    return other_bot or pull.head_branch.startswith(_AGENTS_BRANCHES)


def is_trusted(subject: Subject) -> bool:
    """Whether a job that runs this commit may hold a secret. To queue a fork is a maintainer's word too."""
    return not subject.pull.fork or subject.vouched or subject.queued


def issue_of(pull: Pull) -> Issue:
    return Issue(title=pull.title, body=pull.body, labels=list(pull.labels))


def plan(school: School, subject: Subject, reviewed: bool) -> Ticket:
    """`reviewed`: the commit's review is settled. Reserves what the judges may cost, if they are to run."""
    config, pull = school.config, subject.pull
    agents = any(is_agents(twin, config.verify.dependency_bots) for twin in subject.twins)
    if (base := school.tip_of(pull.base_branch)) is None:
        raise InputError(f"The base branch of #{pull.number} is gone. Give the pull request another.")
    task = None
    with contextlib.suppress(Unreadable):  # damaged state must not stop the tests on a pull request
        task = None if pull.fork else tasks.of_branch(school.state.read(), pull.head_branch)
    sensitive = privacy.is_sensitive(config.sensitive, issue_of(pull), files=school.trees.entries(base))
    needs_secrets = bool(config.verify.fetch) or school.trees.read(school.policy, ".gitmodules") is not None
    proven = task.attempt(task.published.attempt).gate if task and task.published else None
    ticket = Ticket(
        pull=pull.number,
        head=subject.head,
        base=base,
        policy=school.policy,
        queued=subject.queued,
        proof=agents or config.verify.proof == "everyone",
        private=needs_secrets and is_trusted(subject),
        sensitive=sensitive or bool(task and task.sensitive),
        chore=issue_of(pull).has_label(CHORE) or bool(proven and proven.chore),
    )
    direct = bool(task and task.published and task.attempt(task.published.attempt).claim.mode == "direct-PR")
    judged = config.review.pulls == "everyone" or (config.review.pulls == "agents" and agents)
    if reviewed:
        return ticket.but(review="settled")
    if not (direct or judged):
        return ticket
    if subject.queued:
        return ticket.but(review="carried")
    if direct:
        return ticket.but(review="person", why="A person approves in the judges' place.")
    if not is_trusted(subject):
        return ticket.but(review="person", why=_FORK)
    usd = review_budget.reserve(school)
    if isinstance(usd, Refusal):
        return ticket.but(review="person", why=usd.reason)
    return ticket.but(review="judges", usd=usd, reservation=review_budget.key_of(school))


def merged(school: School, ticket: Ticket) -> str:
    """What merging would give, so that a branch is not blamed for what the base gained after it began."""
    rebasing.fork_point(school, ticket.base, ticket.head)  # fetches the history that the merge needs
    return school.trees.merged(ticket.base, ticket.head)
