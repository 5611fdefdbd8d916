"""An issue as the maintainer who labelled it saw it: without what GitHub's page leaves out."""

import re
from collections.abc import Iterator

from school_actions.core.records.issue import Issue

_TAG_CHARACTERS = re.compile("[\U000e0000-\U000e007f]")  # a copy of ASCII that no font draws
_COMMENT = re.compile(r"<!--(?:-?>|.*?(?:-->|\Z))", re.DOTALL)
_NOWHERE = ("", "#")  # a link definition such as `[//]: # (text)` is how Markdown spells a comment


def as_shown(issue: Issue) -> Issue:
    """Only for text that a person read as rendered Markdown. Whoever runs an issue file has its source."""
    lines = re.split(r"\r\n?|\n", _TAG_CHARACTERS.sub("", issue.body))
    if "<!--" in issue.body or "]:" in issue.body:
        for start, end, shown in reversed(list(_blocks_that_hide(lines))):
            lines[start:end] = [shown]
    return issue.but(title=_TAG_CHARACTERS.sub("", issue.title), body="\n".join(lines))


def _blocks_that_hide(lines: list[str]) -> Iterator[tuple[int, int, str]]:
    """From line, to line, and what is shown of them. A comment in code is shown, and may be what the issue is about."""
    from markdown_it import MarkdownIt

    for token in MarkdownIt("commonmark", {"inline_definitions": True}).parse("\n".join(lines)):
        start, end = token.map or (0, 0)
        inline = [child.content for child in token.children or () if child.type == "html_inline"]
        if token.type == "definition" and token.meta["url"] in _NOWHERE:
            yield start, end, ""
        elif token.type == "html_block":
            yield start, end, _COMMENT.sub("", "\n".join(lines[start:end]))
        elif comments := [html for html in inline if html.startswith("<!--")]:
            yield start, end, _without(comments, "\n".join(lines[start:end]))


def _without(comments: list[str], source: str) -> str:
    """The parser gives no place in the source, whose lines may also start with indentation or a quote's `>`."""
    for comment in set(comments):
        source = re.sub(r"\n[ \t>]*".join(re.escape(line.lstrip()) for line in comment.split("\n")), "", source)
    return source
