"""A three-way merge of trees that leaves conflict markers in the files, as git does for a person."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass

from school_actions.host import places
from school_actions.host.git import Git, GitError, complaint
from school_actions.repo.trees import SUBMODULE, Trees

_OURS, _THEIRS = "the base branch", "this change"
_MARKER = re.compile(rf"(?m)^(?:<{{7,}} {_OURS}|>{{7,}} {_THEIRS})".encode())


@dataclass(frozen=True)
class Merge:
    tree: str
    conflicts: tuple[str, ...]


def merge(trees: Trees, fork: str, base: str, change: str) -> Merge:
    """Bring what `change` did to `fork` onto `base`. No history is read, so a shallow clone will do."""
    start, ours, theirs = (
        trees.commit(trees.tree_of(tree), None, side)
        for tree, side in ((fork, "fork"), (base, "ours"), (change, "theirs"))
    )
    with places.scratch(trees.folder) as folder:
        (work := folder / "work").mkdir()  # empty: git writes only the files that the merge touches
        labels = {f"GITHEAD_{ours}": _OURS, f"GITHEAD_{theirs}": _THEIRS}
        git = Git(work, trees.git.env).using(GIT_INDEX_FILE=str(folder / "index"), GIT_WORK_TREE=str(work), **labels)
        git.run("read-tree", ours)
        done = git.attempt("merge-recursive", start, "--", ours, theirs)
        if done.returncode not in (0, 1):
            raise GitError(f"git could not merge: {complaint(done)}")
        unmerged = git.run("ls-files", "-z", "--unmerged").split(b"\0")[:-1]
        paths = list(dict.fromkeys(row.split(b"\t", 1)[1] for row in unmerged))
        for path in paths:
            if not os.path.lexists(work / os.fsdecode(path)):  # git left the base's side where it supposed it to be
                git.attempt("checkout-index", "--stage=2", "--", os.fsdecode(path))
        git.run("update-index", "-z", "--add", "--remove", "--replace", "--stdin", stdin=b"\0".join([*paths, b""]))
        return Merge(git.text("write-tree"), tuple(map(os.fsdecode, paths)))


def unresolved(trees: Trees, tree: str, paths: Iterable[str]) -> list[str]:
    """Those of the paths whose files still hold a marker that `merge` wrote."""
    entries = trees.entries(tree)
    files = [path for path in paths if path in entries and entries[path].mode != SUBMODULE]
    return [path for path in files if _MARKER.search(trees.read(tree, path) or b"")]
