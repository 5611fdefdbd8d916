"""Finding secrets and personal data by their shape.

Every pattern runs in linear time: a repeat is bounded, or cannot start inside the run that it would scan. No match
holds a quotation mark or part of a backslash escape, so text that is JSON stays JSON.
"""

import re
from collections.abc import Iterator

Span = tuple[int, int]

_ESCAPED = r"(?<=\\[nrt])"
_EDGE = rf"(?:(?<![A-Za-z0-9])|{_ESCAPED}|(?<=%[0-9A-F]{{2}})|(?<=\dm))"  # also after `%3D` and a colour code
_REST = r"[\w-]*+"
_PREFIXED = (
    rf"gh[pousr]_(?:[A-Za-z0-9]{{20}}|\d{{1,20}}_[\w-]{{16}}){_REST}(?:\.[\w-]{{8}}{_REST})*+",  # an App's holds a JWT
    rf"github_pat_[A-Za-z0-9]{{10}}\w{{10}}{_REST}",
    rf"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{{20}}{_REST}",  # GitLab
    rf"sk-(?:ant|proj|or-v1|svcacct|admin)-[\w-]{{16}}{_REST}",  # Anthropic, OpenAI, OpenRouter
    rf"[sr]k_(?:live|test)_[A-Za-z0-9]{{16}}{_REST}",  # Stripe
    rf"(?:xox[abeoprs]|xapp)-\d[\w-]{{9}}{_REST}",  # Slack
    rf"(?:npm|hf|gsk|r8|whsec|shpat|dop_v1|lin_api|dckr_pat|sbp|fw)_[A-Za-z0-9]{{24}}{_REST}",
    rf"(?:xai|pplx|nvapi|tvly|GOCSPX)-[A-Za-z0-9_]{{24}}{_REST}",
    rf"pypi-Ag[\w-]{{30}}{_REST}",
    rf"AIza[\w-]{{30}}{_REST}",  # Google
    rf"(?:ya29|hvs)\.[\w-]{{24}}{_REST}",  # Google OAuth, Vault
    rf"SG\.[\w-]{{16,32}}\.[\w-]{{16}}{_REST}",  # SendGrid
    r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])",  # AWS
    rf"AGE-SECRET-KEY-1[A-Z0-9]{{40}}{_REST}",
)
_VALUE = r"(?P<secret>[\w+/=~%-][\w.+/=~%-]{{{least}}}[\w.+/=~%-]*+)"
_QUOTE = r"""(?:\\{0,3}["'])?"""
# Each with a text that any match must hold, in lower case, which spares most texts the scan.
_RULES = (
    ("", re.compile(rf"(?=[ghsrxnwdlftpyASG]){_EDGE}(?P<secret>{'|'.join(_PREFIXED)})", re.ASCII)),
    ("eyj", re.compile(rf"(?:(?<![\w-])|{_ESCAPED})(?P<secret>eyJ[\w-]{{8,}}+\.[\w-]{{8,}}+\.[\w-]++)", re.ASCII)),
    ("://", re.compile(r"""://(?!git@|\$|\{)(?P<secret>[^\s/\\"'`<>?#]+)@(?=[\w\[])""")),
    ("hooks", re.compile(r"(?:hooks\.slack\.com/\w{1,12}|discord(?:app)?\.com/api/webhooks)/(?P<secret>[\w/-]{16,})")),
    (
        "=",
        re.compile(
            r"(?i)[?&](?:[a-z_-]{0,20}(?:token|secret|password|signature|api[_-]?key)|key|sig)="
            + _VALUE.format(least=11)
        ),
    ),
    (
        "authorization",
        re.compile(rf"(?i)authorization{_QUOTE}[:=] ?{_QUOTE}(?:bearer|basic|token) " + _VALUE.format(least=11)),
    ),
)
# These prefixes and names are in ordinary text too, so the value must also look random.
_DOUBTFUL = (
    ("sk-", re.compile(rf"{_EDGE}(?P<secret>sk-[\w-]{{16}}{_REST})", re.ASCII)),
    ("bearer ", re.compile("Bearer " + _VALUE.format(least=19))),
    (
        "",
        re.compile(
            r"(?:TOKEN|SECRET|PASSWORD|(?:API|ACCESS|SECRET|PRIVATE)_KEY|AccountKey|_authToken|secret_access_key"
            rf"|[Xx]-[Aa]pi-[Kk]ey){_QUOTE} ?[=:] ?{_QUOTE}" + _VALUE.format(least=15)
        ),
    ),
)
_RANDOM = re.compile(r"[A-Za-z0-9]{20}|[a-z][A-Z]{1,3}\d|\d[A-Z]{1,3}[a-z]|\d[a-z]{1,3}[A-Z]")

