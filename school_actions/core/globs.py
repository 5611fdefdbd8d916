"""Path patterns as people write them in config: `vault/**`, `*.pem`, `secrets/`."""

import re
from collections.abc import Iterable

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def _regex(pattern: str) -> str:
    """As in .gitignore: without an inner slash it matches at any depth, and a folder covers its content."""
    pattern = re.sub(r"^\./", "/", pattern.strip().replace("\\", "/")).rstrip("/")
    start = "" if "/" in pattern else "(?:.*/)?"
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", pattern.lstrip("/"))
    return start + "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts) + "(?:/.*)?"


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(re.fullmatch(_regex(pattern), path, re.DOTALL | re.IGNORECASE) for pattern in patterns)
