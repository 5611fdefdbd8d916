"""Which of a change's files a program wrote, so that nobody has to read them."""

import os
import re
from collections.abc import Collection

from school_actions.host import places
from school_actions.repo.survey import nul_separated
from school_actions.repo.trees import Trees

_LOCK = re.compile(r"(?:[.-]lock(?:file|b)?(?:\.(?:json|ya?ml|toml|hcl))?|(?:^|/)(?:go\.sum|npm-shrinkwrap\.json))$")
_READABLE = 6000  # bytes of diff


def too_long_to_read(trees: Trees, base: str, tree: str) -> set[str]:
    """The lock files, and the files that the base marks `linguist-generated`, whose diff is long.

    A short one stays in sight, since a single line of a lock file can swap a dependency.
    """
    paths = [change.path for change in trees.changes(base, tree)]
    generated = _marked(trees, base, paths) | set(filter(_LOCK.search, paths))
    long, room = set(), 3 * _READABLE
    for path in sorted(generated):
        size = len(trees.diff(base, tree, [path], binary=False)) if room > 0 else _READABLE + 1
        if size > _READABLE:
            long.add(path)
        else:
            room -= size
    return long


def without(trees: Trees, base: str, tree: str, paths: Collection[str]) -> str:
    """The tree with those paths as the base has them."""
    before = trees.entries(base)
    return trees.compose(tree, {path: before.get(path) for path in paths}) if paths else tree


def _marked(trees: Trees, base: str, paths: Collection[str]) -> set[str]:
    """The base's attributes decide, so that a patch cannot excuse its own files from review."""
    if not any(path.endswith(".gitattributes") for path in trees.entries(base)):
        return set()
    with places.scratch(trees.folder) as folder:
        git = trees.git.using(GIT_INDEX_FILE=str(folder / "index"))
        git.run("read-tree", trees.tree_of(base))
        asked = ("check-attr", "--cached", "-z", "--stdin", "linguist-generated")
        fields = git.run(*asked, stdin=nul_separated(paths)).split(b"\0")
    return {
        os.fsdecode(path) for path, value in zip(fields[::3], fields[2::3], strict=False) if value in (b"set", b"true")
    }
