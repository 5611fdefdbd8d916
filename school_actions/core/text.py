"""Text from outside: decoding it, shortening it, and keeping it text wherever it is shown."""

import json
import re

from school_actions.core.errors import InputError

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CLOSES = re.compile(
    r"(?i)\b(close[sd]?|fix(?:e[sd])?|resolve[sd]?)(?=:?\s*(?:[\w.-]+/[\w.-]+)?(?:#\d|GH-\d|https?://))"
)
_MARKUP = re.compile(r"(?P<span>(?<![`\\])`[\w/.-][\w /.:=-]*`(?!`))|[\\`*\[\]|~]|(?<!\w)_|_(?!\w)")
_JOINER = "\u2060"


def decode(data: bytes, name: str, *, keep_line_ends: bool = False) -> str:
    """Decode a file that a person wrote: UTF-8, or what its byte-order mark says. Anything else is refused."""
    encoding = json.detect_encoding(data)
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        lines = re.split(r"\r\n?|\n", error.object[: error.start].decode(encoding, "replace"))
        place = f"{name}, line {len(lines)}, column {len(lines[-1]) + 1}"
        problem = f"the byte 0x{error.object[error.start]:02X} is not valid {error.encoding.upper()}"
        raise InputError(f"{place}: {problem}. Save the file as UTF-8.") from error
    if "\0" in text:
        raise InputError(f"{name} is not a text file: it holds a NUL byte. Save it as UTF-8.")
    return text if keep_line_ends else re.sub(r"\r\n?", "\n", text)


def lenient(data: bytes) -> str:
    """Decode a file that is only searched or shown, with replacement. A byte-order mark is honoured."""
    return data.decode(json.detect_encoding(data), "replace").replace("\r\n", "\n")


def storable(name: str) -> str:
    """A file's name that is not UTF-8, in a form that JSON can hold."""
    return name.encode(errors="surrogateescape").decode(errors="replace")


def printable(text: str) -> str:
    """Drop terminal escapes, control characters and direction overrides."""
    return _CONTROLS.sub("", _ESCAPES.sub("", text))


def without_colour(text: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", text)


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
