"""What `school-check` costs beside the full gate, on one real commit with a warm cache.

python -m benchmarks.check REPO COMMIT
"""

import argparse
import os
import time
from pathlib import Path

from school_actions.gate.advice import advise
from school_actions.gate.terms import FIX
from school_actions.gate.verify import verify
from school_actions.project.environment import prepare
from school_actions.runtime.school import open_school


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repo", type=Path)
    parser.add_argument("commit")
    args = parser.parse_args()
    with open_school(args.repo, os.environ, policy=f"{args.commit}^") as school:
        ctx, tree = school.context(school.policy), school.trees.tree_of(school.user.commit_of(args.commit))
        prepare(ctx, tree)
        started = time.perf_counter()
        code, _ = advise(ctx, tree, FIX, ())
        checked = time.perf_counter()
        verdict = verify(ctx, tree).verdict
        ratio = (checked - started) / (time.perf_counter() - checked)
    print(f"school-check exits {code} in {ratio:.2f} of the time in which the gate says {verdict}")


if __name__ == "__main__":
    main()
