"""Path patterns as people write them in config: `vault/**`, `*.pem`, `secrets/`, `key[0-9].txt`, `*.{pem,key}`."""

import re
from collections.abc import Iterable
from functools import lru_cache

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}
_SPECIAL = re.compile(r"(\*\*/|\*\*|\*|\?|\[[^\[\]/*?]+\]|\{[^{}]*,[^{}]*\})")


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(_compiled(pattern).fullmatch(path) for pattern in patterns)


@lru_cache(maxsize=256)
def _compiled(pattern: str) -> re.Pattern[str]:
    """Compile a pattern as .gitignore does: at any depth without an inner slash; a folder covers its content."""
    pattern = re.sub(r"^\./", "/", pattern.strip().replace("\\", "/")).rstrip("/")
    start = "" if "/" in pattern else "(?:.*/)?"
    return re.compile(f"{start}{_regex(pattern.lstrip('/'))}(?:/.*)?", re.DOTALL | re.IGNORECASE)


def _regex(pattern: str) -> str:
    parts = _SPECIAL.split(pattern)
    return "".join(_special(part) if place % 2 else re.escape(part) for place, part in enumerate(parts))


def _special(part: str) -> str:
    """Translate a wildcard. Brackets and braces also match themselves, since folders such as `app/[id]` exist."""
    if part in _WILDCARDS:
        return _WILDCARDS[part]
    if part.startswith("{"):
        choices = [_regex(choice.strip()) for choice in part[1:-1].split(",")]
    else:
        negated = part[1] in "!^" and len(part) > 3
        spans = (sorted(span[::2]) for span in re.findall(r".-.|.", part[1 + negated : -1], re.DOTALL))
        choices = [f"[{'^/' * negated}{''.join('-'.join(map(re.escape, span)) for span in spans)}]"]
    return f"(?:{'|'.join([re.escape(part), *choices])})"
