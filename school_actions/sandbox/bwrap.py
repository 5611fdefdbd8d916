"""Isolation by bubblewrap."""

import contextlib
import json
import os
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from school_actions.host import descendants, process
from school_actions.sandbox import interface, system
from school_actions.sandbox.base import HOME, TEMPORARY_BYTES, Job, Mount, NoSandbox

_USER = 1000  # never root, which PostgreSQL and some agents refuse to be
_TEMPORARY = ("/tmp", "/var/tmp", "/dev/shm", "/run", HOME)
_SECONDS_TO_DIE = 30


@dataclass
class Bubblewrap:
    program: str
    sized: bool = True  # whether it knows --size, as it does from 0.7
    own_user: bool = True  # root can do without a user namespace
    masked: Sequence[Path] = ()  # folders under /usr that jobs see empty
    name: str = "bwrap"
    native: bool = True

    def place(self, source: Path, wanted: str) -> str:
        return wanted

    def run(self, job: Job) -> process.Finished:
        job = job.on_shared_loopback() if job.gateway and job.network else job
        with contextlib.ExitStack() as stack:
            handles: list[int] = []

            def passed(content: str) -> IO[bytes]:
                file = stack.enter_context(tempfile.TemporaryFile())
                file.write(os.fsencode(content))
                file.seek(0)
                handles.append(file.fileno())
                return file

            options = self._isolation(job) + self._system(job)
            ids = (_USER, _USER) if self.own_user else (os.getuid(), os.getgid())
            for name, content in system.etc_files(*ids, job.env.get("HOME", HOME), job.network).items():
                options += ["--file", str(passed(content).fileno()), f"/etc/{name}"]
            info = passed("")
            options += [*self._job_options(job), "--info-fd", str(info.fileno())]
            if job.card and not job.network:
                handles.append(stack.enter_context(interface.added(info)))
                options += ["--block-fd", str(handles[-1])]
            # Options go by a file, since variables may be secret and command lines are public.
            given = passed("".join(f"{option}\0" for option in options))
            argv = [self.program, "--args", str(given.fileno()), "--", *_relay(job), *job.argv]
            try:
                # With no variables, since bubblewrap's own stay readable in /proc/1/environ.
                return job.supervise(argv, {}, pass_fds=handles)
            finally:
                _confirm_gone(info)

    def _isolation(self, job: Job) -> list[str]:
        options = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        options += ["--share-net"] if job.network else ["--hostname", "school"]
        if self.own_user:
            options += ["--unshare-user", "--uid", str(_USER), "--gid", str(_USER)]
        options += ["--proc", "/proc", "--dev", "/dev"]
        size = ["--size", str(min(TEMPORARY_BYTES, job.memory))] if self.sized else []
        return options + [option for folder in _TEMPORARY for option in (*size, "--tmpfs", folder)]

    def _system(self, job: Job) -> list[str]:
        options, shown = [], system.etc_paths(job.network)
        for path in map(Path, system.PROGRAMS):
            if path.is_symlink():
                options += ["--symlink", str(path.readlink()), str(path)]
            elif path.exists():
                shown.append(path)
        options += [option for path in shown for option in ("--ro-bind", str(path), str(path))]
        options += [option for path in self.masked for option in ("--tmpfs", str(path))]
        shown += map(Path, system.PROGRAMS)
        python = [Mount(folder, str(folder)) for folder in system.python_folders(system.python_prefix())]
        for mount in (*python, *job.safe_mounts()):
            in_place = mount.target == str(mount.source) and not mount.writable
            if not (in_place and _is_under(mount.source, shown) and not _is_under(mount.source, self.masked)):
                options += ["--bind" if mount.writable else "--ro-bind", str(mount.source), mount.target]
                shown += [mount.source] if mount in python else []
        return options + [option for path in self.masked for option in ("--remount-ro", str(path))]

    def _job_options(self, job: Job) -> list[str]:
        options = []
        if job.gateway:
            options += ["--ro-bind", str(job.gateway), "/run/gateway.sock"]
            options += ["--ro-bind", str(system.RELAY), "/run/relay.py"]
        path = f"{system.python_prefix()}/bin:/usr/local/bin:/usr/bin:/bin"
        for name, value in {"PATH": path, "HOME": HOME, "LANG": "C.UTF-8", "USER": "school", **job.env}.items():
            options += ["--setenv", name, value.replace("\0", "")]  # a NUL would start another option
        return [*options, "--remount-ro", "/dev", "--remount-ro", "/", "--chdir", job.cwd]


def _is_under(path: Path, folders: Sequence[Path]) -> bool:
    return any(path.is_relative_to(folder) for folder in folders)


def _relay(job: Job) -> list[str]:
    if not job.gateway:
        return []
    return [str(system.python_program()), "-ISB", "/run/relay.py", job.ports, "/run/gateway.sock"]


def _confirm_gone(info: IO[bytes]) -> None:
    """Wait for the job's first process. The kernel ends all others of its namespace before that one is gone."""
    info.seek(0)
    try:
        first = int(json.load(info)["child-pid"])
    except (ValueError, KeyError):  # it never started
        return
    if not descendants.wait_gone(first, _SECONDS_TO_DIE):
        raise NoSandbox(f"The processes of a job did not end (the first is {first}). Check this machine's disks.")
