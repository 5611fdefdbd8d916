"""The supervisor's own git directory. It borrows the user's objects and none of their config, hooks or filters."""

import contextlib
import functools
import os
import posixpath
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import globs
from school_actions.core.errors import InputError, SchoolError
from school_actions.host import places
from school_actions.host.git import Git, GitError, Remote, complaint
from school_actions.repo import partial
from school_actions.repo.lfs import POINTER_BYTES, LfsStore
from school_actions.repo.objects import EXECUTABLE, FILE, SUBMODULE, SYMLINK, Entry, Objects
from school_actions.repo.survey import list_files, nul_separated, same_file

__all__ = ["EXECUTABLE", "FILE", "SUBMODULE", "SYMLINK", "Change", "DoesNotApply", "Entry", "Trees"]

# No attribute may hide a file's text from a diff or a search.
_ATTRIBUTES = "* !diff\n"
# What running tests leaves behind, for repositories that do not ignore it themselves.
_BY_PRODUCTS = (
    "__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", "*.egg-info/",
    ".coverage", ".coverage.*", ".tox/", ".venv/", "node_modules", ".nyc_output/",
)  # fmt: skip
# What editors, `sed -i`, `patch` and `nohup` leave. A project can mean such a name, so adding it by force keeps it.
_LITTER = ("*.bak", "*.orig", "*.rej", "*~", ".*.sw[nop]", "nohup.out", ".DS_Store", "npm-debug.log*", "yarn-error.log")


class DoesNotApply(SchoolError):
    pass


@dataclass(frozen=True)
class Change:
    path: str
    old: Entry | None
    new: Entry | None


