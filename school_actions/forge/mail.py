"""AgentMail, through its own client, which is an optional install."""

import contextlib
import hashlib
import hmac
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from email.utils import getaddresses

from school_actions.forge.base import ForgeError

VARIABLE = "AGENTMAIL_API_KEY"
_AT_ONCE = 20


@dataclass(frozen=True)
class Email:
    id: str
    sender: str | None  # the one address it came from; None if that is unclear or did not pass SPF or DKIM
    subject: str
    text: str  # without what it quotes


class Mailbox:
    def __init__(self, inbox: str, environ: Mapping[str, str]) -> None:
        self._inbox, self._key = inbox, environ.get(VARIABLE, "").strip()
        if not self._key:
            raise ForgeError(f"notify.mail is configured, but {VARIABLE} is not set. Add that secret.")
        try:
            from agentmail import AgentMail
            from agentmail.environment import AgentMailEnvironment
        except ImportError as error:
            raise ForgeError("The AgentMail client is not installed. Install school-actions with `[mail]`.") from error
        url = environ.get("AGENTMAIL_BASE_URL")
        where = AgentMailEnvironment(http=url, websockets=url) if url else AgentMailEnvironment.PROD
        self._messages = AgentMail(api_key=self._key, environment=where, timeout=20).inboxes.messages

    def token(self, subject: str) -> str:
        """A secret token for the subject. It is derived and never stored, since the state branch may be public."""
        return hmac.new(self._key.encode(), subject.encode(), hashlib.sha256).hexdigest()[:24]

    def send(self, to: Sequence[str], subject: str, text: str, once: str) -> None:
        """Send a message, once for each value of `once` however often it is asked."""
        from agentmail.errors import ConflictError

        # A conflict says that `once` has been sent already, in other words.
        with _explained(), contextlib.suppress(ConflictError):
            self._messages.send(self._inbox, to=list(to), subject=subject, text=text, idempotency_key=once)

    def unread(self) -> list[Email]:
        with _explained():
            listed = self._messages.list(self._inbox, labels=["unread"], limit=_AT_ONCE).messages
            messages = [self._messages.get(self._inbox, item.message_id) for item in reversed(listed)]
        emails = []
        for message in messages:
            senders = getaddresses([message.from_])
            trusted = len(senders) == 1 and "unauthenticated" not in message.labels
            sender = senders[0][1].lower() if trusted else None
            text = message.extracted_text or message.text or ""
            emails.append(Email(message.message_id, sender, message.subject or "", text))
        return emails

    def close(self, email: Email, reply: str | None) -> None:
        with _explained():
            self._messages.update(self._inbox, email.id, remove_labels=["unread"])
            if reply:
                self._messages.reply(self._inbox, email.id, text=reply)


@contextlib.contextmanager
def _explained() -> Iterator[None]:
    import httpx
    from agentmail.core.api_error import ApiError
    from agentmail.core.parse_error import ParsingError

    try:
        yield
    except ApiError as error:
        fix = f"Check {VARIABLE} and notify.mail.inbox." if error.status_code in (401, 403, 404) else "Try again later."
        raise ForgeError(f"AgentMail answered {error.status_code}. {fix}") from None
    except (httpx.HTTPError, ParsingError) as error:
        raise ForgeError(f"AgentMail gave no usable answer ({type(error).__name__}).") from None
