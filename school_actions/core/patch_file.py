"""A patch as an editor, a shell or a paste may have left it."""

import re
from collections.abc import Iterator

from school_actions.core.text import lenient

_COLOURS = re.compile(rb"\x1b\[[0-9;]*m")
_UNPREFIXED = re.compile(rb"(?m)^diff --git (\S+) \1((?:\n(?!@@|diff ).*){1,8})")


def readings(saved: bytes) -> Iterator[bytes]:
    """The bytes as they are come first, since a patch may mean its carriage returns."""
    yield saved
    text = lenient(saved).encode() if b"\0" in saved[:512] else saved.removeprefix(b"\xef\xbb\xbf")
    text = _COLOURS.sub(b"", text) if text.startswith(b"\x1b[") else text
    for lines in (text, text.replace(b"\r\n", b"\n")):
        yield _prefixed(lines if lines.endswith(b"\n") else lines + b"\n")


def _prefixed(patch: bytes) -> bytes:
    """With what `git diff --no-prefix` leaves out."""

    def header(found: re.Match[bytes]) -> bytes:
        path, rest = found[1], found[2]
        rest = rest.replace(b"\n--- " + path, b"\n--- a/" + path).replace(b"\n+++ " + path, b"\n+++ b/" + path)
        return b"diff --git a/%s b/%s%s" % (path, path, rest)

    return _UNPREFIXED.sub(header, patch)
