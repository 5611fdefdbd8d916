"""Listing a folder that untrusted code has written, without following, opening or running anything in it."""

import os
import re
import stat
from collections.abc import Callable, Collection
from pathlib import Path

from school_actions.core import limits
from school_actions.core.errors import SchoolError

MOST_DEPTH = 100
_LARGEST_RULES = 4 * limits.MIB
# Names that git refuses, in the spellings that some file system takes for `.git`.
_REFUSED = re.compile(r"(?i)(^|\\)(\.git|git~1)[. ]*($|[:\\])")
_READ_BY_GIT = (".gitignore", ".gitattributes")


class TooLarge(SchoolError):
    """A copy holds more than can be taken from it."""


def survey(folder: Path, skip: Collection[str], unwanted: Callable[[list[str]], Collection[str]]) -> dict[str, int]:
    """The size of every file and link. `unwanted` picks from the paths of one level, and those are not entered."""
    found: dict[str, int] = {}
    level = [""]
    for _ in range(MOST_DEPTH):
        seen = {
            name: facts for prefix in level for name, facts in _children(folder, prefix).items() if name not in skip
        }
        dropped = unwanted(list(seen))
        kept = {name: facts for name, facts in seen.items() if name not in dropped}
        found |= {name: facts.st_size for name, facts in kept.items() if not stat.S_ISDIR(facts.st_mode)}
        level = [f"{name}/" for name, facts in kept.items() if stat.S_ISDIR(facts.st_mode)]
        if not level:
            return found
    raise TooLarge(f"The copy has folders more than {MOST_DEPTH} deep.")


def _children(folder: Path, prefix: str) -> dict[str, os.stat_result]:
    found = {}
    try:
        os.chmod(folder / prefix, stat.S_IRWXU | (folder / prefix).stat().st_mode)
        for entry in os.scandir(folder / prefix):
            facts = entry.stat(follow_symlinks=False)
            if _REFUSED.search(entry.name) or (entry.is_symlink() and entry.name.lower().startswith(".gitmodules")):
                continue
            if stat.S_ISREG(facts.st_mode):
                if entry.name in _READ_BY_GIT and facts.st_size > _LARGEST_RULES:
                    raise TooLarge(f"{prefix}{entry.name} is over {_LARGEST_RULES // limits.MIB} MiB.")
                if not facts.st_mode & stat.S_IRUSR:
                    os.chmod(entry.path, facts.st_mode | stat.S_IRUSR)
            elif not stat.S_ISDIR(facts.st_mode) and not entry.is_symlink():
                if entry.name in _READ_BY_GIT:  # git would wait on a pipe for ever
                    os.unlink(entry.path)
                continue
            found[prefix + entry.name] = facts
    except OSError as error:
        raise TooLarge(f"The copy cannot be read: {error.strerror}.") from error
    return found
