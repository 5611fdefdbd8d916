"""Calling the runner's own tools, and what FirstMate and Orca have in common."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from school_actions.core.errors import SchoolError
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import one_line
from school_actions.host import process

_SECONDS = 120
_RUNNER = ("GITHUB_", "ACTIONS_", "INPUT_", "GIT_", "SCHOOL_")


class LaunchUnavailable(SchoolError):
    """This way to start the student does not work here."""


class Terminal(Protocol):
    """A worktree and a terminal for one student."""

    name: str
    status: Path
    report: Path

    def spawn(self, project: Path, harness: Path, brief: Path) -> Path:
        """Start the harness script in a new worktree of the project, and return the worktree. Raises Unavailable."""

    def teardown(self) -> None:
        """Throw the worktree away, if one was made. Raises Unavailable."""


@dataclass(frozen=True)
class HostTools:
    env: Mapping[str, str] = field(repr=False)
    folder: Path

    @classmethod
    def without_secrets(cls, environ: Mapping[str, str], secrets: Sanitiser, folder: Path) -> "HostTools":
        """A terminal inherits what its starter has, and the student runs in that terminal."""
        harmless = {
            name: value
            for name, value in environ.items()
            if not name.startswith(_RUNNER) and not secrets.holds_secret(value.encode(errors="replace"))
        }
        return cls(harmless, folder)

    def attempt(self, argv: Sequence[str], stop: Callable[[], object] = process.never) -> process.Finished:
        try:
            return process.run(argv, env=self.env, cwd=self.folder, seconds=_SECONDS, stop=stop)
        except OSError as error:
            raise LaunchUnavailable(f"{Path(argv[0]).name} could not be started: {error.strerror}") from error

    def run(self, argv: Sequence[str], stop: Callable[[], object] = process.never) -> str:
        done = self.attempt(argv, stop)
        if not done.ok:
            raise LaunchUnavailable(f"{Path(argv[0]).name} failed: {cause(done)}")
        return done.stdout


def cause(done: process.Finished) -> str:
    return one_line(done.output or f"exit code {done.code}", 400) if done.ended == "exit" else done.ended
