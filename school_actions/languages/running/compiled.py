"""What compiled languages share: `PROGRAM test` is swapped for a form that the gate can read, and is run in rounds.

One test that does not compile would stop all the others, so each round cuts such tests out of the copy for the next.
"""

import json
from dataclasses import dataclass
from typing import Any

from school_actions.core.text import clip
from school_actions.host import places
from school_actions.languages.running.base import RunFault
from school_actions.languages.running.recorded import RecordedCommand
from school_actions.languages.running.watch import RESULT_BYTES

ROUNDS = 12
_OUTPUT_CHARACTERS = 20_000
# Takes itself off PATH, and leaves all but `test` to the real program.
_STAND_IN = """#!/bin/sh
kit=${0%/*}
PATH=$(IFS=:; for part in $PATH; do [ "$part" = "$kit" ] || printf %s: "$part"; done)
export PATH="${PATH%:}"
[ "$1" = test ] || exec "${0##*/}" "$@"
shift
"""


@dataclass(frozen=True)
class Round:
    log: bytes  # what each `PROGRAM test` printed
    rest: str  # what the rest of the test command printed
    fault: RunFault | None
    ok: bool  # whether the rest succeeded

    def output(self, said: str) -> str:
        """For a person, given the part of the log that is plain text."""
        return clip(f"{said}\n{self.rest}".strip(), _OUTPUT_CHARACTERS)


def run_round(tools: RecordedCommand, program: str, shell: str) -> Round:
    """Run the test command with `shell` in place of each `PROGRAM test`."""
    file = tools.out / "log"
    tools.out.chmod(0o700)
    places.remove(file)
    file.unlink(missing_ok=True)
    # It succeeds whatever happens, so that `a && b` goes on to b.
    tools.add_program(program, f"{_STAND_IN}{{\n{shell}\n}} >> '{tools.out_inside}/log' 2>&1\nexit 0\n")
    finished = tools.run(f"export PATH='{tools.inside}':\"$PATH\"\n{tools.project.test}")
    log, fault = places.read_untrusted(file, RESULT_BYTES), tools.cut_short(finished)
    if log is None and not fault:
        fault = RunFault("unstarted", f"the test command did not start `{program} test`")
    return Round(log or b"", finished.output, fault, finished.ok)


def event(line: bytes | str) -> dict[str, Any]:
    """A line of JSON from a log that also holds plain text."""
    try:
        found = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}
