"""Replay recorded attempts through the Principal: `python benchmarks/replay.py RESULTS.csv`.

The file has a row per task and, for each student, the columns `NAME|resolved` (0 or 1) and `NAME|usd`.

The router starts each run with no records and no prices, and sees the roster in a shuffled order under made-up names.
Tasks have no text, so all start as medium. It learns only what a school would: what the gate said and what the attempt
cost. A leaky gate passes a wrong patch at random, and that ends the task with a wrong PR. People are assumed to merge
every correct PR and close every wrong one, `--delay` tasks later. The file has one run per student and task, so
nobody tries a task twice.
"""

import argparse
import csv
import random
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, stdev
from typing import NamedTuple

from school_actions.core.difficulty import estimate
from school_actions.core.limits import ATTEMPTS_PER_TASK
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.ledger import Row
from school_actions.core.records.spend import Spend
from school_actions.core.routing import Candidate, choose
from school_actions.core.scoring import score_attempt
from school_actions.core.standings import Standings, fold

Task = list[tuple[bool, float]]  # for each student: resolved, dollars
FIRST = 50
AT = datetime(2026, 1, 1, tzinfo=UTC)
DIFFICULTIES = [estimate(Issue(title=""), failures) for failures in range(ATTEMPTS_PER_TASK)]
SCORES = {
    True: score_attempt("accepted", Gate(verdict="verified", base="", tree=""), None),
    False: score_attempt("rejected", Gate(verdict="failed", base="", tree=""), None),
}


class Setting(NamedTuple):
    name: str
    leak: float
    wrong_pr_usd: float


class Result(NamedTuple):
    resolved: bool
    usd: float
    wrong: bool


SETTINGS = (Setting("exact", 0, 0), Setting("leaky", 0.25, 10))


def read(path: Path) -> list[Task]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    names = [column.removesuffix("|resolved") for column in rows[0] if column.endswith("|resolved")]
    return [[(row[f"{name}|resolved"] == "1", float(row[f"{name}|usd"])) for name in names] for row in rows]


def draw(tasks: list[Task], size: int, seed: int) -> list[Task]:
    """A random roster in a random order, on the tasks in a random order."""
    dice = random.Random(seed)
    roster = dice.sample(range(len(tasks[0])), size)
    return [[task[student] for student in roster] for task in dice.sample(tasks, len(tasks))]


def replay(tasks: list[Task], setting: Setting, seed: int, delay: int) -> list[Result]:
    gate = random.Random(f"gate {seed}")
    roster = [Candidate(str(place), "replay", "unpriced", None) for place in range(len(tasks[0]))]
    standings, results = Standings(), []
    words: dict[int, list[Row]] = defaultdict(list)
    for number, task in enumerate(tasks):
        standings = fold(standings, words.pop(number, []))
        left, spent, resolved, passed = roster, 0.0, False, False
        for failures, difficulty in enumerate(DIFFICULTIES):
            choice = choose(
                left,
                standings,
                difficulty=difficulty,
                domain="",
                failures=failures,
                attempts_left=ATTEMPTS_PER_TASK - failures,
                wrong_pr_usd=setting.wrong_pr_usd,
                seed=f"{seed} {number} {failures}",
            )
            if choice is None:
                break
            resolved, usd = task[int(choice.student)]
            passed = resolved or gate.random() < setting.leak
            spent += usd
            row = Row(
                task=str(number),
                attempt=failures + 1,
                at=AT,
                student=choice.student,
                agent="replay",
                model="unpriced",
                outcome="accepted" if passed else "rejected",
                score=SCORES[passed],
                difficulty=difficulty,
                failures_before=failures,
                spend=Spend(usd=usd),
            )
            standings = fold(standings, [row])
            if passed:
                words[number + 1 + delay].append(row.but(fate="merged" if resolved else "closed", spend=Spend()))
                break
            left = [candidate for candidate in left if candidate.name != choice.student]
        results.append(Result(resolved, spent, passed and not resolved))
    return results


def best_alone(tasks: list[Task], setting: Setting) -> list[Result]:
    """The roster's best student, known in hindsight, tried once."""
    best = max(range(len(tasks[0])), key=lambda student: sum(task[student][0] for task in tasks))
    gate = random.Random(0)
    return [Result(*task[best], not task[best][0] and gate.random() < setting.leak) for task in tasks]


def line(label: str, runs: list[list[Result]]) -> str:
    resolved, usd, wrong = ([mean(result[part] for result in run) for run in runs] for part in range(3))
    error = stdev(resolved) / len(runs) ** 0.5 if len(runs) > 1 else 0
    return f"{label:<44} {mean(resolved):6.1%} ±{error:4.1%}  ${mean(usd):.3f}  {mean(wrong):6.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("csv", type=Path)
    parser.add_argument("--orders", type=int, default=20, help="runs to average")
    parser.add_argument("--seed", type=int, default=0, help="of the first run")
    parser.add_argument("--delay", type=int, default=5, help="tasks that pass before a person's word on a PR")
    parser.add_argument("--rosters", type=int, nargs="+", help="roster sizes; default: everyone, 6 and 3")
    parser.add_argument("--gate", choices=[setting.name for setting in SETTINGS], help="default: both")
    parser.add_argument(
        "--leak", type=float, default=0.25, help="the share of wrong patches that the leaky gate passes"
    )
    args = parser.parse_args()
    settings = (SETTINGS[0], SETTINGS[1]._replace(leak=args.leak))
    tasks = read(args.csv)
    seeds = range(args.seed, args.seed + args.orders)
    print(f"{'':<44} {'resolved':<12}  a task  wrong PRs")
    for size in args.rosters or (len(tasks[0]), 6, 3):
        drawn = {seed: draw(tasks, min(size, len(tasks[0])), seed) for seed in seeds}
        for setting in (each for each in settings if args.gate in (None, each.name)):
            runs = [replay(drawn[seed], setting, seed, args.delay) for seed in seeds]
            label = f"{size} students, {setting.name} gate"
            print(line(label, runs))
            print(line(f"  the first {FIRST} tasks", [run[:FIRST] for run in runs]))
            print(line("  best student in hindsight, once", [best_alone(drawn[seed], setting) for seed in seeds]))


if __name__ == "__main__":
    main()
