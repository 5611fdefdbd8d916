"""The one redactor for everything that is stored or published."""

import bisect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any, Literal, Self, TypeVar, get_args, get_origin

from pydantic import BaseModel

from school_actions.core import secret_shapes, secret_values
from school_actions.core.records.base import IDENTIFIER
from school_actions.core.secret_shapes import Span

R = TypeVar("R", bound=BaseModel)
REDACTED, EMAIL, HOME = "[redacted]", "[email]", "~"
NOT_SECRET = "If that is no secret, run the school without it in the environment."
_PASSES = 8


def _nothing(value: str) -> bool:
    return False


class Sanitiser:
    """With `personal=False` it removes secrets only, and leaves e-mail addresses and home paths.

    `is_public` says whether the repository already holds a value, as when a project's name is its database's
    password. It is asked only about a value that turns up, so it may be slow.
    """

    def __init__(
        self, secrets: Iterable[str] = (), home: str = "", is_public: Callable[[str], bool] = _nothing
    ) -> None:
        self._home, self._is_public = home.rstrip("/"), cache(is_public)
        self._keys = {part for secret in secrets for part in secret_values.parts(secret)}  # redacted even if public
        self._sources = dict.fromkeys(self._keys, "a key of this run")  # of each value, for a person
        self.task_ids: set[str] = set()  # left whole, since a person copies them into the next command

    @classmethod
    def from_environment(
        cls, environ: Mapping[str, str], names: Iterable[str] = (), is_public: Callable[[str], bool] = _nothing
    ) -> Self:
        """Know the values of the named variables, of all whose name marks them as secret, and passwords in URLs."""
        named = set(names)
        made = cls([environ[name] for name in named & environ.keys()], environ.get("HOME", ""), is_public)
        for name, value in environ.items():
            for password in secret_values.passwords_in(value):
                made._sources |= dict.fromkeys(secret_values.parts(password), f"the password in {name}")
            if name in named or secret_values.is_secret_name(name):
                made._sources |= dict.fromkeys(secret_values.parts(value), f"the value of {name}")
        return made

    def knowing(self, secrets: Iterable[str]) -> Self:
        made = type(self)(secrets, self._home)
        made._is_public = self._is_public
        made.task_ids = self.task_ids
        made._keys |= self._keys
        made._sources |= self._sources
        return made

    @cached_property
    def _forms(self) -> dict[str, frozenset[str]]:
        return {secret: frozenset(secret_values.forms(secret)) for secret in self._sources}

    def text(self, text: str, *, personal: bool = True) -> str:
        # Blanking one thing can expose the edge of another, so this repeats until nothing changes.
        for _ in range(_PASSES):
            before = text
            text = _blank(text, [*self._values(text), *secret_shapes.secrets(text)], REDACTED)
            if personal:
                text = _blank(text, _outside_test_ids(text, self._homes(text)), HOME)
                text = _blank(text, _outside_test_ids(text, secret_shapes.addresses(text)), EMAIL)
            if text == before:
                return text
        return REDACTED  # only text built to unravel a piece at a time gets here

    def _values(self, text: str) -> Iterator[Span]:
        """Find the run's secrets. A real key that somebody committed is public, but is still not repeated."""
        for secret, spans in secret_values.occurrences(text, self._forms):
            if secret in self._keys or secret_values.looks_generated(secret):
                yield from spans
            elif not self._is_public(secret):
                ids = [found.span() for task in self.task_ids for found in re.finditer(re.escape(task), text)]
                yield from (span for span in spans if not any(a <= span[0] and span[1] <= b for a, b in ids))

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
        """Sanitise the text in a record, and none of its identifiers."""
        clean: R = rewritten(record, lambda text: self.text(text, personal=personal))
        return clean

    def secret_in(self, data: bytes) -> str | None:
        """Say which of the run's secrets is in the data, in any form, unless the repository already holds it."""
        text = data.replace(b"\0", b"").decode(errors="replace")  # without NULs, UTF-16 reads as ASCII
        for secret, _ in secret_values.occurrences(text, self._forms):
            if not self._is_public(secret):
                return self._sources[secret]
        return None

    def holds_secret(self, data: bytes) -> bool:
        return self.secret_in(data) is not None


def rewritten(value: Any, change: Callable[[str], str]) -> Any:
    """Apply `change` to all text in a record. Names, fixed words and the keys of mappings stay as they are."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, BaseModel):
        fields = {name: rewritten(getattr(value, name), change) for name in _text_fields(type(value))}
        return value.model_copy(update=fields)
    if isinstance(value, dict):
        return {key: rewritten(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(rewritten(item, change) for item in value)
    return value


@cache
def _text_fields(kind: type[BaseModel]) -> list[str]:
    fields = kind.model_fields.items()
    return [name for name, field in fields if IDENTIFIER not in field.metadata and _holds_text(field.annotation)]


def _holds_text(annotation: Any) -> bool:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Literal or IDENTIFIER in parts:
        return False
    if origin is None:
        return annotation not in (int, float, bool, type(None))
    return any(map(_holds_text, parts))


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
