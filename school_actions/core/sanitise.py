"""The one redactor for everything that is stored or published."""

import bisect
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self, TypeVar

from pydantic import BaseModel

from school_actions.core import secret_shapes, secret_values
from school_actions.core.secret_shapes import Span

R = TypeVar("R", bound=BaseModel)
REDACTED, EMAIL, HOME = "[redacted]", "[email]", "~"
_PASSES = 8


class Sanitiser:
    """With `personal=False` it removes secrets only, and leaves e-mail addresses and home paths."""

    def __init__(self, secrets: Iterable[str] = (), home: str = "") -> None:
        self._secrets = {part for secret in secrets for part in secret_values.parts(secret)}
        self._home = home.rstrip("/")

    @classmethod
    def from_environment(cls, environ: Mapping[str, str], names: Iterable[str] = ()) -> Self:
        """Know the values of the named variables, of all whose name marks them as secret, and passwords in URLs."""
        named = set(names)
        values = [value for name, value in environ.items() if name in named or secret_values.is_secret_name(name)]
        passwords = [each for value in environ.values() for each in secret_values.passwords_in(value)]
        return cls(values + passwords, environ.get("HOME", ""))

    def knowing(self, secrets: Iterable[str]) -> Self:
        return type(self)([*self._secrets, *secrets], self._home)

    @cached_property
    def _forms(self) -> frozenset[str]:
        return frozenset(form for secret in self._secrets for form in secret_values.forms(secret))

    def text(self, text: str, *, personal: bool = True) -> str:
        # Blanking one thing can expose the edge of another, so this repeats until nothing changes.
        for _ in range(_PASSES):
            before = text
            text = _blank(text, [*secret_values.occurrences(text, self._forms), *secret_shapes.secrets(text)], REDACTED)
            if personal:
                text = _blank(text, _outside_test_ids(text, self._homes(text)), HOME)
                text = _blank(text, _outside_test_ids(text, secret_shapes.addresses(text)), EMAIL)
            if text == before:
                return text
        return REDACTED  # only text built to unravel a piece at a time gets here

    def _homes(self, text: str) -> list[Span]:
        spans = list(secret_shapes.homes(text))
        if self._home.count("/") > 1 and self._home in text:
            own = re.finditer(rf"{secret_shapes.PATH_START}{re.escape(self._home)}(?![\w-])", text)
            spans += [found.span() for found in own]
        return spans

    def data(self, value: Any, *, personal: bool = True) -> Any:
        """Sanitise every string in JSON-like data."""
        if isinstance(value, str):
            return self.text(value, personal=personal)
        if isinstance(value, dict):
            # A key loses only secrets: two addresses would otherwise become one key.
            return {self.data(key, personal=False): self.data(item, personal=personal) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self.data(item, personal=personal) for item in value]
        return value

    def record(self, record: R, *, personal: bool = True) -> R:
        return type(record).model_validate(self.data(record.model_dump(mode="json"), personal=personal))

    def holds_secret(self, data: bytes) -> bool:
        """Whether one of the run's real secret values is in the data, in any form that `text` would blank."""
        text = data.replace(b"\0", b"").decode(errors="replace")  # without NULs, UTF-16 reads as ASCII
        return any(secret_values.occurrences(text, self._forms))


def _blank(text: str, spans: Iterable[Span], mark: str) -> str:
    """Replace the spans with a mark. Those that overlap become one, so that no end of either is left."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            if secret_shapes.in_escape(text, start):  # half an escape would break JSON
                start -= 1
            pieces += [text[done:start], mark]
        done = max(done, end)
    return "".join(pieces) + text[done:]


def _outside_test_ids(text: str, spans: Iterable[Span]) -> list[Span]:
    found = list(spans)
    edges = [edge for span in secret_shapes.test_cases(text) for edge in span] if found else []
    return [span for span in found if bisect.bisect_right(edges, span[0]) % 2 == 0]
