"""The gate on real commits, with no config: `python -m benchmarks.commits REPO... [--each N]`.

Of each repository it takes the newest commits that change both code and tests. `school replay` takes all kinds.
A verdict other than `verified` may be right, so read its reasons.
"""

import argparse
import itertools
import os
from pathlib import Path

from benchmarks.breaks import fixes
from school_actions.host.git import Git
from school_actions.runtime.school import open_school
from school_actions.stages.verify import examine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repos", type=Path, nargs="+")
    parser.add_argument("--each", type=int, default=1, help="commits of one repository")
    args = parser.parse_args()
    for repo in args.repos:
        for commit in itertools.islice(fixes(Git(repo)), args.each):
            with open_school(repo, os.environ, policy=f"{commit}^") as school:
                gate = examine(school, school.policy, commit)
            print(f"{repo.name} {commit[:10]}: {gate.verdict}, {gate.tests_run} tests, {gate.seconds:.0f} s")
            print("".join(f"  {why.code}: {why.message}\n" for why in gate.reasons), end="", flush=True)


if __name__ == "__main__":
    main()
