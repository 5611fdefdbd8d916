"""What the support for one language consists of."""

from collections.abc import Callable
from dataclasses import dataclass

from school_actions.repo.source import Source
from school_actions.workspace.command_env import CommandEnv, Copy
from school_actions.workspace.model import Language
from school_actions.workspace.setup import SetUp

# Makes one copy ready to run, and returns what its commands need.
Fit = Callable[[Copy], CommandEnv]


@dataclass(frozen=True)
class Toolchain:
    language: Language
    markers: tuple[str, ...]  # files that make a folder a project in this language
    programs: str  # a regex for the programs by which a configured command is known to be in this language
    test_command: Callable[[Source], str | None]  # None if the source has no tests in this language
    install: Callable[[SetUp], Fit]  # raises SetupFailed; usually `recipe.install` with the language's Recipe
