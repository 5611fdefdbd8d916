"""Making a copy a git repository of one commit, since tests and builds ask git for the root, the files or a version."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path

from school_actions.host import places
from school_actions.host.git import IDENTITY
from school_actions.repo.trees import SUBMODULE, Trees

BLOBS = ".git/objects/pack/blobs-*.pack"  # the files' contents; all else is in another pack
_DATE = "946684800 +0000"
# The sandbox shows files with another owner and device, which git would take for a change.
_CONFIG = """[core]
\trepositoryformatversion = {version}
\tcheckStat = minimal
\ttrustctime = false
[user]
\tname = school
\temail = school@school.invalid
[gc]
\tauto = 0
"""


def check_out_repository(trees: Trees, tree: str, folder: Path, tags: Sequence[str] = ()) -> None:
    """Write a tree's files into a new folder, with a `.git` that has no object but those of one commit of the tree.

    Once untrusted code has run there, git is never run on this repository outside the sandbox.
    """
    dot_git = folder / ".git"
    for name in ("objects/pack", "refs/heads", "refs/tags", "info"):
        (dot_git / name).mkdir(parents=True)
    trees.checkout(tree, folder, index=dot_git / "index")
    commit = trees.commit(trees.tree_of(tree), None, "Start", f"@{_DATE}")
    refs = {"refs/heads/main": commit}
    for tag in tags:  # annotated, since a plain `git describe` sees no other
        text = f"object {commit}\ntype commit\ntag {tag}\ntagger {IDENTITY} {_DATE}\n\n{tag}\n"
        refs[f"refs/tags/{tag}"] = trees.git.text("hash-object", "-w", "-t", "tag", "--stdin", stdin=os.fsencode(text))
    folders = trees.git.text("rev-list", "--objects", "--no-object-names", "--filter=blob:none", commit).split()
    _pack(trees, {*refs.values(), *folders}, dot_git, "pack")
    _pack(trees, {entry.oid for entry in trees.entries(tree).values() if entry.mode != SUBMODULE}, dot_git, "blobs")
    for ref, oid in refs.items():
        (dot_git / ref).parent.mkdir(parents=True, exist_ok=True)
        (dot_git / ref).write_text(f"{oid}\n")
    (dot_git / "HEAD").write_text("ref: refs/heads/main\n")
    sha256 = "[extensions]\n\tobjectformat = sha256\n" if len(commit) == 64 else ""
    (dot_git / "config").write_text(_CONFIG.format(version=1 if sha256 else 0) + sha256)
    shutil.copyfile(trees.folder / "info/exclude", dot_git / "info/exclude")


def exclude(folder: Path, paths: Iterable[str]) -> None:
    """Keep paths out of `git status` and `git add` in a repository in which nothing has run yet."""
    with (folder / ".git/info/exclude").open("ab") as file:
        for path in sorted(paths):
            if "\n" not in path:
                file.write(b"/" + re.sub(rb"([*?\[\\ ])", rb"\\\1", os.fsencode(path)) + b"\n")


def _pack(trees: Trees, oids: Iterable[str], dot_git: Path, name: str) -> None:
    listed = "".join(f"{oid}\n" for oid in oids).encode()
    with places.scratch(trees.folder) as packs:  # git cannot write a pack to another file system
        trees.git.run("pack-objects", "--quiet", "--window=0", "--compression=1", f"{packs}/{name}", stdin=listed)
        for file in packs.iterdir():
            shutil.move(file, dot_git / "objects/pack")
