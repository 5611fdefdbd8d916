"""No isolation, for an owner who chose `sandbox: none`. Jobs still get a clean environment and their limits."""

import secrets
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import descendants, places, process
from school_actions.sandbox import system
from school_actions.sandbox.base import Job


@dataclass
class Unconfined:
    path: str  # this machine's PATH
    name: str = "none"
    native: bool = True

    def place(self, source: Path, wanted: str) -> str:
        return str(source)

    def run(self, job: Job) -> process.Finished:
        job = job.on_shared_loopback() if job.gateway else job
        mark = secrets.token_hex(8)
        with places.scratch() as home:
            (home / "tmp").mkdir()
            env = {"PATH": f"{system.python_prefix()}/bin:{self.path}", "HOME": str(home), "LANG": "C.UTF-8"}
            env |= {"TMPDIR": str(home / "tmp"), **job.env, "SCHOOL_JOB": mark}
            argv = ["/bin/sh", "-c", 'exec "$@"', "school", *job.argv]
            if job.gateway:
                relay = [str(system.python_program()), "-ISB", str(system.RELAY)]
                argv = [*relay, job.ports, str(job.gateway), *argv]
            cwd = home / "tmp" if job.cwd == "/tmp" else Path(job.cwd)
            if not cwd.is_dir():
                return process.Finished(1, "exit", "", f"There is no folder {cwd}.", 0)
            try:
                return job.supervise(argv, env, cwd=cwd)
            finally:
                descendants.end_marked(f"SCHOOL_JOB={mark}")