class Trees(Objects):
    """Makes trees from patches, folders and merges, and writes them out again."""

    def __init__(self, user: Git, folder: Path, remote: Remote | None = None) -> None:
        self.user = user
        online = user.reaching(remote) if remote else user
        self.folder = folder
        self._applied = functools.lru_cache(maxsize=2)(self._apply)  # each stage applies the same patch
        facts = user.text("rev-parse", "--show-object-format", "--path-format=absolute", "--git-common-dir")
        hashing, common = facts.split("\n", 1)
        self.user_git_dir = Path(common)
        self.lfs = LfsStore(online, self.user_git_dir)
        self.tags = functools.cache(functools.partial(partial.tags_of, user, remote))
        folder.mkdir(parents=True)
        isolated = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}
        isolated |= {"GIT_ATTR_NOSYSTEM": "1", "XDG_CONFIG_HOME": os.devnull}
        super().__init__(Git(folder, {**isolated, "GIT_DIR": str(folder)}))
        if any(self.user_git_dir.glob("objects/pack/*.promisor")):
            self._complete = functools.cache(functools.partial(partial.fetch_missing, online, self.git))
        self.git.run("init", "--quiet", "--bare", "--template=", f"--object-format={hashing}")
        for objects in (self.user_git_dir / "objects", *_submodule_objects(user, self.user_git_dir)):
            self.borrow(objects)
        (folder / "shallow").symlink_to(self.user_git_dir / "shallow")
        (folder / "info").mkdir(exist_ok=True)
        (folder / "info/attributes").write_text(_ATTRIBUTES)
        (folder / "info/exclude").write_text("\n".join((*_BY_PRODUCTS, *_LITTER)) + "\n")

    @property
    def private_folders(self) -> list[Path]:
        """The user's clone, with what git ignores in it, and the main one if it is a worktree. No job may see them."""
        main = self.user_git_dir.parent if self.user_git_dir.name == ".git" else self.user_git_dir
        return [self.user.folder, main]

    def changes(self, old: str, new: str) -> list[Change]:
        before, after = self.entries(old), self.entries(new)
        paths = sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path))
        return [Change(path, before.get(path), after.get(path)) for path in paths]

    def diff(self, old: str, new: str, paths: Sequence[str] = (), *, context: int = 3, binary: bool = True) -> bytes:
        """Return the patch from `old` to `new`. With `binary`, `apply` can make `new` from it."""
        form = ("--binary", "--full-index") if binary else ()
        trees = self.tree_of(old), self.tree_of(new)
        patch = self.git.run("diff-tree", "-p", "--no-renames", f"-U{context}", *form, *trees, "--", *paths)
        return self.lfs.attach(patch) if binary else patch

    def apply(self, tree: str, patch: bytes) -> str:
        return self._applied(self.tree_of(tree), patch) if patch.strip() else self.tree_of(tree)

    def _apply(self, tree: str, patch: bytes) -> str:
        with self._index(tree) as git:
            done = git.attempt("apply", "--cached", "--whitespace=nowarn", "-", stdin=self.lfs.detach(patch))
            if done.returncode:
                full = places.is_full(self.folder, complaint(done))
                raise (GitError if full else DoesNotApply)(complaint(done))
            return self._known(git.text("write-tree"))

    def compose(self, tree: str, files: Mapping[str, Entry | bytes | None]) -> str:
        """Return the tree with some paths replaced, added or (None) removed."""
        rows = []
        for path, content in sorted(files.items(), key=lambda item: item[1] is not None):
            if isinstance(content, bytes):
                content = Entry(FILE, self.git.text("hash-object", "-w", "--stdin", stdin=content))
            entry = content or Entry("0", "0" * len(tree))
            rows.append(f"{entry.mode} {entry.oid}\t".encode() + os.fsencode(path) + b"\0")
        with self._index(tree) as git:
            git.run("update-index", "-z", "--add", "--replace", "--index-info", stdin=b"".join(rows))
            return self._known(git.text("write-tree"))

    def without(self, tree: str, patterns: Sequence[str]) -> str:
        hidden = [path for path in self.entries(tree) if globs.matches(path, patterns)] if patterns else []
        return self.compose(tree, dict.fromkeys(hidden)) if hidden else tree

    def checkout(self, tree: str, target: Path, index: Path | None = None) -> None:
        """Write the tree's files into a folder as a clone would have them: by their attributes, with LFS contents.

        No filter runs. A submodule that is not at hand stays empty. `index` is where to leave git's index.
        """
        target.mkdir(parents=True, exist_ok=True)
        with self._index(None, target) as git:
            git.run("read-tree", "--reset", "-u", self.tree_of(tree))
            if large := self._in_lfs(git, self.entries(tree)):
                git.run("update-index", "-z", "--assume-unchanged", "--stdin", stdin=nul_separated(large))
                for path in large:
                    self.lfs.smudge(target, path)
            if index:
                shutil.move(git.env["GIT_INDEX_FILE"], index)
        for path, commit in self.submodules(tree).items():
            if self.has(commit) and (target / path).resolve() == target.resolve() / path:
                self.checkout(commit, target / path)

    def missing_from_lfs(self, tree: str) -> list[str]:
        """Download the tree's LFS contents, and list the paths whose content cannot be had."""
        entries = self.entries(tree)
        if not _has_attributes(entries):
            return []
        with self._index(tree) as git:
            paths = sorted(path for path in self._in_lfs(git, entries) if entries[path].size < POINTER_BYTES)
        pointers = zip(paths, self.blobs(entries[path].oid for path in paths), strict=True)
        return [path for path, pointer in pointers if self.lfs.lacks(pointer, path)]

    def submodules(self, tree: str) -> dict[str, str]:
        return {path: entry.oid for path, entry in self.entries(tree).items() if entry.mode == SUBMODULE}

    def borrow(self, objects: Path) -> None:
        """Read objects from one more object folder."""
        self.lfs.borrowed.append(objects.with_name("lfs"))
        with (self.folder / "objects/info/alternates").open("a") as alternates:
            alternates.write(f"{objects}\n")

    def capture(self, source: Path, tree: str, leave: Collection[str] = (), forced: Collection[str] = ()) -> str:
        """Return the tree that a folder holds now, having started as `tree`. Raises TooLarge.

        Changed files are stored as git would under the attributes of `tree`; all others keep their blobs. New files
        that are in `leave`, or ignored and not `forced`, stay out, as do tools' caches, pipes, every `.git` and changes
        inside submodules.
        """
        wanted = [path for path in forced if not globs.matches(path, _BY_PRODUCTS)]
        before, submodules = self.entries(tree), self.submodules(tree)
        with places.scratch(self.folder) as folder:
            original, staged = folder / "original", folder / "staged"
            self.checkout(tree, original)
            with self._index(tree, source) as git:
                sizes = {path: (original / path).lstat().st_size for path in before}
                present = list_files(git, sizes, {*submodules, *leave}, wanted)
            changed = {path for path in present if path not in before or not same_file(source / path, original / path)}
            gone = before.keys() - present - {path for path in submodules if (source / path).is_dir()}
            # Without a file of attributes beside them, git takes those in the index, which are still the old ones.
            rules = {path for path in changed if posixpath.basename(path) == ".gitattributes"}
            staged.mkdir()
            with self._index(tree, staged) as git:
                self._stage(git, source, changed - rules, large=self._in_lfs(git, changed - rules, before))
                self._stage(git, source, rules, large=())
                git.run("update-index", "-z", "--force-remove", "--stdin", stdin=nul_separated(gone))
                return self._known(git.text("write-tree"))

    def _stage(self, git: Git, source: Path, paths: Collection[str], large: Collection[str]) -> None:
        """Copy files into git's working folder, the large ones as LFS pointers, and add them to its index."""
        for path in paths:
            file = git.folder / path
            file.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(source / path, file, follow_symlinks=False)
            if not file.is_symlink():
                file.chmod(file.stat().st_mode & 0o700 | 0o600)
                if path in large:
                    self.lfs.clean(file)
        git.run("update-index", "-z", "--add", "--replace", "--stdin", stdin=nul_separated(paths))

    @staticmethod
    def _in_lfs(git: Git, paths: Collection[str], tracked: Collection[str] = ()) -> set[str]:
        """Return the paths to which the attributes in git's index give the LFS filter."""
        if not _has_attributes(tracked or paths):
            return set()
        fields = git.run("check-attr", "--cached", "-z", "--stdin", "filter", stdin=nul_separated(paths)).split(b"\0")
        return {os.fsdecode(path) for path, value in zip(fields[::3], fields[2::3], strict=False) if value == b"lfs"}

    def working_tree(self) -> str:
        """Return the user's files as `git add --all` would store them. Their index and objects stay as they are."""
        if self.user.text("rev-parse", "--is-inside-work-tree") != "true":
            raise InputError(f"{self.user.folder} has no working tree. Pass --head or --patch.")
        index = Path(self.user.text("rev-parse", "--path-format=absolute", "--git-path", "index"))
        with places.scratch(self.folder) as folder:
            if index.exists():
                shutil.copy2(index, folder / "index")
            git = self.user.using(
                GIT_INDEX_FILE=str(folder / "index"), GIT_OBJECT_DIRECTORY=str(self.folder / "objects")
            )
            settings = ("-c", "core.splitIndex=false", "-c", "core.safecrlf=false")
            git.run(*settings, "add", "--update")
            excluded = f"--exclude-from={self.folder / 'info/exclude'}"
            new = git.run("ls-files", "-z", "--others", excluded, "--exclude-standard").split(b"\0")[:-1]
            # A name that ends in a slash is another repository inside the folder.
            listed = b"".join(name + b"\0" for name in new if not name.endswith(b"/"))
            git.run(*settings, "update-index", "-z", "--add", "--replace", "--stdin", stdin=listed)
            return git.text(*settings, "write-tree")

    def merged(self, base: str, head: str) -> str:
        """Merge `head` into `base`. Return `head`'s own tree if they conflict or no common history shows."""
        fork = self.git.maybe("merge-base", base, head)
        if fork is None or fork == base:
            return self.tree_of(head)
        for commit in (fork, base, head):
            self._complete(commit)
        done = self.git.attempt("merge-tree", "--write-tree", "--no-messages", base, head)
        if done.returncode == 0:
            return done.stdout.split()[0].decode()
        if done.returncode > 1:  # git before 2.38
            with contextlib.suppress(DoesNotApply):
                return self.apply(base, self.diff(fork, head))
        return self.tree_of(head)

    def commit(self, tree: str, parent: str | None, message: str, date: str | None = None) -> str:
        """Commit the tree. With a `date`, the same arguments always make the same commit."""
        git = self.git.using(GIT_AUTHOR_DATE=date, GIT_COMMITTER_DATE=date) if date else self.git
        return git.text("commit-tree", tree, *(("-p", parent) if parent else ()), stdin=message.encode())

    @contextlib.contextmanager
    def _index(self, tree: str | None, work: Path | None = None) -> Iterator[Git]:
        """Yield git with an index of its own, which holds the tree, and with `work` as its working folder."""
        with places.scratch(self.folder) as folder:
            work = work or folder
            git = Git(work, self.git.env).using(GIT_INDEX_FILE=str(folder / "index"), GIT_WORK_TREE=str(work))
            if tree:
                git.run("read-tree", self.tree_of(tree))
            yield git


def _has_attributes(paths: Collection[str]) -> bool:
    return any(path.endswith(".gitattributes") for path in paths)


def _submodule_objects(user: Git, git_dir: Path) -> Iterator[Path]:
    """Find the object folders of submodules: under .git/modules, or in a .git folder of their own."""
    for modules in (git_dir / "modules", *git_dir.glob("worktrees/*/modules")):
        for parent, children, files in os.walk(modules):
            if "HEAD" in files and "objects" in children:
                yield Path(parent, "objects")
                children[:] = [name for name in children if name == "modules"]
    if (user.folder / ".gitmodules").is_file():
        for row in (user.maybe("config", "-z", "-f", ".gitmodules", "--get-regexp", r"\.path$") or "").split("\0"):
            objects = (user.folder / row.partition("\n")[2] / ".git/objects").resolve()
            if row and objects.is_dir() and objects.is_relative_to(user.folder):
                yield objects
