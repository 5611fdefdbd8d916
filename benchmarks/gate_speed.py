"""What the gate costs beside one bare test run, and how its own time and memory grow with the suite.

python benchmarks/gate_speed.py [ratio | growth]
"""

import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from school_actions.gate.verify import verify
from school_actions.project.environment import prepare
from tests.support.repos import CALC, CALC_FIX, make_context, tree_with

BUSY = "    import time\n    end = time.process_time() + 0.1\n    while time.process_time() < end:\n        pass\n"


def measure(tests: int, per_file: int, body: str) -> dict[str, float]:
    """The witness is added to a file of old tests, and set-up starts from an empty cache."""
    files = dict(CALC)
    for start in range(0, tests, per_file):
        cases = (f"def test_{n}():\n{body}    assert add({n}, 1) == {n + 1}\n" for n in range(start, start + per_file))
        files[f"tests/test_{start}.py"] = "from calc import add, mean\n" + "".join(cases)
    witness = files["tests/test_0.py"] + "def test_half():\n    assert mean([1, 2]) == 1.5\n"
    with tempfile.TemporaryDirectory() as folder:
        ctx = make_context(Path(folder), files, environ={"SCHOOL_CACHE": os.path.join(folder, "cache")})
        tree = tree_with(ctx, {"calc.py": CALC_FIX["calc.py"], "tests/test_0.py": witness})
        began, cpu = time.monotonic(), time.process_time()
        gate = verify(ctx, tree)
        seconds, cpu = time.monotonic() - began, time.process_time() - cpu
        assert (gate.verdict, gate.tests_run) == ("verified", tests + 3), gate
        with prepare(ctx, tree).workspace(tree) as workspace:
            bare = workspace.run(["python", "-m", "pytest"], seconds=1200)
        assert bare.ok, bare.output
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    return {"gate": seconds, "bare": bare.seconds, "cpu": cpu, "megabytes": megabytes}


def report(label: str, tests: int, per_file: int, body: str) -> dict[str, float]:
    """In a process of its own, so that its peak memory is its own."""
    command = [sys.executable, __file__, "--one", json.dumps([tests, per_file, body])]
    found: dict[str, float] = json.loads(subprocess.check_output(command))
    print(
        f"{label:24} gate {found['gate']:5.1f} s, bare {found['bare']:5.1f} s, {found['gate'] / found['bare']:.2f}x;"
        f" the gate's own CPU {found['cpu']:.2f} s and memory {found['megabytes']:.0f} MB",
        flush=True,
    )
    return found


def main(arguments: list[str]) -> int:
    if arguments[:1] == ["--one"]:
        print(json.dumps(measure(*json.loads(arguments[1]))))
        return 0
    met = True
    if arguments != ["growth"]:
        found = report("300 busy tests, one file", 300, 300, BUSY)
        met = found["gate"] <= 1.3 * found["bare"]
    if arguments != ["ratio"]:
        small, large = (report(f"{tests} instant tests", tests, 100, "") for tests in (1000, 10_000))
        met = met and large["cpu"] <= 10 * small["cpu"] and large["megabytes"] < 300
    print("Targets met." if met else "A target was missed.")
    return int(not met)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
