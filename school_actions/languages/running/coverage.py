"""Measuring which lines a run of the tests misses, with the language's own tool."""

import posixpath
from collections.abc import Collection, Iterable
from typing import Protocol

from school_actions.core import limits
from school_actions.core.text import lenient
from school_actions.host import places
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_REPORT_BYTES = 32 * limits.MIB
_MOST_REPORTS = 2000


class Meter(Protocol):
    """`files` are named from the repository's root."""

    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        """Return what the test command needs around it to be measured."""

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        """Return the lines of each loaded file that could have run and did not, or None if nothing was measured."""


def report_path(workspace: Workspace, name: str) -> str:
    """Return where the test command may write a report, outside the checkout."""
    return f"{workspace.copy.side_inside}/{name}"


def reports(workspace: Workspace, pattern: str) -> list[str]:
    """Read the reports that were written there."""
    side = workspace.copy.side.resolve()
    paths = [path for path in sorted(side.glob(pattern))[:_MOST_REPORTS] if path.resolve() == path]
    return [lenient(data) for path in paths if (data := places.read_untrusted(path, _REPORT_BYTES)) is not None]


def merged(measurements: Iterable[tuple[str, set[int]]]) -> Lines:
    """Return the lines that every measurement of a file missed."""
    found: dict[str, set[int]] = {}
    for path, lines in measurements:
        found[path] = found.get(path, lines) & lines
    return found


def read_lcov(workspace: Workspace, project: Project, texts: Iterable[str], *, ran: bool = False) -> Lines:
    """Return the missed lines, and with `ran` the others too, of LCOV reports. Their paths may be relative."""
    measurements: list[tuple[str, set[int]]] = []
    for row in (row for text in texts for row in text.splitlines()):
        key, _, value = row.partition(":")
        line, _, hits = value.partition(",")
        if key == "SF":
            path = posixpath.join(workspace.inside, project.path, value)
            measurements.append((posixpath.relpath(path, workspace.inside), set()))
        elif key == "DA" and measurements and (ran or hits == "0") and line.isdecimal() and len(line) < 10:
            measurements[-1][1].add(int(line))
    return merged(measurements)
