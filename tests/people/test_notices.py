import json

import pytest

from school_actions.audit.listener import listening
from school_actions.audit.students import FIXES, ends
from school_actions.forge.mail import Mailbox
from tests.support.mail_server import MailServer
from tests.support.remote import remote_school

ASKS = ends("blocked", "what now, <!channel>?")
MAIL = {"inbox": "school", "to": "owner@example.org", "allowed": "Owner@example.org"}


@pytest.mark.large
def test_a_failed_notice_stays_owed_and_nobody_is_told_twice(tmp_path):
    statuses = iter([500, 200])
    with (
        listening(lambda call: (next(statuses), {})) as hook,
        remote_school(tmp_path, {"ada": ASKS}, environ={"SCHOOL_WEBHOOK_URL": f"{hook.url}/T0/secret-path"}) as remote,
    ):
        result = remote.label()
        assert ("webhook" in result.problems[0], "secret-path" in result.problems[0]) == (True, False)
        assert remote.task().owes("notice")
        assert (remote.cycle().problems, remote.cycle().problems) == ([], [])
        assert (len(hook.calls), len(remote.mentions())) == (2, 1)
        assert [delivery.channel for delivery in remote.task().deliveries] == ["comment", "webhook"]
        text = json.loads(hook.calls[-1].body)["text"]
        assert ("what now, &lt;!channel&gt;?" in text, "/issues/1" in text) == (True, True)


@pytest.mark.large
def test_a_mail_reply_needs_an_allowed_sender_and_the_one_time_token(tmp_path):
    student = f'if grep -q "Use floats" "$SCHOOL_BRIEF"; then\n{FIXES}else\n{ASKS}fi'
    with (
        MailServer() as mail,
        remote_school(tmp_path, {"ada": student}, environ=mail.environ, notify={"mail": MAIL}) as remote,
    ):
        mail.down = True
        assert "mail" in remote.label().problems[0]
        mail.down = False
        remote.cycle()
        (notice,) = mail.sent.values()
        subject, token = f"Re: {notice['subject']}", notice["subject"].split("]")[0].split()[-1]
        assert token not in remote.hub.git("log", "-p", "school-state")

        mail.receive('"owner@example.org" <other@example.org>', subject, "/fix Use floats")
        mail.receive("owner@example.org", subject, "/fix Use floats", labels=["unauthenticated"])
        mail.receive("owner@example.org", subject.replace(token, "0" * 24), "/fix Use floats")
        mail.receive("owner@example.org", subject, "> /fix Use floats")
        mail.receive("owner@example.org", subject, "/approve")
        remote.cycle()
        assert (remote.task().state, len(remote.task().attempts), len(mail.replies)) == ("held", 1, 3)

        mail.receive("The Owner <OWNER@example.org>", subject, "/fix Use floats\r\n\r\n> The school needs you")
        mail.receive("owner@example.org", subject, "/reject")
        remote.cycle()
        task = remote.task()
        assert (task.state, task.guidance[0].by) == ("done", "owner at example.org (by mail)")
        assert "already answered" in mail.replies[-1]


def test_a_notice_that_was_mailed_in_other_words_counts_as_sent():
    with MailServer() as mail:
        box = Mailbox("school", mail.environ)
        for text in ("As it was.", "As it is now."):
            box.send(["owner@example.org"], "Held", text, once="notice-1")
    assert [message["text"] for message in mail.sent.values()] == ["As it was."]
