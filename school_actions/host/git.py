"""Running git without running anything that a repository or a caller's environment names."""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

from school_actions.core.errors import InputError, SchoolError
from school_actions.core.text import one_line

_SETTINGS = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false")
# These say how to reach a remote. All other GIT_ variables could point a command at another repository or index.
_KEPT = ("GIT_SSH", "GIT_SSL", "GIT_ASKPASS", "GIT_PROXY", "GIT_HTTP", "GIT_EXEC_PATH", "GIT_CONFIG")
_NAME, EMAIL = "school", "school@school.invalid"
IDENTITY = f"{_NAME} <{EMAIL}>"


class GitError(SchoolError):
    pass


@dataclass(frozen=True)
class Remote:
    url: str  # or a remote's name
    header: str | None = field(default=None, repr=False)  # passed by environment, so it is on no command line


@dataclass(frozen=True)
class Git:
    folder: Path
    env: Mapping[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def open(cls, folder: Path) -> Self:
        """The user's repository, from any folder inside it."""
        if not folder.is_dir():
            raise InputError(f"{folder} does not exist. Give --repo the folder of a git repository.")
        git = cls(folder.resolve())
        top = git.maybe("rev-parse", "--show-toplevel") or git.maybe("rev-parse", "--absolute-git-dir")
        if not top:
            said = complaint(git.attempt("rev-parse", "--git-dir"))
            raise InputError(f"{folder} is not a usable git repository ({said}). Run in one, or pass --repo.")
        return cls(Path(top))

    def using(self, **env: str) -> Self:
        return replace(self, env={**self.env, **env})

    def reaching(self, remote: Remote) -> Self:
        if remote.header is None:
            return self
        key = f"http.{remote.url}.extraheader"  # the empty value clears a header that a checkout left behind
        return self.using(
            GIT_CONFIG_COUNT="2",
            GIT_CONFIG_KEY_0=key,
            GIT_CONFIG_VALUE_0="",
            GIT_CONFIG_KEY_1=key,
            GIT_CONFIG_VALUE_1=remote.header,
        )

    def command(self, *args: str) -> list[str]:
        return ["git", *(part for setting in _SETTINGS for part in ("-c", setting)), *args]

    def environment(self) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT)}
        fixed = {"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_LITERAL_PATHSPECS": "1"}
        for role in ("AUTHOR", "COMMITTER"):
            fixed |= {f"GIT_{role}_NAME": _NAME, f"GIT_{role}_EMAIL": EMAIL}
        return inherited | fixed | dict(self.env)

    def attempt(self, *args: str, stdin: bytes = b"", seconds: float = 600) -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                self.command(*args),
                cwd=self.folder,
                env=self.environment(),
                input=stdin,
                capture_output=True,
                timeout=seconds,
                check=False,
            )
        except FileNotFoundError as error:
            raise GitError(f"git could not be started ({error}). Install git 2.31 or newer.") from error
        except subprocess.TimeoutExpired as error:
            raise GitError(f"git {args[0]} did not finish in {seconds:.0f} s.") from error

    def run(self, *args: str, stdin: bytes = b"", seconds: float = 600) -> bytes:
        done = self.attempt(*args, stdin=stdin, seconds=seconds)
        if done.returncode:
            raise GitError(f"git {args[0]} failed: {complaint(done)}")
        return done.stdout

    def text(self, *args: str, stdin: bytes = b"") -> str:
        return os.fsdecode(self.run(*args, stdin=stdin)).strip()

    def maybe(self, *args: str) -> str | None:
        done = self.attempt(*args)
        return None if done.returncode else os.fsdecode(done.stdout).strip()

    def find_commit(self, ref: str) -> str | None:
        return self.maybe("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def commit_of(self, ref: str) -> str:
        """The commit that a person named."""
        if commit := self.find_commit(ref):
            return commit
        if ref == "HEAD":
            raise InputError(f"{self.folder} has no commit yet. Commit the project first.")
        raise InputError(f"{self.folder} has no commit, branch or tag {ref!r}. Check the name, or fetch it.")

    def fetch(self, remote: Remote, *refspecs: str, seconds: float = 600, whole: bool = False, depth: int = 1) -> None:
        """Into a shallow clone, fetch `depth` commits unless `whole`. Never make a full clone shallow."""
        shallow = not whole and self.text("rev-parse", "--is-shallow-repository") == "true"
        cut = [f"--depth={depth}"] if shallow else []
        quiet = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
        self.reaching(remote).run("fetch", *quiet, *cut, "--", remote.url, *refspecs, seconds=seconds)

    def remote_tip(self, remote: Remote, branch: str, seconds: float = 60) -> str | None:
        """None if the remote has no such branch. A remote that cannot be reached is an error."""
        ref = f"refs/heads/{branch}"
        listing = os.fsdecode(self.reaching(remote).run("ls-remote", "--", remote.url, ref, seconds=seconds))
        return next((line.split("\t")[0] for line in listing.splitlines() if line.endswith("\t" + ref)), None)

    def push(self, remote: Remote, refspec: str) -> subprocess.CompletedProcess[bytes]:
        plain = ("--quiet", "--no-verify", "--no-signed", "--no-follow-tags", "--recurse-submodules=no")
        return self.reaching(remote).attempt("push", *plain, "--", remote.url, refspec, seconds=300)


def complaint(done: subprocess.CompletedProcess[bytes]) -> str:
    """Return what git wrote to standard error, as one line."""
    return one_line(done.stderr.decode(errors="replace"), 600)
