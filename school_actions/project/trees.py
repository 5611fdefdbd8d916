"""The supervisor's own git directory. It borrows the user's objects and none of their config, hooks or filters."""

import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import globs
from school_actions.core.errors import SchoolError
from school_actions.core.text import lenient, one_line
from school_actions.host import places
from school_actions.host.git import Git

FILE, EXECUTABLE, SYMLINK, SUBMODULE = "100644", "100755", "120000", "160000"
# Files go in and out byte for byte, whatever .gitattributes says.
_ATTRIBUTES = "* -text -eol -ident -filter -working-tree-encoding !diff !export-ignore\n"
# What running tests leaves behind, for repositories that do not ignore it themselves.
_LITTER = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", "*.egg-info/",
    ".coverage", ".coverage.*", ".tox/", ".venv/", "node_modules", ".nyc_output/",
)  # fmt: skip


class DoesNotApply(SchoolError):
    pass


@dataclass(frozen=True)
class Entry:
    mode: str
    oid: str
    size: int = 0


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


class Trees:
    """Every method that takes a tree also takes a commit. Safe to use from several threads."""

    def __init__(self, user: Git, folder: Path) -> None:
        self.user = user
        self.folder = folder
        facts = user.text("rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
        hashing, common = facts.split("\n", 1)
        self.user_git_dir = Path(common)
        folder.mkdir(parents=True)
        alone = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
        self.git = Git(
            folder, {**alone, "GIT_DIR": str(folder), "GIT_ATTR_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
        )
        self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
        (folder / "objects/info/alternates").write_text(f"{self.user_git_dir / 'objects'}\n")
        (folder / "shallow").symlink_to(self.user_git_dir / "shallow")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text(_ATTRIBUTES)
        (folder / "info/exclude").write_text("\n".join(_LITTER) + "\n")

    def tree_of(self, commit: str) -> str:
        return self.git.text("rev-parse", f"{commit}^{{tree}}")

    def entries(self, tree: str) -> dict[str, Entry]:
        found = {}
        for row in self.git.run("ls-tree", "-rzl", tree).split(b"\0")[:-1]:
            facts, path = row.split(b"\t", 1)
            mode, _, oid, size = facts.decode().split()
            found[os.fsdecode(path)] = Entry(mode, oid, int(size) if size.isdigit() else 0)
        return found

    def read(self, tree: str, path: str) -> bytes | None:
        done = self.git.attempt("cat-file", "blob", f"{tree}:{path}")
        return None if done.returncode else done.stdout

    def blobs(self, oids: Iterable[str]) -> Iterator[bytes]:
        """The content of each blob, in order, one at a time."""
        wanted = list(oids)
        with tempfile.TemporaryFile() as names:
            names.write("".join(f"{oid}\n" for oid in wanted).encode())
            names.seek(0)
            command, env = self.git.command("cat-file", "--batch"), self.git.environment()
            with subprocess.Popen(command, env=env, stdin=names, stdout=subprocess.PIPE) as reader:
                assert reader.stdout
                for oid in wanted:
                    header = reader.stdout.readline().split()
                    if len(header) != 3:
                        raise SchoolError(f"The repository lacks the object {oid}. Use a clone without --filter.")
                    yield reader.stdout.read(int(header[2]))
                    reader.stdout.read(1)

    def changes(self, old: str, new: str) -> list[Change]:
        before, after = self.entries(old), self.entries(new)
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        return [Change(path, before.get(path), after.get(path)) for path in paths]

    def diff(self, old: str, new: str, paths: Sequence[str] = (), *, context: int = 3, binary: bool = True) -> bytes:
        """With `binary`, a patch from which `apply` makes `new` again."""
        form = ("--binary", "--full-index") if binary else ()
        return self.git.run("diff-tree", "-p", "--no-renames", f"-U{context}", *form, old, new, "--", *paths)

    def apply(self, tree: str, patch: bytes) -> str:
        with places.scratch(self.folder) as folder:
            git = self._indexed(folder, tree)
            if patch.strip():
                done = git.attempt("apply", "--cached", "--whitespace=nowarn", "-", stdin=patch)
                if done.returncode:
                    raise DoesNotApply(one_line(lenient(done.stderr), 600))
            return git.text("write-tree")

    def compose(self, tree: str, files: Mapping[str, Entry | bytes | None]) -> str:
        """The tree with some paths replaced, added or (None) removed."""
        rows = []
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            if isinstance(content, bytes):
                content = Entry(FILE, self.git.text("hash-object", "-w", "--stdin", stdin=content))
            entry = content or Entry("0", "0" * len(tree))
            rows.append(f"{entry.mode} {entry.oid}\t".encode() + os.fsencode(path) + b"\0")
        with places.scratch(self.folder) as folder:
            git = self._indexed(folder, tree)
            git.run("update-index", "-z", "--add", "--replace", "--index-info", stdin=b"".join(rows))
            return git.text("write-tree")

    def without(self, tree: str, patterns: Sequence[str]) -> str:
        hidden = [path for path in self.entries(tree) if globs.matches(path, patterns)] if patterns else []
        return self.compose(tree, dict.fromkeys(hidden)) if hidden else tree

    def checkout(self, tree: str, target: Path) -> None:
        """Write the tree's files into a folder, with no `.git`."""
        target.mkdir(parents=True, exist_ok=True)
        with places.scratch(self.folder) as folder:
            self._indexed(folder, tree, target).run("checkout-index", "--all", "--force")

    def capture(self, source: Path, tree: str) -> str:
        """The tree that a folder holds now, having started as `tree`. New files that are ignored stay out."""
        with places.scratch(self.folder) as folder:
            git = self._indexed(folder, tree, source)
            git.run("add", "--update")
            # A name that ends in a slash is a repository inside the folder; git must not look into it.
            new = git.run("ls-files", "-z", "--others", "--exclude-standard").split(b"\0")[:-1]
            listed = b"".join(name + b"\0" for name in new if not name.endswith(b"/"))
            git.run("update-index", "-z", "--add", "--replace", "--stdin", stdin=listed)
            return git.text("write-tree")

    def commit(self, tree: str, parent: str | None, message: str, date: str | None = None) -> str:
        """With a `date`, the same arguments always make the same commit."""
        git = self.git.using(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date) if date else self.git
        return git.text("commit-tree", tree, *(("-p", parent) if parent else ()), stdin=message.encode())

    def _indexed(self, folder: Path, tree: str, work: Path | None = None) -> Git:
        git = Git(work or folder, self.git.env).using(
            GIT_INDEX_FILE=str(folder / "index"), GIT_WORK_TREE=str(work or folder)
        )
        git.run("read-tree", tree)
        return git
