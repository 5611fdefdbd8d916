"""Reading trees and files from a git directory. What an id names never changes, so git is seldom asked twice."""

import contextlib
import fcntl
import os
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from school_actions.core import limits
from school_actions.core.errors import SchoolError
from school_actions.host.git import Git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
_LISTINGS_KEPT = 6
_BLOBS_KEPT = 256
_SMALL_BLOB = 64 * limits.KIB


@dataclass(frozen=True, slots=True)
class Entry:
    mode: str
    oid: str
    size: int = 0


class Objects:
    """Every method that takes a tree also takes a commit. Safe to use from several threads."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._trees: dict[str, str] = {}  # by the id of a commit or of the tree itself
        self._listings: dict[str, dict[str, Entry]] = {}  # the last used comes last
        self._blobs: dict[str, bytes] = {}
        self._complete: Callable[[str], None] = lambda commit: None  # fetches what a partial clone lacks of it

    def tree_of(self, commit: str) -> str:
        if commit in self._trees:
            return self._trees[commit]
        self._complete(commit)
        tree = self._known(self.git.text("rev-parse", f"{commit}^{{tree}}"))
        if _ID.fullmatch(commit):
            self._trees[commit] = tree
        return tree

    def has(self, commit: str) -> bool:
        return commit in self._trees or self.git.maybe("cat-file", "-e", f"{commit}^{{tree}}") is not None

    def entries(self, tree: str) -> dict[str, Entry]:
        tree = self.tree_of(tree)
        listing = self._listings.get(tree) or self._list(tree)
        others = [item for item in self._listings.items() if item[0] != tree]
        self._listings = dict([*others, (tree, listing)][-_LISTINGS_KEPT:])  # replaced whole, so it needs no lock
        return dict(listing)

    def read(self, tree: str, path: str) -> bytes | None:
        listing = self._listings.get(self._trees.get(tree, ""))
        if listing is None:  # one file is not worth listing a whole tree
            self._complete(tree)
            done = self.git.attempt("cat-file", "blob", f"{tree}:{path}")
            return None if done.returncode else done.stdout
        entry = listing.get(path)
        return b"".join(self.blobs([entry.oid])) if entry and entry.mode != SUBMODULE else None

    def head(self, tree: str, path: str, limit: int) -> bytes | None:
        """Read a file up to one byte past the limit, so that a large one can be refused without reading it all."""
        self._complete(tree)
        command, env = self.git.command("cat-file", "blob", f"{tree}:{path}"), self.git.environment()
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
            assert reader.stdout
            data = reader.stdout.read(limit + 1)
        return data if len(data) > limit or reader.returncode == 0 else None

    def blobs(self, oids: Iterable[str]) -> Iterator[bytes]:
        """Yield the content of each blob, in order, one at a time."""
        wanted = list(oids)
        kept = [data for data in map(self._blobs.get, wanted) if data is not None]
        if len(kept) == len(wanted):
            yield from kept
            return
        for oid, data in zip(wanted, self._stream(wanted), strict=True):
            if len(wanted) <= _BLOBS_KEPT and len(data) <= _SMALL_BLOB:
                if len(self._blobs) >= _BLOBS_KEPT:
                    self._blobs = {}
                self._blobs[oid] = data
            yield data

    def _known(self, tree: str) -> str:
        self._trees[tree] = tree
        return tree

    def _list(self, tree: str) -> dict[str, Entry]:
        found = {}
        for row in self.git.run("ls-tree", "-rzl", tree).split(b"\0")[:-1]:
            facts, path = row.split(b"\t", 1)
            mode, _, oid, size = facts.decode().split()
            found[os.fsdecode(path)] = Entry(mode, oid, int(size) if size.isdigit() else 0)
        return found

    def _stream(self, oids: Sequence[str]) -> Iterator[bytes]:
        with tempfile.TemporaryFile() as names:
            names.write("".join(f"{oid}\n" for oid in oids).encode())
            names.seek(0)
            command, env = self.git.command("cat-file", "--batch", "--buffer"), self.git.environment()
            with subprocess.Popen(command, env=env, stdin=names, stdout=subprocess.PIPE, bufsize=limits.MIB) as reader:
                assert reader.stdout
                with contextlib.suppress(OSError, AttributeError):  # where allowed, let git work ahead on another core
                    fcntl.fcntl(reader.stdout, fcntl.F_SETPIPE_SZ, limits.MIB)
                for oid in oids:
                    header = reader.stdout.readline().split()
                    if len(header) != 3:
                        raise SchoolError(f"The repository lacks the object {oid}. Run `git fsck`, or clone it again.")
                    yield reader.stdout.read(int(header[2]))
                    reader.stdout.read(1)
