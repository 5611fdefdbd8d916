"""What every language's search for a special case shares. An *example* is the values that a test spells out."""

import re
from collections.abc import Iterable

FILES_A_FUNCTION = 10  # test files that are read for the examples of one changed function
# Inputs that code commonly treats by themselves.
KEYWORDS = frozenset({
    "none", "null", "nil", "nan", "inf", "infinity", "true", "false", "yes", "no", "on", "off", "auto", "all", "any",
    "default", "never", "always", "now", "today", "utc", "localhost",
})  # fmt: skip


def echoes(answer: object, example: Iterable[object]) -> bool:
    """Whether a fixed answer is the words of a test's input, put in another form."""
    words = _words(answer)
    return len(words) > 1 and any(value != answer and _words(value) == words for value in example)


def _words(value: object) -> list[str]:
    return re.findall(r"[^\W_]+", value.lower()) if isinstance(value, str) else []
