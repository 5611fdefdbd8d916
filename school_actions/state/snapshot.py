"""The files of the state branch at one commit, and changes to them."""

import json
import os
import subprocess
import threading
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from school_actions.core.errors import SchoolError
from school_actions.core.records.base import FORMAT
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import lenient
from school_actions.host.git import Git, GitError

R = TypeVar("R", bound=BaseModel)


class Unreadable(SchoolError):
    """A file on the state branch is damaged, or was written by a newer release. It is never taken for empty."""

    def __init__(self, path: str, data: bytes) -> None:
        try:
            self.newer = json.loads(data)["format"] > FORMAT
        except (ValueError, LookupError, TypeError, RecursionError):
            self.newer = False
        cause = "was written by a newer release. Upgrade the school"
        cause = cause if self.newer else "cannot be read. Restore it from that branch's history"
        super().__init__(f"{path} on the branch school-state {cause}.")


def parse(kind: type[R], data: bytes, path: str) -> R:
    try:
        return kind.model_validate_json(lenient(data))
    except ValidationError as error:
        raise Unreadable(path, data) from error


class Reader:
    """One `git cat-file` for all reads, since a process for each would dominate a run's own time."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def blob(self, name: str) -> bytes | None:
        if "\n" in name:
            return None
        with self._lock:
            if self._process is None:
                self._process = subprocess.Popen(
                    self.git.command("cat-file", "--batch"),
                    cwd=self.git.folder,
                    env=self.git.environment(),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    start_new_session=True,  # Ctrl-C must leave it alive for the last checkpoint
                )
            assert self._process.stdin and self._process.stdout
            self._process.stdin.write(os.fsencode(name) + b"\n")
            self._process.stdin.flush()
            header = self._process.stdout.readline().split()
            if not header:
                raise GitError("git could not read the branch school-state. Run `git fsck`.")
            if header[-1] == b"missing":
                return None
            return self._process.stdout.read(int(header[2]) + 1)[:-1]

    def close(self) -> None:
        with self._lock:
            if self._process:
                self._process.communicate()
                self._process = None


class Snapshot:
    def __init__(self, reader: Reader, commit: str | None) -> None:
        self.commit = commit
        self._reader = reader
        self._listings: dict[str, dict[str, str]] = {}

    def read(self, path: str) -> bytes | None:
        return self._reader.blob(f"{self.commit}:{path}") if self.commit else None

    def read_all(self, folder: str) -> dict[str, bytes]:
        """What the commit holds below a folder. By id, which spares git a search of the folder for each file."""
        return {path: self._reader.blob(oid) or b"" for path, oid in self.ids(folder).items()}

    def ids(self, folder: str) -> dict[str, str]:
        """The blob id of each file that the commit holds below a folder."""
        if self.commit and folder not in self._listings:
            listing = self._reader.git.run("ls-tree", "-rz", "--full-tree", self.commit, "--", folder.rstrip("/") + "/")
            rows = (os.fsdecode(row).split("\t", 1) for row in listing.split(b"\0")[:-1])
            self._listings[folder] = {path: facts.split()[2] for facts, path in rows}
        return self._listings.get(folder, {})

    def names(self, folder: str) -> list[str]:
        return sorted(self.ids(folder))

    def get(self, kind: type[R], path: str) -> R | None:
        data = self.read(path)
        return None if data is None else parse(kind, data, path)


class Changes(Snapshot):
    """A snapshot with changes on top. All text that is written passes the sanitiser here."""

    def __init__(self, reader: Reader, commit: str | None, sanitiser: Sanitiser) -> None:
        super().__init__(reader, commit)
        self.changed: dict[str, bytes | None] = {}
        self.dropped_refs: set[str] = set()  # deleted once these changes have landed
        self._sanitiser = sanitiser

    def read(self, path: str) -> bytes | None:
        return self.changed[path] if path in self.changed else super().read(path)

    def names(self, folder: str) -> list[str]:
        below = {path for path in self.changed if path.startswith(folder.rstrip("/") + "/")}
        return sorted(path for path in {*self.ids(folder), *below} if self.changed.get(path, b"") is not None)

    def write(self, path: str, text: str) -> None:
        try:
            parsed = json.loads(text) if path.endswith(".json") else None
        except (ValueError, RecursionError):
            parsed = None
        self._set(path, self._sanitiser.text(text) if parsed is None else _json(self._sanitiser.data(parsed), 1))

    def put(self, path: str, record: BaseModel) -> None:
        self._set(path, _json(self._sanitiser.record(record).model_dump(mode="json"), 1))

    def append(self, path: str, record: BaseModel) -> None:
        """Add a line to a JSON Lines file."""
        before = lenient(self.read(path) or b"").rstrip()
        self._set(path, f"{before}\n".lstrip() + _json(self._sanitiser.record(record).model_dump(mode="json"), None))

    def delete(self, path: str) -> None:
        if self.read(path) is not None:
            self.changed[path] = None

    def _set(self, path: str, text: str) -> None:
        if (data := text.encode(errors="replace")) != self.read(path):
            self.changed[path] = data


def _json(value: object, indent: int | None) -> str:
    return json.dumps(value, indent=indent, ensure_ascii=False) + "\n"
