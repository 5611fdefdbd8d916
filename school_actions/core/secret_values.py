"""The run's real secrets: which values they are, and the forms in which they could be written."""

import base64
import html
import json
import re
from collections.abc import Iterator, Mapping
from urllib.parse import quote, quote_plus, unquote

_SECRET_NAME = re.compile(
    r"(?i)(?:TOKEN|SECRETS?|PASSWORD|PASSWD|PASSPHRASE|CREDENTIALS?|WEBHOOK|APIKEY)(?![a-z])|_KEYS?(?:_?\d+)?$|_PAT$"
)
_SETTING_NAME = re.compile(r"(?i)_(?:FILE|PATH|DIR|NAME|ENV)$|^GIT_CONFIG_KEY_")
_ASSIGNMENT = re.compile(r"(?:export +)?[A-Za-z_]\w* *(?:=|: ) *(.+)")
_URL_PASSWORD = re.compile(r"://[^\s/:@]*+:([^\s/]+)@")
_PIECE = re.compile(r"""[^\s"',\\]{16,}""")
# A word such as `ollama`, given where a key is needed but not checked, would be blanked wherever it is used.
_NO_SECRET = re.compile(r"(?is).{0,5}|[a-z]{6,7}|\d{6,7}|password|postgres|changeme|not-needed|lm-studio|\[?redacted]?")
_LINE_BREAK = r"(?:\r?\n|\\n)"
_WRAPPED = 40  # characters: base64 and xxd wrap their lines, so a form this long may have breaks in it


def is_secret_name(name: str) -> bool:
    return bool(_SECRET_NAME.search(name)) and not _SETTING_NAME.search(name)


def parts(value: str) -> set[str]:
    """The value itself, and the secrets inside one that is a list of `NAME=value` lines, JSON or a URL."""
    value = value.strip()
    found = {value, *passwords_in(value)}
    lines = value.splitlines()
    for line in map(str.strip, lines):
        if assigned := _ASSIGNMENT.fullmatch(line):
            found |= {assigned[1].strip("\"'"), assigned[1].partition(" #")[0].strip().strip("\"'")}
        if (len(lines) > 1 or value.startswith("{")) and not line.startswith("#"):
            pieces = _PIECE.findall(assigned[1] if assigned and assigned[1] != "=" else line)
            found |= {piece for piece in pieces if re.search(r"\d", piece) and "://" not in piece}
    return {each for each in found if not _NO_SECRET.fullmatch(each)}


def passwords_in(value: str) -> list[str]:
    return [form for found in _URL_PASSWORD.findall(value) for form in (found, unquote(found))]


def forms(secret: str) -> Iterator[str]:
    data = secret.encode(errors="surrogatepass")
    escaped = json.dumps(secret)[1:-1]
    yield from (secret, secret[::-1], html.escape(secret), data.hex(), data.hex().upper())
    yield from (escaped, escaped.replace("/", "\\/"), json.dumps(escaped)[1:-1])
    yield json.dumps(secret, ensure_ascii=False)[1:-1]
    for quoted in (quote(data), quote(data, safe=""), quote_plus(data), "%" + data.hex("%").upper()):
        yield from (quoted, re.sub("%..", lambda code: code[0].lower(), quoted))
    yield base64.b32encode(data[: len(data) // 5 * 5]).decode()
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        yield encode(data).decode()
        # Inside a longer text, such as `user:secret`, it starts at any of three offsets, and its edges vary.
        for offset in range(3):
            yield encode(bytes(offset) + data).decode()[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3]


def looks_generated(secret: str) -> bool:
    """Whether it is like a key, and unlike any name or word that people would use for something else."""
    return len(secret) >= 16 and sum(map(str.isdigit, secret)) >= 3


def occurrences(text: str, known: Mapping[str, frozenset[str]]) -> Iterator[tuple[str, list[tuple[int, int]]]]:
    """Find each secret that the text holds in one of its forms, and the places."""
    joined = text.replace("\n", "").replace("\r", "").replace("\\n", "")
    for secret, written in known.items():
        if spans := [span for form in written for span in _places(form, text, joined)]:
            yield secret, spans


def _places(form: str, text: str, joined: str) -> Iterator[tuple[int, int]]:
    at = text.find(form)
    while at >= 0:
        yield at, at + len(form)
        at = text.find(form, at + len(form))
    if len(form) >= _WRAPPED and len(joined) < len(text) and joined.count(form) > text.count(form):
        yield from (found.span() for found in re.finditer(f"{_LINE_BREAK}?".join(map(re.escape, form)), text))
