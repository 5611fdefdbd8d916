"""Isolation by a container, for machines without bubblewrap."""

import contextlib
import csv
import io
import math
import os
import re
import secrets
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from school_actions.core.text import one_line
from school_actions.host import descendants, places, process
from school_actions.sandbox import system, tunnel
from school_actions.sandbox.base import HOME, TEMPORARY_BYTES, Job, Mount, NoSandbox

IMAGE = "python:3.12-bookworm"
_SOCKET = "/var/tmp/.gateway.sock"  # on the container's own file system
_CLIENT = ("PATH", "HOME", "DOCKER_", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK")
# The client copies these, logins included, from its own settings into every container, unless they are given.
_PROXIES = [case(f"{kind}_proxy") for kind in ("http", "https", "ftp", "all") for case in (str.lower, str.upper)]


@dataclass
class Docker:
    program: str
    environ: Mapping[str, str] = field(repr=False)
    name: str = "docker"
    native: bool = False

    @property
    def image(self) -> str:
        return self.environ.get("SCHOOL_IMAGE") or IMAGE

    def place(self, source: Path, wanted: str) -> str:
        return wanted

    def run(self, job: Job) -> process.Finished:
        name = f"school-{secrets.token_hex(8)}"
        with places.scratch() as folder:
            argv = ["run", "--name", name, *self._isolation(job)]
            argv += [f"--mount={_bind(mount)}" for mount in (*self._start_files(job, folder), *job.safe_mounts())]
            # The engine outlives us, so the container carries its own deadline.
            argv += ["--workdir", job.cwd, "--entrypoint", "timeout", self.image, "--signal=KILL"]
            argv += [str(math.ceil(job.seconds) + 30), "sh", "/run/school/start.sh", *job.argv]
            command, env = [self.program, *argv], self._client_env()
            if job.gateway:
                program, python_env = process.own_module(tunnel.__name__)
                command, env = [*program, "outside", str(job.gateway), *command], env | python_env
            try:
                done = job.supervise(command, env, watch_memory=False)  # the engine does
                if done.ended == "exit" and done.code and self._out_of_memory(name):
                    return replace(done, ended="memory")
                return done
            finally:
                self._remove(name)

    def _isolation(self, job: Job) -> list[str]:
        options = ["--interactive", "--init", "--read-only", "--cap-drop=ALL", "--security-opt=no-new-privileges"]
        options += [f"--network={'bridge' if job.network else 'none'}", f"--user={os.getuid()}:{os.getgid()}"]
        options += [f"--memory={job.memory}", f"--memory-swap={job.memory}", "--log-driver=none"]
        options += [f"--pids-limit={descendants.MOST_PROCESSES}", f"--shm-size={TEMPORARY_BYTES}"]
        options += [f"--tmpfs={folder}:exec,mode=1777,size={TEMPORARY_BYTES}" for folder in ("/tmp", "/var/tmp", HOME)]
        return options + [f"--env={name}=" for name in _PROXIES]

    def _start_files(self, job: Job, folder: Path) -> list[Mount]:
        """Write the job's /etc and its start script, which keeps variables out of command lines and `inspect`."""
        variables = {"HOME": HOME, "LANG": "C.UTF-8", "USER": "school", **job.env}
        lines = [f"unset {' '.join(_PROXIES)}"]
        lines += [f"export {k}={shlex.quote(v)}" for k, v in variables.items() if re.fullmatch(r"[A-Za-z_]\w*", k)]
        files = system.etc_files(os.getuid(), os.getgid(), variables["HOME"], network=True)
        mounts = [Mount(folder / name, f"/etc/{name}") for name in files]
        mounts.append(Mount(folder / "start.sh", "/run/school/start.sh"))
        relay = ""
        if job.gateway:
            for script in (Path(tunnel.__file__), system.RELAY):
                files[script.name] = script.read_text()
            (folder / "input").write_bytes(job.stdin)  # since the tunnel takes the container's own
            mounts += [Mount(folder / name, f"/run/school/{name}") for name in ("tunnel.py", "relay.py", "input")]
            relay = f"python3 -ISB /run/school/tunnel.py inside {_SOCKET} /run/school/input "
            relay += f"python3 -ISB /run/school/relay.py {job.ports} {_SOCKET} "
        for name, content in {**files, "start.sh": "\n".join([*lines, f'exec {relay}"$@"\n'])}.items():
            (folder / name).write_bytes(os.fsencode(content))
        return mounts

    def _out_of_memory(self, name: str) -> bool:
        return self._ask("inspect", "--format={{.State.OOMKilled}}", name).stdout.strip() == "true"

    def _remove(self, name: str) -> None:
        removed = self._ask("rm", "--force", "--volumes", name)
        if not removed.ok and self._ask("inspect", "--format={{.State.Running}}", name).stdout.strip() == "true":
            raise NoSandbox(f"The container {name} did not end ({one_line(removed.stderr)}). Remove it by hand.")

    def _ask(self, *args: str) -> process.Finished:
        return process.run([self.program, *args], env=self._client_env(), seconds=60)

    def _client_env(self) -> dict[str, str]:
        return {name: value for name, value in self.environ.items() if name.startswith(_CLIENT)}


def _bind(mount: Mount) -> str:
    fields = [
        "type=bind",
        f"source={mount.source}",
        f"target={mount.target}",
        *([] if mount.writable else ["readonly"]),
    ]
    with contextlib.closing(io.StringIO()) as line:
        csv.writer(line, lineterminator="").writerow(fields)
        return line.getvalue()
