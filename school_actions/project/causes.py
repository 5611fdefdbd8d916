"""Why a set-up or a base's tests failed, from their output, and the line of config that would mend it."""

import re

from school_actions.core.config.root import PATH
from school_actions.core.records.gate import Reason
from school_actions.core.text import one_line

_PACKAGES = "Add the conda-forge package that has it to {config}: `verify: {{packages: [NAME]}}`."
# The first that is found counts. Each is something that the machine or the set-up lacks.
_LACKS = {
    r"(?i)requires (?:at least )?node|unsupported engine|engine \"node\" is incompatible|ERR_UNKNOWN_BUILTIN_MODULE"
    r"|requires a different python|does not satisfy python|requires rustc|requires go >=|UnsupportedClassVersion": (
        "Pin the version that the project needs, in a file such as `.nvmrc` or `.python-version`."
    ),
    r"fatal error: \S+\.h: No such|cannot open shared object file|pg_config|pkg-config.*(?:not|could)": _PACKAGES,
    r"(?i)connection ?refused|ECONNREFUSED|could not connect to (?:the )?server": (
        "Start the server in {config}: `verify: {{services: [COMMAND]}}`."
    ),
    r"ModuleNotFoundError|Cannot find (?:module|package) '[^./]|unrecognized arguments: --": (
        "Say in {config} how the tests' dependencies are installed: `verify: {{setup: COMMAND}}`."
    ),
    r"\S: (?:command )?not found$|spawn\w* \S+ ENOENT|executable (?:file )?not found": _PACKAGES,
    r"KeyError: '[A-Z][A-Z0-9_]+'|(?i:environment variable)|ImproperlyConfigured": (
        "Set it in {config}: `verify: {{variables: {{NAME: VALUE}}}}`."
    ),
    r"(?i)failure in name resolution|getaddrinfo (?:EAI_AGAIN|ENOTFOUND)|network is unreachable": (
        "Tests have no network. Leave such tests out in {config}: `verify: {{test: COMMAND}}`."
    ),
}
_LIMITS = {
    "at the time limit": "Allow more time in {config}: `verify: {{minutes: 60}}`.",
    "more memory than": "Allow more memory in {config}: `verify: {{memory_mb: 8192}}`.",
}
_ERROR = re.compile(r"(?i)(?:error\b|\bERR[_!]|\bfatal\b|\bcannot\b|^\W*because\b).*\w|\bfailed\b")
# Lines that only say that something failed, or where the log is.
_SAYS_NOTHING = re.compile(
    r"(?i)warn|complete log|error (?:code|path|command|errno)|exit (?:code|status)|^\W*error\W*$"
)
_LONGEST_LINE = 1000


def explained(reason: Reason) -> Reason:
    """Add to a reason the line of its detail that names the cause, and the remedy for that cause."""
    lines = [line.strip() for line in reason.detail.splitlines() if len(line) < _LONGEST_LINE]
    for sign, remedy in _LIMITS.items():
        if sign in reason.message:
            return reason.but(remedy=remedy.format(config=PATH))
    for sign, remedy in _LACKS.items():
        for line in filter(re.compile(sign).search, lines):
            return _with_cause(reason, line).but(remedy=remedy.format(config=PATH))
    return with_first_error(reason)


def with_first_error(reason: Reason) -> Reason:
    for line in reason.detail.splitlines():
        if len(line) < _LONGEST_LINE and _ERROR.search(line) and not _SAYS_NOTHING.search(line):
            return _with_cause(reason, line.strip())
    return reason


def is_a_lack(text: str) -> bool:
    """Tell whether a failure is for want of something, and not for a wrong result."""
    return any(re.search(sign, text[:_LONGEST_LINE]) for sign in _LACKS)


def _with_cause(reason: Reason, line: str) -> Reason:
    said = one_line(line.removeprefix("E ").strip(), 240)
    return reason if said[:80] in reason.message else reason.but(message=f"{reason.message} It said: {said}")
