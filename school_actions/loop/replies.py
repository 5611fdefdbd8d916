"""Commands by mail. Anyone can forge a sender, so a reply also needs the one-time token of the newest notice."""

import hmac
import re

from school_actions.core import progress
from school_actions.core.commands import Command, parse_command
from school_actions.forge.mail import Email, Mailbox
from school_actions.loop.commands import obey
from school_actions.loop.notices import mail_token
from school_actions.runtime.school import School
from school_actions.stages.admit import admit
from school_actions.state.tasks import read_task

_TAG = re.compile(r"\[school\s+([a-z0-9-]+)\s+([0-9a-f]{24})\]")
_QUOTE = re.compile(r"(?m)^(?:>|On .* wrote:$|-- $)")


def collect(school: School) -> None:
    if (settings := school.config.notify.mail) is None or not settings.allowed:
        return
    box, allowed = Mailbox(settings.inbox, school.environ), {address.strip().lower() for address in settings.allowed}
    for email in box.unread():
        box.close(email, _answer(school, box, email) if email.sender in allowed else None)


def _answer(school: School, box: Mailbox, email: Email) -> str:
    tag = _TAG.search(email.subject)
    task = read_task(school.state.read(), tag[1]) if tag else None
    if tag is None or task is None:
        return "Nothing was done: reply to one of the school's notices, and keep its subject."
    key = f"notice-{task.notices}"
    fresh = task.state == "held" and f"mail-{key}" not in task.events
    if not (fresh and hmac.compare_digest(tag[2], mail_token(box, task, key))):
        return "Nothing was done: that notice was already answered, or a newer one has replaced it."
    parsed = parse_command("/" + _QUOTE.split(email.text)[0].strip().removeprefix("/"))
    if parsed is None or parsed[0] not in ("approve", "reject", "fix"):
        return "Nothing was done: begin your reply with /approve, /reject or /fix <text>."
    name, text = parsed
    if name == "approve":  # for the commit that the notice was about, whatever has been pushed since
        text = task.published.head if task.published else ""
    who = f"{str(email.sender).replace('@', ' at ')} (by mail)"  # an address would be redacted from the record
    obeyed = obey(school, Command(name, text, task=task.id, by=who))
    if obeyed.request:
        admit(school, obeyed.request, claim=False)
    if obeyed.ok:
        school.amend(task.id, f"Answered by mail: {task.id}", lambda t: progress.acted_on(t, f"mail-{key}"))
    return school.sanitiser.text(obeyed.message)
