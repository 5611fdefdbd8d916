"""No isolation, for an owner who chose `sandbox: none`. Jobs still get a clean environment and their limits."""

import secrets
import socket
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import descendants, places, process
from school_actions.sandbox import system
from school_actions.sandbox.base import GATEWAY, Job


@dataclass
class Unconfined:
    path: str  # this machine's PATH
    name: str = "none"
    native: bool = True

    def place(self, source: Path, wanted: str) -> str:
        return str(source)

    def run(self, job: Job) -> process.Finished:
        mark = secrets.token_hex(8)
        with places.scratch() as home:
            (home / "tmp").mkdir()
            env = {"PATH": f"{system.python_prefix()}/bin:{self.path}", "HOME": str(home), "LANG": "C.UTF-8"}
            env |= {"TMPDIR": str(home / "tmp"), **job.env, "SCHOOL_JOB": mark}
            argv = ["/bin/sh", "-c", 'exec "$@"', "school", *job.argv]
            if job.gateway:
                port = _free_port()  # jobs share this machine's loopback, so each needs its own
                address = f"http://127.0.0.1:{port}"
                env = {name: value.replace(GATEWAY, address) for name, value in env.items()}
                relay = [str(system.python_program()), "-ISB", str(system.RELAY)]
                argv = [*relay, str(port), str(job.gateway), *(word.replace(GATEWAY, address) for word in argv)]
            cwd = home / "tmp" if job.cwd == "/tmp" else Path(job.cwd)
            if not cwd.is_dir():
                return process.Finished(1, "exit", "", f"There is no folder {cwd}.", 0)
            try:
                return job.supervise(argv, env, cwd=cwd)
            finally:
                descendants.end_marked(f"SCHOOL_JOB={mark}")


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])
