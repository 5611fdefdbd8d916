"""Reading what the recorder wrote. The tests ran beside it, so nothing in it is taken on trust."""

import hashlib
import io
import json
import sys
from dataclasses import dataclass, field
from typing import Any, get_args

from school_actions.core import limits
from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.languages.running import base
from school_actions.languages.running.base import Result, RunFault, TestRun
from school_actions.languages.running.recorded import RecordedCommand
from school_actions.languages.running.watch import RESULT_BYTES

_STATUSES = get_args(base.Status)
_EDITED = "The record of the results was edited by something other than the runner."


@dataclass
class _Reading:
    results: dict[str, Result] = field(default_factory=dict)
    running: dict[str, None] = field(default_factory=dict)
    foreign: list[str] = field(default_factory=list)
    forged: list[str] = field(default_factory=list)
    tampered: str | None = None
    flooded: bool = False
    begun: int = 0
    ended: int = 0

    def read(self, data: bytes) -> None:
        digest = hashlib.sha256()
        for line in io.BytesIO(data):
            if not line.endswith(b"\n"):  # the process was ended in mid-line
                return
            try:
                self._take(json.loads(line), digest.hexdigest())
            except (ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
                self.tampered = _EDITED
                return
            digest.update(line)

    def _take(self, event: dict[str, Any], digest: str) -> None:
        match event["event"]:
            case "begin":
                self.begun += 1
            case "start":
                self.running[str(event["test"])] = None
            case "result":
                test = str(event["test"])
                self.running.pop(test, None)
                base.record(self.results, test, _result(event))
            case "tampered":
                self.tampered = str(event["how"])[:300]
            case "forged":
                self.forged.append(str(event["test"]))
            case "flood":
                self.flooded = True
            case "foreign":
                self.foreign += map(str, event["paths"])
            case "end":
                self.ended += 1
                if event["digest"] != digest:
                    self.tampered = _EDITED


def _result(event: dict[str, Any]) -> Result:
    return Result(
        status=_STATUSES[_STATUSES.index(event["status"])],
        path=None if event["path"] is None else sys.intern(event["path"]),
        message=str(event["message"])[: base.MESSAGE_CHARACTERS],
        seconds=float(event["seconds"]),
        line=int(event["line"]) if event.get("line") else None,
        whole=bool(event.get("whole")),
        expected_failure=bool(event.get("expected_failure")),
        retried=bool(event.get("retried")) and event["status"] == "passed",
    )


def read_journals(tools: RecordedCommand, finished: Finished, planted: str) -> TestRun:
    """One run from the journals of all the processes that the command started."""
    reading, room = _Reading(), RESULT_BYTES
    tools.out.chmod(0o700)
    for path in sorted(tools.out.iterdir()):
        data = places.read_untrusted(path, room) or b""
        room -= len(data)
        if room < 0:
            return TestRun({}, f"the results are larger than {RESULT_BYTES // limits.MIB} MiB", ending="flood")
        reading.read(data)
    ending, problem = _fault(reading, tools, finished) or ("complete", None)
    ran = any(not result.whole for result in reading.results.values())
    required = ending == "complete" and ran and not tools.plan.list_only
    tampered = base.take_planted(reading.results, planted, required=required) or reading.tampered
    if reading.forged and not tampered:
        tampered = f"{reading.forged[0][:200]} raised an error and was reported as passed."
    running = next((test for test in reading.running if planted not in test), None)
    return TestRun(reading.results, problem, finished.output, ending, running, tampered, tuple(reading.foreign))


def _fault(reading: _Reading, tools: RecordedCommand, finished: Finished) -> RunFault | None:
    if fault := base.FLOOD if reading.flooded else tools.cut_short(finished):
        return fault
    code = f"(exit code {finished.code})"
    if not reading.begun:
        return RunFault("unstarted", f"the test command started no runner that the gate can read {code}")
    if reading.ended != reading.begun:
        return RunFault("crash", f"the test process ended before the run was over {code}")
    return None
