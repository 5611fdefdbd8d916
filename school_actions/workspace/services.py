"""Servers that tests need, started inside the same sandbox and ended with it."""

import shlex
from collections.abc import Sequence

FAILED = 125
SECONDS = 180  # for all of a project's services to start
# Debian keeps PostgreSQL's server programs off PATH.
_PATH = 'for bin in /usr/lib/postgresql/*/bin; do if [ -d "$bin" ]; then PATH="$PATH:$bin"; fi; done\n'


def starting(commands: Sequence[str]) -> str:
    """Shell that starts each service. Their output is shown only if one fails, so it never mixes with the tests'."""
    if not commands:
        return ""
    script = _PATH + "service_log=$(mktemp)\n"
    for command in commands:
        complaint = shlex.quote(f"school: this service did not start: {command}")
        script += f'sh -ec {shlex.quote(command)} </dev/null >>"$service_log" 2>&1 || '
        script += f'{{ tail -n 50 "$service_log" >&2; printf "%s\\n" {complaint} >&2; exit {FAILED}; }}\n'
    return script
