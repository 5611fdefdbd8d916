"""The real key: where it comes from, and keeping it out of everything that a client sees."""

import json
import os
import re
import threading
from collections.abc import Mapping
from urllib.parse import quote

from school_actions.core.config.models import Model
from school_actions.core.errors import SchoolError
from school_actions.core.text import lenient, one_line
from school_actions.gateway import identity
from school_actions.gateway.endpoint import is_vendor
from school_actions.host import places, process

COMMAND_SECONDS = 30
_PLACEHOLDER = 8  # a shorter key, such as `ollama` or `none`, is a word that a model may need to write


class NoKey(SchoolError):
    """The key could not be had. The message never holds any of it."""


def key_variable(model: Model) -> str | None:
    """The variable that the key is read from; None if it is got in another way, or the endpoint gets no key."""
    if model.key_command or model.identity:
        return None
    return model.key_env or (f"{model.api.upper()}_API_KEY" if is_vendor(model) else None)


class Key:
    def __init__(self, model: Model, environ: Mapping[str, str]) -> None:
        self._model, self._environ = model, environ
        self._lock = threading.Lock()
        self.value: str | None = None
        self.seen: list[str] = []  # every value that it has had

    def load(self) -> None:
        if self._model.key_command:
            value, source = self._printed(self._model.key_command), "What key_command printed"
        elif self._model.identity:
            value, source = self._exchanged(), "What the provider gave for `identity`"
        elif name := key_variable(self._model):
            value, source = lenient(os.fsencode(self._environ.get(name, ""))).strip(), name
            if not value:
                raise NoKey(f"{name} is not set. Export it, or on GitHub add it as a secret and pass it to the job.")
        else:
            return
        if value not in self.seen:
            self.seen = [*self.seen, value]
        if not re.fullmatch(r"[!-~]+", value):
            raise NoKey(f"{source} is not a key: it holds a space, a line break or a special character. Set it again.")
        self.value = value

    def renew(self, refused: str | None) -> bool:
        """Whether there is now another key than the refused one: those that come from no variable expire."""
        with self._lock:
            if (self._model.key_command or self._model.identity) and self.value == refused:
                try:
                    self.load()
                except NoKey:
                    return False
            return self.value != refused

    def advice(self) -> str:
        if self._model.key_command:
            return "Check what its key_command prints."
        if self._model.identity:
            return "Check what the service account of its `identity` may do."
        if name := key_variable(self._model):
            return f"Put a valid key in {name}, or set the model's `auth` to the header that the provider reads."
        return "No key was sent: name the variable that holds one in the model's key_env."

    def scrub(self, data: bytes, *, shortest: int = _PLACEHOLDER) -> bytes:
        for value in self.seen:
            if len(value) >= shortest:
                escaped = json.dumps(value)[1:-1]
                for form in (value, escaped, escaped.replace("/", "\\/"), quote(value, safe="")):
                    data = data.replace(form.encode(errors="replace"), b"[redacted]")
        return data

    def quote(self, message: str) -> str:
        """A provider's words for a person, without the key or the half-masked copy that some providers echo."""
        text = self.scrub(message.encode(errors="replace"), shortest=4).decode()
        return re.sub(r"[\w-]*\*{3,}[\w-]*", "[redacted]", one_line(text, 300))

    def _exchanged(self) -> str:
        try:
            token = identity.job_token(self._model, self._environ)
            self.seen = [*self.seen, token]
            return identity.exchange(self._model, token)
        except identity.NoIdentity as error:
            raise NoKey(self.quote(str(error))) from None

    def _printed(self, command: str) -> str:
        # In an empty folder, so that it cannot pick up a program from a checkout, which may be a candidate's.
        with places.scratch() as folder:
            done = process.run(["/bin/sh", "-c", command], env=self._environ, seconds=COMMAND_SECONDS, cwd=folder)
        lines = done.stdout.strip().splitlines()
        if done.ok and lines:
            return lines[0].strip()  # password managers print notes below the secret
        if done.ended == "timeout":
            raise NoKey(f"key_command did not finish in {COMMAND_SECONDS} s. It must not wait for a person.")
        self.seen = [*self.seen, *(line.strip() for line in lines[:1])]
        cause = "printed nothing" if done.ok else f"exited with {done.code}"
        said = f" ({self.quote(done.stderr)})" if done.stderr.strip() else ""
        raise NoKey(f"key_command {cause}{said}. It must print the key; it starts in an empty folder.")
