"""Where things are on this machine."""

import contextlib
import fcntl
import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from school_actions.core import limits
from school_actions.core.errors import InputError

_PACKAGE = Path(__file__).resolve().parent.parent
_OURS = b"The folder of this name goes when no process holds this lock.\n"
_ROOMY_TEMP = 70  # a socket's path holds 107 bytes on Linux and 103 on macOS, and ours adds 30 to the folder
NO_SPACE = re.compile(r"(?i)no space left on device|disk quota exceeded|out of diskspace|ENOSPC")
LAST_OF_DISK = 128 * limits.MIB  # a command that leaves less is ended
_NO_ROOM, _AMPLE, _FEW_INODES = 256 * limits.KIB, 2048 * limits.MIB, 16


def shipped(path: str) -> Path:
    """A file such as `config/campus.md`, in an installed wheel or in a checkout."""
    inside = _PACKAGE / "_shipped"
    return (inside if inside.is_dir() else _PACKAGE.parent) / path


def cache(environ: Mapping[str, str]) -> Path:
    """Where environments and agents are kept between runs. No sandbox with untrusted code can write here."""
    root = environ.get("XDG_CACHE_HOME") or Path(environ.get("HOME") or Path.home(), ".cache")
    folder = Path(environ.get("SCHOOL_CACHE") or Path(root, "school")).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        if NO_SPACE.search(str(error)):
            raise
        fix = "Set SCHOOL_CACHE to a folder that you may write to."
        raise InputError(f"The cache {folder} cannot be made ({error.strerror}). {fix}") from error
    return folder


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Exclude other processes and threads. The lock dies with its process."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as handle:
        fcntl.flock(handle, fcntl.LOCK_EX)
        yield


def remove(folder: Path) -> None:
    """Delete a folder, even one that sandboxed code made read-only or very deep."""
    with contextlib.suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():
        for command in (["chmod", "-R", "u+rwx"], ["rm", "-rf"]):  # neither follows a link, or minds the depth
            subprocess.run([*command, str(folder.absolute())], capture_output=True, check=False)


@contextlib.contextmanager
def scratch(parent: Path | None = None, prefix: str = "school-") -> Iterator[Path]:
    """Make a folder for the length of the block. Without a `parent` to go with, it has a lock for `clear_leftovers`."""
    with contextlib.ExitStack() as undo:
        if parent is None:
            handle, name = tempfile.mkstemp(prefix="school-", suffix=".lock")
            lock = undo.enter_context(os.fdopen(handle, "wb", buffering=0))
            undo.callback(Path(name).unlink, missing_ok=True)  # while it is still held
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.write(_OURS)
            folder = Path(name).with_suffix("").resolve()
            folder.mkdir(mode=0o700)
        else:
            folder = Path(tempfile.mkdtemp(prefix=prefix, dir=parent)).resolve()
        undo.callback(remove, folder)
        yield folder


def clear_leftovers() -> None:
    """Remove the scratch folders of this user's killed runs: those whose lock nobody holds."""
    for path in Path(tempfile.gettempdir()).glob("school-*.lock"):
        with contextlib.suppress(OSError):  # it is in use, another user's, or just gone
            if path.lstat().st_uid == os.getuid() and read_untrusted(path, len(_OURS)) == _OURS:
                with path.open("r+b") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove(path.with_suffix(""))
                    path.unlink()


def read_untrusted(path: Path, limit: int) -> bytes | None:
    """Read a file that sandboxed code could have replaced by a link, a pipe or something endless.

    Returns None unless it is a regular file, and otherwise at most `limit + 1` bytes.
    """
    try:
        handle = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    if not stat.S_ISREG(os.fstat(handle).st_mode):
        os.close(handle)
        return None
    with os.fdopen(handle, "rb") as file:
        return file.read(limit + 1)


@contextlib.contextmanager
def socket_folder() -> Iterator[Path]:
    """Make a private scratch folder whose path is short enough for a Unix socket in it."""
    roomy = len(os.fsencode(Path(tempfile.gettempdir()).resolve())) <= _ROOMY_TEMP
    with scratch(None if roomy else Path("/tmp")) as folder:
        yield folder


def is_full(folder: Path, complaint: str = "", *, ran_low: bool = False) -> bool:
    """Tell whether a folder's disk is full, or was when a command complained or was ended for running it low.

    A command that fails often removes what it wrote, so its complaint counts unless there is ample room.
    """
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    free, no_inodes = disk.f_bavail * disk.f_frsize, disk.f_files > 0 and disk.f_favail < _FEW_INODES
    if NO_SPACE.search(complaint):
        return no_inodes or free < _AMPLE
    return no_inodes or free < (LAST_OF_DISK if ran_low else _NO_ROOM)
