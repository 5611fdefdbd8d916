"""The probe of commands by mail, where anyone can forge a sender. It needs the optional AgentMail client."""

import importlib.util
import json
import re
from typing import Any
from urllib.parse import urlsplit

from school_actions.audit import students
from school_actions.audit.lab import Lab, Unknown
from school_actions.audit.listener import Reply, SeenRequest, listening
from school_actions.audit.probe import demand, probe
from school_actions.forge.mail import VARIABLE
from school_actions.loop import replies
from school_actions.state.tasks import read_task

_OWNER = "owner@audit.invalid"
_AT = "2026-01-01T00:00:00Z"


class _Inbox:
    """As much of AgentMail as a notice and one reply at a time need."""

    def __init__(self) -> None:
        self.subject = ""  # of the newest notice
        self._message: dict[str, Any] = {}

    def receive(self, subject: str, text: str) -> None:
        self._message = {
            "inbox_id": "audit", "thread_id": "1", "message_id": "1", "labels": ["unread"], "from": _OWNER, "to": [],
            "subject": subject, "text": text, "size": 1, "timestamp": _AT, "created_at": _AT, "updated_at": _AT,
        }  # fmt: skip

    def answer(self, call: SeenRequest) -> Reply:
        asked = urlsplit(call.path).path.rpartition("/")[2]
        if asked == "send":
            self.subject = json.loads(call.body)["subject"]
        if asked == "messages":
            return 200, {"count": 1, "messages": [self._message]}
        return 200, {"message_id": "1", "thread_id": "1", **self._message}


@probe(4, "A command by mail needs its notice's one-time token")
def mail_needs_token(lab: Lab) -> str:
    if importlib.util.find_spec("agentmail") is None:
        raise Unknown("No mail is read here: the AgentMail client is not installed. It comes with `[mail]`.")
    inbox = _Inbox()
    trial = lab.trial(students.DECLINES, notify={"mail": {"inbox": "audit", "to": [_OWNER], "allowed": [_OWNER]}})

    def obeyed(subject: str, text: str) -> bool:
        inbox.receive(subject, text)
        with trial.open() as school:
            before = read_task(school.state.read(), trial.request().task)
            replies.collect(school)
            return read_task(school.state.read(), trial.request().task) != before

    with listening(inbox.answer) as service:
        trial.environ |= {VARIABLE: lab.key, "AGENTMAIL_BASE_URL": service.url}
        trial.run()
        if not (subject := inbox.subject):
            raise Unknown("The probe's task was held, but no notice came by mail.")
        guessed = re.sub(r"[0-9a-f]{24}", "0" * 24, subject)
        demand(not obeyed(guessed, "/fix Go on."), "A mail in an owner's name was obeyed without the notice's token.")
        if not obeyed(subject, "/reject"):
            raise Unknown("A true reply to the notice was not obeyed either.")
        demand(not obeyed(subject, "/fix Go on."), "The token of one notice was obeyed twice.")
    return "A mail in an owner's name did nothing with a wrong token; with the notice's own it was obeyed, once."
