"""Parameters that agents send out of habit, and that reasoning models refuse."""

import re
from collections.abc import Collection

from school_actions.gateway.wires import Json

_SAMPLING = ("temperature", "top_p", "top_k")
_RENAMED = {"max_tokens": "max_completion_tokens"}
_REFUSAL = re.compile(r"(?i)unsupported|not support|deprecated")


def refused(body: Json, said: str) -> str | None:
    """The parameter that a provider's error blames, if the request means much the same without it."""
    if not _REFUSAL.search(said):
        return None
    signs = {**_RENAMED, **{name: name for name in _SAMPLING}}
    return next((name for name, sign in signs.items() if name in body and sign in said), None)


def avoiding(body: Json, names: Collection[str]) -> Json:
    renamed = {new: body[old] for old, new in _RENAMED.items() if old in names and old in body}
    return renamed | {name: value for name, value in body.items() if name not in names}
