"""How long the default agent takes to its first model call. The target is 5 s from cold.

    python -m benchmarks.agent_start [--runs N]

Cold is an empty cache: the time includes downloading and installing the agent, the copy, the gateway and the sandbox.
"""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

from tests.support.model_server import ModelServer, shell
from tests.support.students import Classroom

TARGET_SECONDS = 5


def first_call(folder: Path, cache: Path) -> float:
    called = []

    def reply(request):
        called.append(time.monotonic())
        return shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")

    with ModelServer(reply) as server:
        room = Classroom(folder, {"agent": "mini-swe-agent"}, server=server, environ={"SCHOOL_CACHE": str(cache)})
        started = time.monotonic()
        work = room.attempt()
    if work.ending != "done":
        raise SystemExit(f"The agent did not finish: {work.outage or work.message}")
    return called[0] - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parser.parse_args().runs
    if runs < 1:
        parser.error("--runs must be at least 1")
    times: dict[str, list[float]] = {"cold": [], "warm": []}
    for _ in range(runs):
        with tempfile.TemporaryDirectory() as folder:
            for kind, seconds in times.items():
                seconds.append(first_call(Path(folder, kind), Path(folder, "cache")))
    for kind, seconds in times.items():
        print(f"{kind}: median {statistics.median(seconds):.2f} s, worst {max(seconds):.2f} s, {runs} runs")
    met = statistics.median(times["cold"]) <= TARGET_SECONDS
    print(f"target of {TARGET_SECONDS} s from cold: {'met' if met else 'missed'}")
    return 0 if met else 1


if __name__ == "__main__":
    raise SystemExit(main())
