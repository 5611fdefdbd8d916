"""What is known of a language without loading its support: all that a path or a command can tell."""

import posixpath
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Literal

# `test`: a file of tests. `support`: what tests share (helpers, data, runner settings). The two are the harness.
Role = Literal["code", "test", "support", "docs"]


@dataclass(frozen=True, eq=False)
class Profile:
    """Each language's `__init__.py` has one, as `PROFILE`. Every command loads them all, so they import little."""

    name: str  # of its folder
    title: str
    grammars: Mapping[str, str]  # by the ending of a source file: the wheel `tree_sitter_X`, as `X` or `X.function`
    markers: tuple[str, ...]  # files that make a folder a project in this language
    programs: str  # a regex for the programs by which a command is known to be in this language
    chance: str  # a regex for its own signs that a test may give another result each time
    collected: str  # a regex for the whole paths at which its runners find a new test file
    new_test: Callable[[str, str], str]  # the name of a new test file, from a file to imitate and a unique mark
    role: Callable[[PurePosixPath, Role, Collection[str]], Role]  # corrects the general role; given all paths, if known
    imports: Callable[[str, str, str, Collection[str]], bool]  # whether a file, with this text, imports that of these
    moved: Callable[[str, str], str] = lambda path, content: content  # a new test's text, once it has its path
    switched_off: str = ""  # a regex for the mark by which a test is skipped on every machine
    folder_is_package: bool = False  # folders are imported, and their tests lie in them
    runs_anywhere: bool = False  # a test needs no manifest and works from any folder, so commands often name theirs
    server: tuple[str, str] | None = None  # Serena's name for a language server that it need not fetch, and its program

    @property
    def endings(self) -> tuple[str, ...]:
        return tuple(self.grammars)


def module_of(path: str) -> tuple[str, ...]:
    """The parts of a path without its ending. A file that stands for its folder, such as `index`, is the folder."""
    parts = posixpath.splitext(path)[0].split("/")
    return tuple(parts[:-1] if len(parts) > 1 and parts[-1] in ("__init__", "index", "mod") else parts)
