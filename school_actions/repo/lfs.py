"""Git LFS: trees hold pointers, and copies hold the contents, which are kept in the user's own store."""

import base64
import contextlib
import hashlib
import re
import shutil
import subprocess
import tempfile
from functools import cached_property
from pathlib import Path

from school_actions.core.errors import SchoolError
from school_actions.host.git import Git, Remote, complaint

POINTER_BYTES = 1024  # a pointer is shorter, by the specification
_VERSION = b"version https://git-lfs.github.com/spec/v1\n"
_POINTER = re.compile(re.escape(_VERSION) + rb"oid sha256:([0-9a-f]{64})\nsize (\d+)\n")
_ATTACHED = re.compile(rb"(?m)^lfs-object ((?:[A-Za-z0-9+/]{4})*+(?:[A-Za-z0-9+/]{2}[A-Za-z0-9+/=]=)?)\n")
_DOWNLOAD_SECONDS = 1800
_MOST_FAILURES = 3  # after these the server is taken to be out of reach


class LfsStore:
    """The one filter that is honoured. git-lfs runs in the user's repository and settings, never in a copy."""

    def __init__(self, user: Git, git_dir: Path) -> None:
        self._user, self._git_dir = user, git_dir
        self._failed: set[str] = set()
        self._fetched = False
        self.borrowed: list[Path] = []  # the stores of submodules

    @cached_property
    def _folder(self) -> Path:
        return self._git_dir / (self._user.maybe("config", "lfs.storage") or "lfs")

    def smudge(self, folder: Path, path: str) -> None:
        """Replace a pointer in a fresh checkout by its content."""
        file = folder / path
        if file.is_symlink() or not file.is_file() or not (found := _pointer_in(file)):
            return
        if content := self._content(found, path):
            shutil.copyfile(content, file)

    def lacks(self, blob: bytes, path: str) -> bool:
        """Tell whether a blob is a pointer whose content is not here and cannot be downloaded."""
        found = _POINTER.fullmatch(blob)
        return found is not None and self._content(found, path) is None

    def clean(self, file: Path) -> None:
        """Replace a file by its pointer, and keep its content."""
        if file.stat().st_size and not _pointer_in(file):
            file.write_bytes(self._keep(file.read_bytes()))

    def attach(self, patch: bytes) -> bytes:
        """Append the contents of the patch's new pointers, in lines that git ignores, so that they travel with it."""
        contents = self._new_in(patch).values()
        return patch + b"".join(b"lfs-object %s\n" % base64.b64encode(file.read_bytes()) for file in contents)

    def detach(self, patch: bytes) -> bytes:
        """Keep the contents that are attached to a patch, and return the patch without them."""
        for encoded in _ATTACHED.findall(patch):
            self._keep(base64.b64decode(encoded))
        return _ATTACHED.sub(b"", patch)

    def upload(self, remote: Remote, patch: bytes) -> None:
        """Send the contents of the patch's new pointers to the remote's LFS server."""
        if oids := self._new_in(patch):
            done = self._user.reaching(remote).attempt("lfs", "push", "--object-id", remote.url, *oids)
            if done.returncode:
                remedy = "Install git-lfs, and check the repository's LFS quota."
                raise SchoolError(f"The patch's LFS files could not be uploaded ({complaint(done)}). {remedy}")

    def _new_in(self, patch: bytes) -> dict[str, Path]:
        added, removed = (set(re.findall(rb"\n%soid sha256:([0-9a-f]{64})\n" % sign, patch)) for sign in (rb"\+", b"-"))
        return {oid: file for oid in sorted(map(bytes.decode, added - removed)) if (file := self._find(oid))}

    def _content(self, pointer: re.Match[bytes], path: str) -> Path | None:
        oid = pointer[1].decode()
        content = self._find(oid) or self._download(oid, pointer[0], path)
        return content if content and content.stat().st_size == int(pointer[2]) else None

    def _find(self, oid: str) -> Path | None:
        places = (_place(store, oid) for store in (self._folder, *self.borrowed))
        return next((place for place in places if place.is_file()), None)

    def _download(self, oid: str, pointer: bytes, path: str) -> Path | None:
        if oid in self._failed or len(self._failed) >= _MOST_FAILURES:
            return None
        if not self._fetched:  # those of the checked-out commit in one go, since most others are among them
            self._fetched = True
            self._run("fetch")
        if self._find(oid) is None:
            self._run("smudge", "--", path, stdin=pointer)
        if (content := self._find(oid)) is None:
            self._failed.add(oid)
        return content

    def _run(self, *args: str, stdin: bytes = b"") -> None:
        """Run git-lfs for what it downloads into the store. Whether that worked shows there."""
        git, quiet = self._user, subprocess.DEVNULL
        with contextlib.suppress(subprocess.TimeoutExpired):
            subprocess.run(
                git.command("lfs", *args),
                cwd=git.folder,
                env=git.environment(),
                input=stdin,
                stdout=quiet,
                stderr=quiet,
                timeout=_DOWNLOAD_SECONDS,
                check=False,
            )

    def _keep(self, content: bytes) -> bytes:
        """Put content into the store, and return its pointer."""
        oid = hashlib.sha256(content).hexdigest()
        place = _place(self._folder, oid)
        if not place.exists():
            place.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=self._folder) as folder:
                Path(folder, oid).write_bytes(content)
                Path(folder, oid).replace(place)
        return _VERSION + f"oid sha256:{oid}\nsize {len(content)}\n".encode()


def _place(store: Path, oid: str) -> Path:
    return store / "objects" / oid[:2] / oid[2:4] / oid


def _pointer_in(file: Path) -> re.Match[bytes] | None:
    with file.open("rb") as opened:
        return _POINTER.fullmatch(opened.read(POINTER_BYTES).replace(b"\r\n", b"\n"))
