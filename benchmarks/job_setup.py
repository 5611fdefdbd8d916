"""The toolkit's own set-up in a job, from cold: install the libraries, then load all that a stage needs.

    python -m benchmarks.job_setup [--runs N] [--index]

The wheels come from a local folder, or with --index from the package index. Installing bubblewrap, which runs
alongside on a hosted runner, is not included.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from scripts import tools
from tests.support.act import toolkit
from tests.support.repos import CALC, make_repo

TARGET_SECONDS = 10


def once(index: bool) -> tuple[float, float, float]:
    with tempfile.TemporaryDirectory() as name:
        temp = Path(name)
        copy, repo = toolkit.copy_to(temp / "toolkit"), make_repo(temp / "repo", CALC)
        env = os.environ | {"SCHOOL_CACHE": str(temp / "cache")}
        marks = [time.perf_counter()]
        school = toolkit.install(copy, temp, temp / "cache", offline=not index)
        marks.append(time.perf_counter())
        for _ in range(2):  # the first also compiles what it imports
            subprocess.run([school, "cycle", "--repo", repo], env=env, check=True, capture_output=True)
            marks.append(time.perf_counter())
    return marks[1] - marks[0], marks[2] - marks[1], marks[3] - marks[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--index", action="store_true")
    args = parser.parse_args()
    for name in ("GITHUB_TOKEN", "GH_TOKEN"):  # the cycle that is timed must stay local
        os.environ.pop(name, None)
    tools.wheels()
    install, first, later = map(statistics.median, zip(*(once(args.index) for _ in range(args.runs)), strict=True))
    print(f"install {install:.1f} s, first command {first:.1f} s, a later command {later:.1f} s")
    print(f"from cold: {install + first:.1f} s (target: at most {TARGET_SECONDS} s)")


if __name__ == "__main__":
    main()
