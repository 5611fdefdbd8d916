"""Prepare a release under any owner and name, and make its tags.

    python -m scripts.release OWNER/NAME

It adds two commits on top of HEAD, on no branch. The first gives the project its new name. The second pins every use
of its actions to the first, since a file cannot hold the id of the commit that it is in. Nothing is pushed, and the
working tree stays as it is.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
_NAME = re.compile(r"[A-Za-z0-9][\w-]*/[\w-][\w.-]*", re.ASCII)
_CALLER = re.compile(r"uses: (\S+)/\.github/workflows/school-loop\.yml@")
_VERSION = re.compile(r'__version__ = "((\d+)\.\d+\.\d+((?:a|b|rc)\d+)?)"')
_AS_WRITTEN = (":!LICENSE", ":!data/state")
_RUN_BY_GITHUB = (".github/workflows", "config/workflows", "actions", "action.yml")


def git(folder: Path, *args: str) -> str:
    done = subprocess.run(["git", *args], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"git {args[0]} failed: {done.stderr.strip()}")
    return done.stdout.strip()


def release(root: Path, name: str) -> list[str]:
    """Make the release's commits in the repository `root`, and return its tags."""
    if not _NAME.fullmatch(name) or name.endswith(".git"):
        raise SystemExit(f"{name!r} is not OWNER/NAME. Name the repository that will hold the release, as acme/loop.")
    if git(root, "status", "--porcelain", "--untracked-files=no"):
        raise SystemExit("A release is made from HEAD, and the working tree differs from it. Commit first.")
    version = _VERSION.search(git(root, "show", "HEAD:school_actions/__init__.py"))
    caller = _CALLER.search(git(root, "show", "HEAD:config/workflows/school.yml"))
    if version is None or caller is None:
        raise SystemExit("__version__ must be such as 1.2.3, and config/workflows/school.yml must call the loop.")
    exact = f"v{version[1]}"
    followed = exact if version[3] else f"v{version[2]}"  # callers of a stable release never meet a pre-release
    if git(root, "tag", "--list", exact):
        raise SystemExit(
            f"The tag {exact} exists. Raise __version__ in school_actions/__init__.py, or, if that tag came with a "
            f"copy of another repository, delete it: git tag -d {exact}"
        )
    with tempfile.TemporaryDirectory() as temporary:
        copy = Path(temporary, "release")
        git(root, "worktree", "add", "--quiet", "--detach", str(copy), "HEAD")
        try:
            _rewrite(copy, caller[1], _AS_WRITTEN, lambda text: _renamed(text, caller[1], name, followed))
            actions = _commit(copy, f"Name the project {name}")
            _rewrite(copy, name, _RUN_BY_GITHUB, lambda text: _pinned(text, name, f"{actions} # {exact}"))
            released = _commit(copy, f"Release {exact}")
        finally:
            git(root, "worktree", "remove", "--force", str(copy))
    tags = list(dict.fromkeys([exact, followed]))
    for tag in tags:
        git(root, "update-ref", f"refs/tags/{tag}", released)
    return tags


def _renamed(text: str, old: str, new: str, ref: str) -> str:
    text = re.sub(rf"(?<![\w.-]){re.escape(old)}(?![\w-])", new, text)
    text = re.sub(rf"({re.escape(new)}[\w./-]*)@(?:v\d[\w.]*\b|[0-9a-f]{{40}} # \S+)", rf"\1@{ref}", text)
    return re.sub(rf"({re.escape(new)})/[^/\s]+/(config/school\.schema\.json)", rf"\1/{ref}/\2", text)


def _pinned(text: str, name: str, ref: str) -> str:
    """Pin the actions. A reusable workflow keeps its tag, which a policy that demands pins allows."""
    return re.sub(rf"(uses: {re.escape(name)}(?:/actions/[\w-]+)?)@\S+", rf"\1@{ref}", text)


def _rewrite(copy: Path, word: str, paths: tuple[str, ...], change: Callable[[str], str]) -> None:
    for path in git(copy, "grep", "-lzFI", word, "--", *paths).split("\0")[:-1]:
        (copy / path).write_bytes(change((copy / path).read_bytes().decode()).encode())


def _commit(copy: Path, message: str) -> str:
    git(copy, "commit", "--quiet", "--all", "--allow-empty", "--no-verify", "--message", message)
    return git(copy, "rev-parse", "HEAD")


def main(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("name", metavar="OWNER/NAME", help="the repository on GitHub that will hold the release")
    name = parser.parse_args(arguments).name
    exact, *moving = release(ROOT, name)
    refs = " ".join([exact, *(f"+{tag}" for tag in moving)])
    print(f"Tagged {' and '.join([exact, *moving])}. To publish, and then to use it in a project:\n")
    print(f"  git push https://github.com/{name}.git {refs}")
    print(f"  school init --from {name}@{moving[0] if moving else exact}")


if __name__ == "__main__":
    main(sys.argv[1:])
