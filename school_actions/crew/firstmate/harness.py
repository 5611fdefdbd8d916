"""What runs in the crew's terminal: the agent, with the gateway as its model, for as long as the supervisor wants it.

The terminal is not the supervisor's child, so the two hold locks in place of pipes. A lock goes with its process,
however that ends: an agent never outlives its supervisor, and no process id is ever guessed at.
"""

import dataclasses
import fcntl
import json
import os
import shlex
import signal
import sys
import threading
from pathlib import Path

from school_actions.agents.exchange import BRIEF, Exchange
from school_actions.core.records.base import Record
from school_actions.host import places
from school_actions.sandbox.base import Job
from school_actions.sandbox.choose import open_sandbox

LEASE = "lease"  # locked by the supervisor while the agent may run
RUNNING = "running"  # locked by the harness
STARTED, FINISHED, _PLAN = "started", "finished.json", "plan.json"


class HarnessPlan(Record):
    agent: str
    argv: list[str]
    env: dict[str, str]
    reads_brief: bool
    seconds: float
    keep: int
    gateway: Path | None


def write_script(exchange: Exchange, plan: HarnessPlan) -> Path:
    """A script that a terminal can run, whatever its own environment. Its argument is FirstMate's brief, if any."""
    exchange.put(_PLAN, plan.model_dump_json())
    search = shlex.quote(os.pathsep.join(os.path.abspath(path) for path in sys.path if path))
    command = shlex.join([sys.executable, "-P", "-m", __name__, str(exchange.folder)])
    return Path(exchange.put("harness.sh", f'PYTHONPATH={search} exec {command} "$@"\n'))


def is_held(lock: Path) -> bool:
    try:
        with lock.open() as handle:
            fcntl.flock(handle, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def main(folder: Path, scaffold: Path | None) -> None:
    if not is_held(folder / LEASE):
        sys.exit("The school no longer waits for this task.")
    plan = HarnessPlan.model_validate_json((folder / _PLAN).read_bytes())
    closed = threading.Event()
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: closed.set())
    with places.locked(folder / RUNNING):
        (folder / STARTED).touch()
        with open(plan.env["SCHOOL_STATUS"], "a", encoding="utf-8") as status:
            status.write(f"working: {plan.agent} has started\n")
        brief = (scaffold.read_bytes() + b"\n\n" if scaffold else b"") + (folder / BRIEF).read_bytes()
        (folder / BRIEF).write_bytes(brief)
        job = Job(
            plan.argv,
            os.getcwd(),
            plan.seconds,
            env={"PATH": os.environ.get("PATH", os.defpath), **plan.env},
            stdin=brief if plan.reads_brief else b"",
            gateway=plan.gateway,
            stop=lambda: closed.is_set() or not is_held(folder / LEASE),
            keep=plan.keep,
        )
        finished = open_sandbox("none", os.environ).run(job)
        (folder / FINISHED).write_text(json.dumps(dataclasses.asdict(finished)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
