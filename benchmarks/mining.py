"""How many practice tasks a repository's history gives: `python benchmarks/mining.py REPO [--wanted N]`."""

import argparse
import os
import time
from collections import Counter
from pathlib import Path

from school_actions.practice import mining
from school_actions.runtime.school import open_school


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("--wanted", type=int, default=10)
    args = parser.parse_args()
    began, verdicts = time.monotonic(), Counter[str]()
    with open_school(args.repo, os.environ) as school:
        for commit, gate in mining.examined(school, mining.promising(school)):
            verdicts[gate.verdict] += 1
            print(commit.id[:10], gate.verdict, *(reason.code for reason in gate.reasons), flush=True)
            if verdicts["verified"] == args.wanted:
                break
    print(f"{verdicts['verified']} tasks from {verdicts.total()} commits in {time.monotonic() - began:.0f} s")


if __name__ == "__main__":
    main()
