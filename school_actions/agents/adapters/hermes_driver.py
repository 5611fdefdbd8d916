"""Runs in Hermes's own environment: `hermes_driver.py ARGUMENTS...`.

Hermes takes its task only as an argument, which cannot hold a long brief, and keeps its trajectory in SQLite, which
the supervisor must not open once a student could write to it. This hands over the one and prints the other.
"""

import contextlib
import json
import os
import sqlite3
import subprocess
import sys

_START = """
import os, sys
from hermes_cli.main import main
sys.argv = ["hermes", "chat", "--query=" + open(os.environ["SCHOOL_BRIEF"], encoding="utf-8").read(), *sys.argv[1:]]
sys.exit(main())
"""
_NEW = "SELECT id, role, substr(content, 1, 16000), tool_calls FROM messages WHERE id > ? ORDER BY id"


def print_after(last: int) -> int:
    address = f"file:{os.environ['HERMES_HOME']}/state.db?mode=ro"
    # Hermes may not have made the database yet, or may be writing to it: the next look catches up.
    with contextlib.suppress(sqlite3.Error), contextlib.closing(sqlite3.connect(address, uri=True)) as database:
        for number, role, content, calls in database.execute(_NEW, (last,)).fetchall():
            print(json.dumps({"role": role, "content": content, "calls": json.loads(calls or "[]")}), flush=True)
            last = number
    return last


def main() -> int:
    hermes = subprocess.Popen([sys.executable, "-I", "-c", _START, *sys.argv[1:]], stdout=sys.stderr)
    last = 0
    while hermes.returncode is None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            hermes.wait(1)
        last = print_after(last)
    return hermes.returncode


if __name__ == "__main__":
    sys.exit(main())
