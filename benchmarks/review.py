"""Review's time against its slowest chain of model calls, and the calls that a clean patch costs.

    python -m benchmarks.review [--delay SECONDS] [--runs N]

The repository, sandbox, gateway and test runs are real. The models are scripted, and each call takes `--delay`.
"""

import argparse
import statistics
import time
from pathlib import Path

from school_actions.host import places
from school_actions.project.environment import prepare
from school_actions.review.panel import judge
from tests.review.cases import BREAKS, NO_ENTIRE, case_of, context_for
from tests.support.judges import CLEAN, Bench, finding, verdict
from tests.support.model_server import say
from tests.support.repos import CALC_FIX

# name: the change, the answers that find something, and the number of calls that must wait for one another
SCENES = {
    "clean patch": (CALC_FIX, {}, 2),
    "advice only": (CALC_FIX, {"coo": verdict(finding("LOW"))}, 1),
    "veto with a test": (CALC_FIX, {"cto": verdict(finding(test=BREAKS))}, 1),
}


def measure(folder: Path, scene: str, delay: float) -> tuple[float, int, str]:
    change, answers, _ = SCENES[scene]
    texts = {"cto": CLEAN, "coo": CLEAN, "second": CLEAN, **answers}
    with Bench(**{role: say(text, delay=delay) for role, text in texts.items()}) as bench:
        ctx = context_for(folder, bench)
        case = case_of(ctx, change)
        prepare(ctx)  # the gate has done this before any review
        started = time.perf_counter()
        review = judge(ctx, case, NO_ENTIRE)
        return time.perf_counter() - started, len(bench.requests), review.status


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--delay", type=float, default=10, help="seconds that each model call takes (default: 10)")
    parser.add_argument("--runs", type=int, default=1, help="the median of this many runs is shown")
    args = parser.parse_args()
    print(f"{'scene':18} {'status':8} calls  chain   review  ratio  (targets: ratio 1.2; 3 calls when clean)")
    for scene, (_, _, depth) in SCENES.items():
        runs = []
        for _ in range(args.runs):
            with places.scratch() as folder:
                runs.append(measure(folder, scene, args.delay))
        seconds, chain = statistics.median(run[0] for run in runs), depth * args.delay
        print(f"{scene:18} {runs[0][2]:8} {runs[0][1]:5} {chain:5.1f} s {seconds:5.1f} s  {seconds / chain:5.2f}")


if __name__ == "__main__":
    main()
