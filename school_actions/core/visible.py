"""Markdown as the maintainer who read it on GitHub saw it. It is rendered, and only the page's text is kept."""

import html
import re
from collections.abc import Sequence
from html.parser import HTMLParser
from typing import Any

from school_actions.core.records.issue import Issue
from school_actions.core.text import fenced

# A copy of ASCII that no font draws, and runs of other blank characters, which can spell a text in bits.
_UNDRAWN = re.compile(
    "[\U000e0000-\U000e007f]|[\u00ad\u180e\u200b-\u200f\u2060-\u2064\ufe00-\ufe0f\ufeff\U000e0100-\U000e01ef]{3,}"
)
# Elements whose content a browser, or GitHub's filter before it, does not show as text.
_UNSHOWN = "math noscript rp svg template video"
_ESCAPED = re.compile(
    r"(?i)<(?=/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext)[\s/>])"
)  # by GFM
_EMPTY = "area base br col embed hr img input link meta source track wbr"  # which have no end tag
_PARAGRAPHS = "blockquote details div dl hr ol p pre section summary table ul h1 h2 h3 h4 h5 h6"
_DEEPEST = 200  # elements inside one another


def as_shown(issue: Issue) -> Issue:
    """Keep what GitHub's page shows of an issue. Whoever runs an issue file has read its source instead."""
    return issue.but(title=_UNDRAWN.sub("", issue.title), body=shown(issue.body))


def shown(markdown: str) -> str:
    """Return the text of the rendered page, in plain Markdown: with code, lists and tables, and with no attribute."""
    return _UNDRAWN.sub("", "".join(_render(markdown).pieces)).strip("\n")


def links(markdown: str) -> list[str]:
    """Return the addresses of the links on the page. They are not shown, so they are no text for a model."""
    return _render(markdown).links


def images(markdown: str) -> list[str]:
    """Return the addresses of the images on the page, which `shown` marks as `[image]`."""
    return _render(markdown).images


def _render(markdown: str) -> "_PageText":
    from markdown_it import MarkdownIt
    from mdit_py_plugins.footnote import footnote_plugin

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin, inline=False)
    for name in ("em", "strong", "s"):  # as they were typed, so that `__init__` stays a name
        for edge in ("open", "close"):
            parser.add_render_rule(f"{name}_{edge}", _as_typed)
    parser.add_render_rule("footnote_anchor", lambda *_: "")
    page = _PageText()
    # A browser reads `<![` as the start of a comment. What is still open at the end is never shown, so no `close`.
    page.feed(_ESCAPED.sub("&lt;", parser.render(markdown)).replace("<![", "<?") + "<br>")
    page.finish()
    return page


def _as_typed(renderer: Any, tokens: Sequence[Any], at: int, *_: Any) -> str:
    return html.escape(tokens[at].markup)


class _PageText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: list[str] = []
        self.images: list[str] = []
        self._open: list[str] = []
        self._hiding: int | None = None  # the depth of the element that hides what is being read
        self._code: list[str] = []  # the text of the open `pre` or `code`
        self._numbers: list[int | None] = []  # for each open list, its next number if it has numbers
        self._breaks = 0  # line ends that are due before the next text
        self._marker = ""  # what begins that text

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = dict(attrs)
        if tag not in _EMPTY.split():
            if self._hiding is None and (tag in _UNSHOWN.split() or "hidden" in given or len(self._open) > _DEEPEST):
                self._hiding = len(self._open)
            self._open.append(tag)
        if self._hiding is not None:
            return
        self._end_line(tag)
        if tag in ("ol", "ul"):
            start = given.get("start") or ""
            self._numbers.append(None if tag == "ul" else int(start) if re.fullmatch("[0-9]{1,4}", start) else 1)
        elif tag == "li":
            self._marker = self._item()
        elif re.fullmatch("h[1-6]", tag):
            self._marker += "#" * int(tag[1]) + " "
        elif tag in ("td", "th"):
            self._marker += "| "
        elif tag == "a" and given.get("href"):
            self.links.append(str(given["href"]))
        elif tag == "img":
            self.images += [str(given["src"])] if given.get("src") else []
            self._write("[image]")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)  # in HTML the slash closes nothing

    def handle_endtag(self, tag: str) -> None:
        """Close the element and all inside it. Nothing inside a template closes what is outside."""
        for inner in reversed(self._open[-_DEEPEST:]):
            if inner == tag:
                while self._close() != tag:
                    pass
            if inner in (tag, "template"):
                return

    def handle_data(self, data: str) -> None:
        if self._hiding is not None:
            return
        if self._in_code():
            self._code.append(data)
            return
        for number, line in enumerate(data.split("\n")):
            self._breaks = max(self._breaks, number > 0 and not self._marker and "tr" not in self._open)
            if line.strip() or (line and not self._breaks):
                self._write(line.lstrip() if self._breaks else line)

    def finish(self) -> None:
        while self._open:
            self._close()

    def _close(self) -> str:
        tag = self._open.pop()
        if self._hiding is not None:
            self._hiding = None if len(self._open) == self._hiding else self._hiding
            return tag
        if tag in ("pre", "code") and not self._in_code():
            text, self._code = "".join(self._code), []
            ticks = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
            pad = " " if len(ticks) > 1 else ""
            self._write(fenced(text) if tag == "pre" else f"{ticks}{pad}{text}{pad}{ticks}")
        elif tag in ("td", "th"):
            self._write(" ")
        elif tag in ("ol", "ul") and self._numbers:
            self._numbers.pop()
        elif tag == "li":
            self._marker = ""
        self._end_line(tag)
        return tag

    def _in_code(self) -> bool:
        return "pre" in self._open or "code" in self._open

    def _item(self) -> str:
        number = self._numbers[-1] if self._numbers else None
        if number is not None:
            self._numbers[-1] = number + 1
        return "  " * (len(self._numbers) - 1) + ("- " if number is None else f"{number}. ")

    def _end_line(self, tag: str) -> None:
        if tag == "br" and self._in_code():
            self._code.append("\n")
        elif tag in ("br", "li", "tr", "dt", "dd") or (tag in ("ol", "ul") and "li" in self._open):
            self._breaks = max(self._breaks, 1)
        elif tag in _PARAGRAPHS.split() and not self._marker:
            self._breaks = 2

    def _write(self, text: str) -> None:
        quote = "> " * self._open.count("blockquote")
        start = "\n" * self._breaks + quote if self._breaks else ""
        self.pieces.append(start + self._marker + text.replace("\n", f"\n{quote}"))
        self._breaks, self._marker = 0, ""
