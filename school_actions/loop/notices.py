"""The ways in which a notice reaches a person."""

from collections.abc import Callable

from school_actions.core.prose import comments
from school_actions.core.records.task import Attempt, Owed, Task
from school_actions.core.text import clip, defuse, fenced, one_line
from school_actions.forge import webhook
from school_actions.forge.mail import Mailbox
from school_actions.runtime.school import School
from school_actions.state import patches

Send = Callable[[Owed], None]
_REPLY = "To answer, reply with /approve, /reject or /fix <text> as your first line. Keep the subject; it works once."


def channels(school: School, task: Task, whole: Attempt | None) -> dict[str, Send]:
    """By name. A sender raises SchoolError if it did not get through."""
    clean, settings = school.sanitiser.text, school.config.notify
    on_github = bool(task.issue.number) and school.forge.name == "github"

    def comment(owed: Owed) -> None:
        assert task.issue.number
        # The issue is where a sensitive task's text already stands, so the student's question may go there.
        text = clean(owed.text + (f"\n{whole.summary}" if task.sensitive and whole else ""))
        last = whole or (task.attempts[-1] if task.attempts else None)
        asked = last and last.work and last.outcome == "declined" and (whole or last.summary in owed.text)
        question = clean(last.work.message) if asked and last and last.work else ""
        body = comments.notice(task, text, settings.owners, links(school, task), question)
        school.forge.tell(task.asked_on or task.issue.number, owed.key, body)

    def terminal(owed: Owed) -> None:
        if owed.text != task.reason:  # the reason is the command's own result
            school.say(f"warning: {owed.text}")

    def plain(owed: Owed) -> str:
        remote = school.forge.remote
        link = f"{remote.url.removesuffix('.git')}/issues/{task.issue.number}" if remote and on_github else ""
        step = comments.next_step(task, on_github=on_github) if owed.text == task.reason else ""
        lines = [f"The school needs you for {task.id}: {one_line(task.issue.title)}", clip(owed.text, 2000), step, link]
        return clean("\n".join(filter(None, lines)))

    def post(owed: Owed) -> None:
        webhook.post(school.environ[webhook.VARIABLE].strip(), defuse(plain(owed)))

    def mail(owed: Owed) -> None:
        assert settings.mail
        box = Mailbox(settings.mail.inbox, school.environ)
        token = mail_token(box, task, owed.key)
        text = plain(owed) + (f"\n\n{_REPLY}" if settings.mail.allowed else "")
        subject = f"[school {task.id} {token}] {clean(one_line(task.issue.title, 80))}"
        box.send(settings.mail.to, subject, text, once=box.token(f"send {token}"))

    found: dict[str, Send] = {"comment": comment} if on_github else {"terminal": terminal}
    found |= {"webhook": post} if school.environ.get(webhook.VARIABLE, "").strip() else {}
    return found | ({"mail": mail} if settings.mail else {})


def mail_token(box: Mailbox, task: Task, key: str) -> str:
    return box.token(f"{task.id} {task.created.timestamp()} {key}")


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
