"""The repository's pull request template, with our description in it."""

import itertools
import re
from collections.abc import Iterable

_PLACES = (".github/", "", "docs/")  # in the order in which GitHub looks
_NAME = re.compile(r"(?i)pull_request_template(?:\.md|\.txt)?")
_DESCRIPTION = re.compile(r"(?i)descri|summary|overview|what|changes")
_TICKED = re.compile(r"(?m)^([ \t>]*(?:[-*+]|\d+[.)])[ \t]+)\[[xX]\]")


def find(paths: Iterable[str]) -> str | None:
    """The path of the template that GitHub would offer."""
    named = [path for path in paths if _NAME.fullmatch(path.rpartition("/")[2])]
    for place in _PLACES:
        for path in named:
            if path[: path.rfind("/") + 1] == place:
                return path
    return None


def fill(template: str, body: str) -> str:
    """Keep every section, put the body under the one that asks for a description or else first, and tick no box."""
    from markdown_it import MarkdownIt

    lines = _TICKED.sub(r"\1[ ]", template).split("\n")
    tokens = MarkdownIt("commonmark").parse("\n".join(lines))
    at = 0
    for opening, heading in itertools.pairwise(tokens):
        if opening.type == "heading_open" and opening.map:
            at = opening.map[1] if _DESCRIPTION.search(heading.content) else 0
            break  # a later section would push what matters off the first screen
    return "\n\n".join(filter(None, ["\n".join(lines[:at]).strip(), body, "\n".join(lines[at:]).strip()]))
