"""The orphan branch `school-state`: git is the database."""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from school_actions.core.errors import SchoolError
from school_actions.core.sanitise import Sanitiser
from school_actions.host import places
from school_actions.host.git import IDENTITY, Git, GitError, Remote, complaint
from school_actions.state.snapshot import Changes, Reader, Snapshot

T = TypeVar("T")
BRANCH = "school-state"
LOCAL = f"refs/heads/{BRANCH}"
_SEEN = "refs/school/seen"  # the remote's last known tip, so that the next fetch brings only what is new
# Where writes go while the branch is checked out. Moved under a worktree, it would be undone by the next commit there.
AHEAD = "refs/school/ahead"
_NOTES = "data/consolidation/"  # the files that are people's to edit
_PATIENCE = 600  # seconds of losing races before a write is given up
_FAULTS = 5
# The branch holds no project, so nothing should build it. Most services obey the message; Vercel reads the file.
SKIP_CI = "[skip ci]"
NO_DEPLOYMENT = {"vercel.json": b'{"git": {"deploymentEnabled": false}}\n'}
_SIGN_IN = "Set GITHUB_TOKEN, or give git your credentials."
_CHECK = "Check that this job has `contents: write`, that no rule protects the branch, and that the disk is not full."


class StateError(SchoolError):
    pass