_KEY_MARK = re.compile(r"-----(BEGIN|END) [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
_KEY_LINE = re.compile(r"[A-Za-z0-9+/]{24,}+=*")
_KEY_BYTES = 16_000

_EMAIL = re.compile(
    r"(?<![\w.+%-])(?P<local>[\w.+%-]++)@(?P<domain>(?:[^\W_][\w-]{0,62}+\.){1,8}(?P<top>[^\W\d_]{2,24}))(?![\w-])"
)
_LOCAL = re.compile(r"[^\W_]")
_ESCAPE = re.compile(r"u[0-9a-fA-F]{4}|[nrtbf]")
_NOT_A_DOMAIN = re.compile(
    r"(?:self|np)\..*|.*\.(?:png|jpe?g|gif|svg|webp|py|[jt]sx?|json|ya?ml|txt|css|patch|service)"
    r"|v?\d+x?\.(?!com$|net$|org$|cn$).*|school\.invalid"
)
_TEST_CASE = re.compile(r"""::\w++\[[^\[\]\n"]{0,300}+\]""")
_USER = r"[\w@-](?:[\w.@-]*[\w-])?"
PATH_START = rf"(?:(?<![\w.~/\]-])|{_ESCAPED}|(?<=://))"
_HOME = re.compile(
    rf"{PATH_START}(?:(?:/var|/usr|/mnt/[a-z])?/(?:home|Users)/{_USER}|/root(?=/)"
    rf"|[A-Za-z]:(?P<slash>\\{{1,4}}|/)[Uu]sers(?P=slash)(?:\w++ (?=\w++(?P=slash)\w))?{_USER})"
)


def secrets(text: str) -> Iterator[Span]:
    lower = text.lower()
    for hint, rule in _RULES:
        if hint in lower:
            yield from (found.span("secret") for found in rule.finditer(text))
    for hint, rule in _DOUBTFUL:
        if hint in lower:
            yield from (found.span("secret") for found in rule.finditer(text) if _RANDOM.search(found["secret"]))
    if "private key" in lower:
        yield from _private_keys(text)


def _private_keys(text: str) -> Iterator[Span]:
    """Find private keys: whole, clipped at either end, or spread by source code over many strings."""
    marks = list(_KEY_MARK.finditer(text))
    for before, mark, after in zip([None, *marks], marks, [*marks[1:], None], strict=False):
        if mark[1] == "BEGIN":
            start, end = mark.end(), min(after.start() if after else len(text), mark.end() + _KEY_BYTES)
            if after and after[1] == "END" and end == after.start() and '"' not in text[start:end]:
                yield mark.start(), after.end()
                continue
        else:
            start, end = max(before.end() if before else 0, mark.start() - _KEY_BYTES), mark.start()
        lines = [line for line in _KEY_LINE.finditer(text, start, end) if not re.fullmatch("[0-9a-f]+", line[0])]
        yield from [mark.span()] if lines else []
        yield from ((line.start() + _escape_length(text, line.start()), line.end()) for line in lines)


def in_escape(text: str, at: int) -> bool:
    """Whether an odd number of backslashes stands before this place."""
    start = at
    while start and text[start - 1] == "\\":
        start -= 1
    return (at - start) % 2 == 1


def _escape_length(text: str, at: int) -> int:
    found = in_escape(text, at) and _ESCAPE.match(text, at)
    return len(found[0]) if found else 0


def addresses(text: str) -> Iterator[Span]:
    """Find e-mail addresses: not `owner/repo@v1.x`, `git@host:path`, `icon@2x.png` or a decorator in a diff."""
    for found in _EMAIL.finditer(text) if "@" in text else ():
        start = found.start() + _escape_length(text, found.start())
        local = _LOCAL.search(text, start, found.end("local"))
        if local and found["local"] != "git" and not _NOT_A_DOMAIN.fullmatch(found["domain"]):
            yield local.start(), found.end()


def homes(text: str) -> Iterator[Span]:
    return (found.span() for found in _HOME.finditer(text))


def test_cases(text: str) -> Iterator[Span]:
    """The parameters in a test's id. They are the repository's own text, and the id is useless without them."""
    return (found.span() for found in _TEST_CASE.finditer(text))
