"""Time and peak memory of `school context` from cold, on a repository and on one ten times its size.

python benchmarks/context_speed.py REPOSITORY ISSUE.md [--runs N]
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from school_actions.host.git import Git
from school_actions.repo.trees import Trees

TIMES = 10


def multiplied(source: Path, folder: Path) -> Path:
    """Each copy of a file differs by a line, so that git cannot serve them all from one blob."""
    user = Git.open(source)
    trees = Trees(user, folder / "git")
    entries = {path: each for path, each in trees.entries(user.commit_of("HEAD")).items() if each.mode == "100644"}
    target = folder / "large"
    subprocess.run(["git", "init", "-q", "-b", "main", target], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=target, stdin=subprocess.PIPE) as git:
        assert git.stdin
        git.stdin.write(b"commit refs/heads/main\ncommitter b <b@b.invalid> 0 +0000\ndata 0\n")
        for copy in range(TIMES):
            for path, data in zip(entries, trees.blobs(each.oid for each in entries.values()), strict=True):
                data += b"\n" * (copy + 1)
                git.stdin.write(
                    b"M 100644 inline copy%d/%s\ndata %d\n%s\n" % (copy, os.fsencode(path), len(data), data)
                )
    return target


def measure(repository: Path, issue: Path, runs: int) -> tuple[float, float, float]:
    """Median seconds, median CPU seconds, and the peak megabytes of the largest process. Nothing is cached."""
    command = [sys.executable, "-m", "school_actions", "context", "--json", "--repo", repository, "--issue-file", issue]
    walls, cpus, peak = [], [], 0.0
    for _ in range(runs):
        started = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"school context failed on {repository}.")
        walls.append(time.perf_counter() - started)
        cpus.append(usage.ru_utime + usage.ru_stime)
        peak = max(peak, usage.ru_maxrss / 1024)
    return statistics.median(walls), statistics.median(cpus), peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("issue", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    small = measure(args.repository, args.issue, args.runs)
    print("as it is:  {:.2f} s, {:.2f} CPU s, {:.0f} MB".format(*small), flush=True)
    with tempfile.TemporaryDirectory() as folder:
        large = measure(multiplied(args.repository, Path(folder)), args.issue, 1)
    print("ten times: {:.2f} s, {:.2f} CPU s, {:.0f} MB".format(*large))
    print(f"ratio:     {large[0] / small[0]:.1f} in time, {large[1] / small[1]:.1f} in CPU")


if __name__ == "__main__":
    main()