class StateBranch:
    """On a remote, or (`remote` is None) in the repository itself."""

    def __init__(self, git: Git, folder: Path, remote: Remote | None, sanitiser: Sanitiser) -> None:
        self.git, self.folder, self.remote, self.sanitiser = git, folder, remote, sanitiser
        self._reader = Reader(git)
        self._batch: list[Callable[[Changes], object]] | None = None
        self.after_write: Callable[[Snapshot, Snapshot], None] = lambda before, after: None

    def close(self) -> None:
        self._reader.close()

    def at(self, commit: str | None) -> Snapshot:
        return Snapshot(self._reader, commit)

    def read(self) -> Snapshot:
        return self.at(self.tip())

    def tip(self) -> str | None:
        if self.remote is None:
            return self._local_tips()[1]
        for fault in range(1, _FAULTS):
            try:
                return self.fetch(self.remote)
            except GitError:
                time.sleep(0.1 * 2**fault)
        return self.fetch(self.remote)

    def fetch(self, remote: Remote, seconds: float = 120) -> str | None:
        """Fetch the remote's branch and return its tip. Git's own protocol costs none of the API allowance."""
        tip = self.git.remote_tip(remote, BRANCH, seconds)
        if tip and self._reader.blob(tip) is None:
            with places.locked(self.folder / "fetch.lock"):
                self.git.fetch(remote, tip, seconds=seconds, whole=self.git.find_commit(_SEEN) is not None)
                self.git.run("update-ref", _SEEN, tip)
        return tip

    def tracking(self) -> dict[str, str]:
        """By remote, the tip of its state branch when this clone last fetched."""
        return self._local_tips()[2]

    def refresh(self, remotes: Mapping[str, Remote] | None = None) -> list[str]:
        """For a local school, fetch the state of `remotes`, or of each that has one. Returns those not reached."""
        if self.remote:
            return []
        known, unreached = self.tracking(), []
        for name, remote in ({name: Remote(name) for name in known} if remotes is None else remotes).items():
            try:
                if (tip := self.fetch(remote, seconds=15)) and tip != known.get(name):
                    self.git.run("update-ref", f"refs/remotes/{name}/{BRANCH}", tip)
            except GitError:
                unreached.append(name)
        return unreached

    def apart(self) -> list[str]:
        """The remotes whose state has something that this local school's lacks."""
        _, tip, remotes = self._local_tips()
        return [name for name, theirs in remotes.items() if tip and theirs != tip and not self._contains(tip, theirs)]

    def update(self, message: str, change: Callable[[Changes], T]) -> T:
        """Decide on the newest tip and commit. Whoever loses the race decides again, so `change` may run often."""
        if self._batch is not None:
            pending = Changes(self._reader, self.tip(), self.sanitiser)
            for earlier in self._batch:
                earlier(pending)
            result = change(pending)
            self._batch.append(change)
            return result
        with places.locked(self.folder / "write.lock"):
            result, changes = self._land(message, change)
        if changes.changed:
            self.after_write(self.at(changes.commit), changes)
        for ref in changes.dropped_refs:
            with contextlib.suppress(GitError):  # a ref left behind is litter, not a fault
                self.git.run("update-ref", "-d", ref)
                if self.remote:
                    self.git.push(self.remote, f":{ref}")
        return result

    @contextlib.contextmanager
    def batch(self, message: str) -> Iterator[None]:
        """Make one write, on leaving, of the updates inside. They must only record acts that are safe to repeat."""
        held: list[Callable[[Changes], object]] = []
        self._batch = held
        try:
            yield
        finally:
            self._batch = None
            if held:
                self.update(message, lambda state: [change(state) for change in held])

    def _land(self, message: str, change: Callable[[Changes], T]) -> tuple[T, Changes]:
        deadline, races, faults = time.monotonic() + _PATIENCE, 0, 0
        began, tip = time.monotonic(), self.tip()
        while True:
            changes = Changes(self._reader, tip, self.sanitiser)
            result = change(changes)
            if not changes.changed:
                return result, changes
            commit = self._commit(tip, changes, message)
            if (refusal := self._move(tip, commit)) is None:
                return result, changes
            races += 1
            # In units of a try's own length: one writer wins in each, however slow the remote is.
            time.sleep(random.uniform(0, min((time.monotonic() - began) * 2 ** min(races, 6), 60)))
            began, tried, tip = time.monotonic(), tip, self.tip()
            if tip and self._contains(tip, commit):  # it landed, and only the reply was lost
                return result, changes
            faults += tip == tried
            if faults >= _FAULTS or time.monotonic() > deadline:
                remedy = _SIGN_IN if "could not read Username" in refusal else _CHECK
                raise StateError(f"The branch {BRANCH} could not be written ({refusal}). {remedy}")

    def _local_tips(self) -> tuple[str | None, str | None, dict[str, str]]:
        """The local branch, the tip to build on (in a fresh or stale clone, its remote's), and the remotes' tips."""
        wanted = (LOCAL, AHEAD, f"refs/remotes/*/{BRANCH}")
        listing = self.git.text("for-each-ref", "--format=%(refname) %(objectname)", *wanted)
        refs = dict(line.split() for line in listing.splitlines())
        own = tip = refs.pop(LOCAL, None)
        if ahead := refs.pop(AHEAD, None):
            tip = self._joined(ahead, own) if own else ahead
        remotes = {ref.split("/")[2]: commit for ref, commit in refs.items()}
        theirs = remotes.get("origin") or next(iter(remotes.values()), None)
        if theirs and (tip is None or (tip != theirs and self._contains(theirs, tip))):
            tip = theirs
        return own, tip, remotes

    def _joined(self, ahead: str, own: str) -> str:
        """Merge what a person committed on the branch into what the school wrote meanwhile, file by file.

        Where both changed a file, the person's note stands, and the school's record. The same two tips always give
        the same commit, so reading stores nothing.
        """
        fork = self.git.maybe("merge-base", ahead, own)
        if fork in (own, ahead):
            return ahead if fork == own else own
        before, ours, theirs = (self.at(commit).ids(".") for commit in (fork, ahead, own))
        changes = Changes(self._reader, ahead, self.sanitiser)
        for path in sorted(before.keys() | theirs.keys()):
            untouched = ours.get(path) == before.get(path)
            if theirs.get(path) != before.get(path) and (untouched or path.startswith(_NOTES)):
                changes.changed[path] = self._reader.blob(theirs[path]) if path in theirs else None
        when = int(self.git.text("log", "-1", "--no-show-signature", "--format=%ct", own, "--"))
        return self._import([ahead, own], changes, "Take in a person's commits\n", when)

    def checked_out(self) -> str:
        """Return the folder of the worktree that has the local branch checked out, if there is one."""
        return self.git.text("for-each-ref", "--format=%(worktreepath)", LOCAL)

    def _contains(self, tip: str, commit: str) -> bool:
        return self.git.maybe("merge-base", "--is-ancestor", commit, tip) is not None

    def _commit(self, parent: str | None, changes: Changes, message: str) -> str:
        # The random line keeps two writers who made the same change in the same second from both winning.
        message = f"{SKIP_CI} {self.sanitiser.text(message)}\n\nWrite: {os.urandom(6).hex()}\n"
        return self._import([parent] if parent else [], changes, message, int(time.time()))

    def _import(self, parents: Sequence[str], changes: Changes, message: str, when: int) -> str:
        def data(content: bytes) -> bytes:
            return b"data %d\n%s\n" % (len(content), content)

        stream = [f"commit refs/school/next\nmark :1\ncommitter {IDENTITY} {when} +0000\n".encode()]
        stream += [data(message.encode())]
        stream += [f"{word} {parent}\n".encode() for word, parent in zip(("from", "merge"), parents, strict=False)]
        for path, content in (NO_DEPLOYMENT | changes.changed).items():
            quoted = b'"%s"' % b"".join(b"\\%03o" % byte for byte in os.fsencode(path))
            stream += [b"D %s\n" % quoted if content is None else b"M 100644 inline %s\n" % quoted + data(content)]
        stream += [b"\nget-mark :1\nreset refs/school/next\n\n"]  # a branch reset to nothing is never written
        return self.git.text("fast-import", "--quiet", stdin=b"".join(stream))

    def _move(self, tip: str | None, commit: str) -> str | None:
        """Advance the branch, never by force. Returns git's refusal, if any."""
        try:
            if self.remote:
                done = self.git.push(self.remote, f"{commit}:{LOCAL}")
            else:
                own, current, _ = self._local_tips()
                if current != tip:
                    return "it moved"
                moves = f"update {LOCAL} {commit} {own or '0' * len(commit)}\ndelete {AHEAD}\n"
                moves = f"update {AHEAD} {commit}\n" if self.checked_out() else moves
                done = self.git.attempt("update-ref", "--stdin", stdin=moves.encode())
        except GitError as error:
            return str(error)
        return complaint(done) if done.returncode else None
