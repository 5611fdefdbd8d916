"""Which files of a checkout a set-up really read, by their access times, and whether another tree has the same."""

import os
import posixpath
import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from school_actions.repo import history
from school_actions.repo.source import Source
from school_actions.repo.trees import EXECUTABLE, FILE
from school_actions.workspace.command_env import Copy
from school_actions.workspace.layers import digest

_CANARY = ".git/canary"


class ReadWatch:
    """Made before a job runs in a fresh copy. The job's shell must begin with `first`."""

    def __init__(self, copy: Copy, source: Source) -> None:
        self._folder = copy.folder
        self._tracked = list(source.everything)
        self.first = f"cat {shlex.quote(f'{copy.inside}/{_CANARY}')} >/dev/null\n"
        (copy.folder / _CANARY).write_text("read\n")
        self._packs = [str(pack.relative_to(copy.folder)) for pack in copy.folder.glob(history.BLOBS)]
        # Links and submodules are not watched, and so count as read. So do attributes, which shape the other files.
        files = [
            path
            for path, entry in source.everything.items()
            if entry.mode in (FILE, EXECUTABLE) and not path.endswith(".gitattributes")
        ]
        self._before = {}
        for path in (*files, *self._packs, _CANARY):
            file = copy.folder / path
            # `relatime` records a read only if the last one is older than the last write.
            os.utime(file, ns=(0, file.lstat().st_mtime_ns), follow_symlinks=False)
            self._before[path] = _times(file)
        # Git reads every file that is as new as its index, to see whether it has changed.
        later = (copy.folder / ".git/index").stat().st_mtime + 2
        os.utime(copy.folder / ".git/index", (later, later))

    def paths(self, *, through_git: bool) -> list[str] | None:
        """List the tracked files that the job read, changed or removed. None means that it may have read any.

        That is so where the file system keeps no access times and, with `through_git`, if git showed it a file.
        """
        if not self._was_read(_CANARY) or (through_git and any(map(self._was_read, self._packs))):
            return None
        return [path for path in self._tracked if self._was_read(path)]

    def _was_read(self, path: str) -> bool:
        return path not in self._before or _times(self._folder / path) != self._before[path]


def _times(file: Path) -> tuple[int, int] | None:
    try:
        facts = file.lstat()
    except OSError:
        return None
    return facts.st_atime_ns, facts.st_ctime_ns


def fingerprint(source: Source, read: Sequence[str] | None, is_test_or_doc: Callable[[str], bool] | None) -> str:
    """Return a digest of what a tree has at the paths that were read.

    Looking for a file that is absent leaves no trace, so with `is_test_or_doc` the names of all other files count
    too: all but those of tests and documents, in folders where no such file was read.
    """
    if read is None:
        return source.trees.tree_of(source.tree)
    entries = source.everything
    contents = [(path, entries[path].mode, entries[path].oid) for path in read if path in entries]
    if is_test_or_doc is None:
        return digest(contents)
    folders = {posixpath.dirname(path) for path in read if is_test_or_doc(path)}
    return digest(
        contents, [path for path in entries if posixpath.dirname(path) in folders or not is_test_or_doc(path)]
    )
