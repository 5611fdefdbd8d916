"""The action `gate`: the four parts of school-gate.yml. `find` and `post` write, and run nothing that they fetch."""

from contextlib import AbstractContextManager

from school_actions.cli.steps.step import JobStep
from school_actions.cli.steps.work import show_gate
from school_actions.core import views
from school_actions.core.errors import InputError
from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.core.records.gate import Gate
from school_actions.core.text import code, inline
from school_actions.core.visible import as_shown
from school_actions.forge.events import Event
from school_actions.forge.github import GitHubForge
from school_actions.forge.subjects import Subject, locate
from school_actions.gate.terms import Terms
from school_actions.loop import review_budget
from school_actions.loop.gating import plan, posting, replaced, statuses
from school_actions.loop.gating.ticket import Answer, Ticket, brief, decode, encode, needed, words_of
from school_actions.runtime import audience
from school_actions.runtime.school import School, open_school
from school_actions.stages.verify import examine


def gate(step: JobStep) -> int:
    parts = {"find": _find, "verify": _verify, "review": _review, "post": _post}
    if step.input("part") not in parts:
        raise InputError(f"The input `part` is {step.input('part')!r}. Give one of {', '.join(parts)}.")
    forge = step.github()
    assert isinstance(forge, GitHubForge)
    return parts[step.input("part")](step, forge)


def _find(step: JobStep, forge: GitHubForge) -> int:
    if (subject := _subject(step, forge)) is None:
        step.note("notice", "There is nothing to gate: no open pull request waits at this commit.")
        return 0
    with _open(step, forge) as school:
        settled = posting.post(school, subject.head, statuses.running())
        if settled == {VERIFY, REVIEW}:
            step.note("notice", f"{subject.head[:10]} has the school's own verdict or a person's approval. It stands.")
            return 0
        ticket = plan.plan(school, subject, reviewed=REVIEW in settled)
    step.out.say(f"Gating #{ticket.pull} at {ticket.head[:10]}, merged into {ticket.base[:10]}.")
    step.output(ticket=encode(ticket), verify="private" if ticket.private else "plain", judge=ticket.review == "judges")
    return 0


def _verify(step: JobStep, forge: GitHubForge) -> int:
    """Succeeds whatever the verdict, which is for `post` to turn into a status."""
    ticket = needed(Ticket, step.input("ticket"))
    with _open(step, forge, ticket.policy) as school:
        if replaced.is_replaced(school, ticket):
            step.note("notice", replaced.REPLACED)
            return 0
        with replaced.watching(school, ticket) as stop:
            found = examine(school, ticket.base, plan.merged(school, ticket), Terms(ticket.chore), stop=stop)
        show_gate(step, audience.for_log(school, found, ticket.sensitive))
        found = audience.for_log(school, found, sensitive=False)
    step.output(gate=encode(brief(found)))
    return 0


def _review(step: JobStep, forge: GitHubForge) -> int:
    from school_actions.cli.review import announce_review
    from school_actions.loop.standalone_review import review_change

    ticket = needed(Ticket, step.input("ticket"))
    with _open(step, forge, ticket.policy) as school:
        if replaced.is_replaced(school, ticket):
            step.note("notice", replaced.REPLACED)
            step.output(review=encode(Answer(status="stopped", words=replaced.REPLACED, usd=0)))
            return 0
        found = needed(Gate, step.input("gate"))
        if ticket.review != "judges" or not review_budget.is_live(school):
            raise InputError("This run has no leave to pay the judges. Re-run all jobs, or dispatch the workflow.")
        if (found.base, found.tree) != (ticket.base, plan.merged(school, ticket)) and found.tree is not None:
            raise InputError("The verdict is about another tree than this commit gives. Re-run all jobs.")
        issue = school.sanitiser.record(as_shown(plan.issue_of(forge.pull(ticket.pull))), personal=False)
        entire, review = review_change(school, found, issue, ticket.usd, sensitive=ticket.sensitive)
        entire, review = (views.public(entire, ticket.sensitive), views.public(review, ticket.sensitive))
        review = school.sanitiser.record(review, personal=False)
    spend = entire.spend + review.spend
    step.output(review=encode(Answer(status=review.status, words=words_of(review), usd=spend.usd)))
    announce_review(review, entire, spend, step.environ, step.out)
    step.out.say(f"Review: {review.status}.")
    return 0


def _post(step: JobStep, forge: GitHubForge) -> int:
    """Whatever an earlier job did not hand over is an error. The run is red unless the statuses pass or wait."""
    ticket, answer = decode(Ticket, step.input("ticket")), decode(Answer, step.input("review"))
    with _open(step, forge, configured=False) as school:
        if ticket is None:
            if subject := _subject(step, forge):
                posting.post(school, subject.head, statuses.not_started())
            return 1
        before = posting.standing(school, forge.pull(ticket.pull).head) if ticket.queued else {}
        posting.post(school, ticket.head, statuses.concluded(ticket, decode(Gate, step.input("gate")), answer, before))
        if ticket.usd:
            unspent = step.input("review_job") == "skipped"
            review_budget.settle(school, ticket.reservation, 0 if unspent else answer.usd if answer else None)
        if replaced.is_replaced(school, ticket):
            step.note("notice", replaced.REPLACED)
            return 0
        now = [status for name, status in posting.standing(school, ticket.head).items() if name in (VERIFY, REVIEW)]
    step.summarise("\n".join(f"- {code(each.context)}: {each.state}. {inline(each.description)}" for each in now))
    for each in now:
        step.note("notice" if each.state == "success" else "warning", f"{each.context}: {each.description}")
    return int(any(each.state in ("failure", "error") for each in now))


def _subject(step: JobStep, forge: GitHubForge) -> Subject | None:
    return locate(forge, Event.read(step.environ), step.input("pull"), step.input("commit"))


def _open(
    step: JobStep, forge: GitHubForge, policy: str | None = None, configured: bool = True
) -> AbstractContextManager[School]:
    return open_school(step.repo, step.environ, step.out.say, forge=forge, policy=policy, configured=configured)
