"""Text from outside: decoding it, shortening it, and keeping it text wherever it is shown."""

import codecs
import re

from school_actions.core.errors import InputError

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CLOSES = re.compile(
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s*(?:[\w.-]+/[\w.-]+)?(?:#\d|GH-\d|https?://))"
)
_MARKUP = re.compile(r"(?P<span>(?<![`\\])`[\w/.-][\w /.:=-]*`(?!`))|[\\`*\[\]|~]|(?<!\w)_|_(?!\w)")
_JOINER = "\u2060"


def _encoding(data: bytes) -> str:
    for bom, name in _BOMS:
        if data.startswith(bom):
            return name
    head = data[:512]
    if len(data) % 2 == 0 and head.count(0) * 4 > len(head):  # UTF-16 saved without its mark
        return "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    return "utf-8"


def decode(data: bytes, name: str) -> str:
    """Read a file as people save it: any Unicode form or Windows-1252, with any line ending."""
    for encoding in (_encoding(data), "cp1252"):
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        text = text.removesuffix("\x1a").rstrip("\0")
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise InputError(f"{name} is not a text file. Save it as UTF-8.")


def lenient(data: bytes) -> str:
    """Decode what a program wrote, where a wrong byte is no reason to stop."""
    return data.decode(_encoding(data), "replace").replace("\r\n", "\n")


def storable(name: str) -> str:
    """A file's name that is not UTF-8, in a form that JSON can hold."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def printable(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def for_log(text: str) -> str:
    """Text for a terminal or a job log, with both of the runner's command markers broken."""
    return re.sub(r"(?m)^([^\S\n]*):(?=:)", r"\1: ", printable(text)).replace("##[", "## [")


def one_line(text: str, width: int = 200) -> str:
    line = " ".join(printable(text).split())
    return line if len(line) <= width else line[: width - 3] + "..."


def clip(text: str, size: int) -> str:
    """Keep the start and the end, and say how much is missing."""
    if len(text) <= size:
        return text
    half = size // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half} characters left out ...]\n{text[-half:]}"


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that the text cannot close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{printable(text).rstrip()}\n{fence}"


def code(text: str, width: int = 200) -> str:
    """A Markdown code span that the text cannot close."""
    return "`" + defuse(one_line(text, width)).replace("`", "'") + "`"


def defuse(text: str) -> str:
    """Stop text from mentioning a person, closing an issue or posing as one of our markers."""
    quiet = re.sub(r"@(?=\w)", "@" + _JOINER, printable(text)).replace("<!--", f"<{_JOINER}!--")
    return _CLOSES.sub(lambda word: word[1][0] + _JOINER + word[1][1:], quiet)


def inline(text: str, width: int = 500) -> str:
    """Outside text as one line of Markdown: no link, mention or table cell, and no markup but a plain code span."""
    escaped = _MARKUP.sub(lambda found: found["span"] or f"\\{found[0]}", defuse(one_line(text, width)))
    return escaped.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def dollars(usd: float | None) -> str:
    if usd is None:
        return "unknown"
    if 0 < usd < 0.0001:
        return "under $0.0001"
    return f"${usd:.4f}" if 0 < usd < 0.01 else f"${usd:.2f}"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
