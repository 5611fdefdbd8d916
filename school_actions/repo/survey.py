"""Listing a folder that untrusted code has written, without following, opening or running anything in it."""

import filecmp
import os
import re
import stat
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path, PurePosixPath

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.host.git import Git

CAPTURE_BYTES = 256 * limits.MIB
CAPTURE_FILES = 50_000
MOST_DEPTH = 100
_LARGEST_RULES = 4 * limits.MIB
# Names that git refuses, in the spellings that some file system takes for `.git`.
_REFUSED = re.compile(r"(?i)(^|\\)(\.git|git~1)[. ]*($|[:\\])")
_READ_BY_GIT = (".gitignore", ".gitattributes")


class TooLarge(SchoolError):
    """A copy holds more than can be taken from it."""


def list_files(git: Git, before: Mapping[str, int], skip: Collection[str], forced: Collection[str] = ()) -> set[str]:
    """List the files and links in git's working folder, without new ones that it ignores. Raises TooLarge.

    `before` has the size of each file that the folder began with. A `forced` file is listed though it is ignored.
    """
    tracked = {*before, *forced}
    known = {*tracked, *(str(parent) for path in tracked for parent in PurePosixPath(path).parents)}
    sizes = _sizes(git, known, skip)
    grown = [size for path, size in sizes.items() if before.get(path) != size]
    if sum(grown) > CAPTURE_BYTES or len(grown) > CAPTURE_FILES:
        raise TooLarge(
            f"The copy has {len(grown)} new or changed files of {sum(grown) // limits.MIB} MiB. "
            f"At most {CAPTURE_FILES} files and {CAPTURE_BYTES // limits.MIB} MiB are taken."
        )
    return set(sizes)


def same_file(one: Path, other: Path) -> bool:
    """Tell whether two files or links are the same to git."""
    modes = {(stat.S_IFMT(mode), mode & stat.S_IXUSR) for mode in (one.lstat().st_mode, other.lstat().st_mode)}
    if len(modes) > 1:
        return False
    return one.readlink() == other.readlink() if one.is_symlink() else filecmp.cmp(one, other, shallow=False)


def nul_separated(paths: Iterable[str]) -> bytes:
    """Encode paths as `-z --stdin` takes them."""
    return b"".join(os.fsencode(path) + b"\0" for path in sorted(paths))


def _sizes(git: Git, known: Collection[str], skip: Collection[str]) -> dict[str, int]:
    """Measure the files a level at a time, so that an ignored folder is never entered."""
    found: dict[str, int] = {}
    level = [""]
    for _ in range(MOST_DEPTH):
        seen = {
            name: facts for prefix in level for name, facts in _children(git.folder, prefix).items() if name not in skip
        }
        dropped = _ignored(git, [name for name in seen if name not in known])
        kept = {name: facts for name, facts in seen.items() if name not in dropped}
        found |= {name: facts.st_size for name, facts in kept.items() if not stat.S_ISDIR(facts.st_mode)}
        level = [f"{name}/" for name, facts in kept.items() if stat.S_ISDIR(facts.st_mode)]
        if not level:
            return found
    raise TooLarge(f"The copy has folders more than {MOST_DEPTH} deep.")


def _ignored(git: Git, paths: Collection[str]) -> set[str]:
    if not paths:
        return set()
    asked = nul_separated(f"./{path}" for path in paths)  # so that no name reads as pathspec magic
    done = git.using(GIT_LITERAL_PATHSPECS="0").attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=asked)
    return {os.fsdecode(name).removeprefix("./") for name in done.stdout.split(b"\0")}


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
