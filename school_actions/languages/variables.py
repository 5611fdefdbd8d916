"""Which of the variables that a project's CI or tox sets for its tests the gate sets too."""

import re
from collections.abc import Iterable

from school_actions.languages import ci
from school_actions.languages.registry import profile_of
from school_actions.repo.search import WordSearch
from school_actions.repo.source import Source

_STARTS_TESTS = re.compile(r"test|tox|nox|verify|jest|mocha")
_READ_BY_RUNTIMES = ("TZ", "NODE_OPTIONS")
# The gate sets these itself, or they choose how a tool installs and prints.
_NOT_FOR_TESTS = re.compile(
    r"(?i)PATH|HOME|CI|.*(?:COLOR|PROXY).*|(?:SCHOOL|GITHUB|PYTHON|PIP_|UV_|TOX|VIRTUAL|NPM|CARGO|JAVA|MAVEN|COVERAGE).*"
    r"|GO(?:FLAGS|PATH|ROOT|CACHE|MODCACHE|TOOLCHAIN)"
)
# Set-up may reach the hosts in a project's variables, and only the default branch may name those.
_UNUSABLE = re.compile(r"[$\0]|\.tox/|://")


def in_workflows(source: Source, programs: str) -> dict[str, str]:
    """Return those of the main job's first command that starts tests through one of these programs."""
    commands = [command for job in ci.jobs(source) for command in job if re.fullmatch(programs, command.words[0])]
    return needed_by(source, (each for each in commands if "install" not in each.words))


def needed_by(source: Source, commands: Iterable[ci.ShellCommand]) -> dict[str, str]:
    """Return the variables of the first command that starts tests, if the project's own source names them.

    Those of a job with services say where to find servers that the gate does not have.
    """
    first = next((command for command in commands if _STARTS_TESTS.search(" ".join(command.words))), None)
    if first is None:
        return {}
    plain = {name: value for name, value in first.env.items() if not _UNUSABLE.search(value)}
    own = [name for name in plain if re.fullmatch(r"[A-Za-z_]\w*", name) and not _NOT_FOR_TESTS.fullmatch(name)]
    search, read = WordSearch(source.trees, source.tree), [] if first.has_services else own
    search.load(read)
    named = [name for name in read if any(map(profile_of, search.files(name)))]
    return {name: plain[name] for name in own if name in (*named, *_READ_BY_RUNTIMES)}
