"""Routing and `school report` on a long ledger: `python benchmarks/routing_speed.py [--rows N]`.

It prints the best of three, in processor time, which other work on the machine disturbs less than wall time.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from pathlib import Path

from school_actions.core.difficulty import LEVELS
from school_actions.core.records.ledger import Row, Score
from school_actions.core.routing import Candidate, choose
from school_actions.runtime.school import open_school
from school_actions.state import ledger
from school_actions.state.snapshot import Changes

NAMES = [f"student-{number}" for number in range(24)]


def fill(state: Changes, rows: int) -> None:
    dice, start, lines = random.Random(0), datetime(2026, 1, 1, tzinfo=UTC), []
    for number in range(rows):
        solved = dice.random() < 0.6
        row = Row(
            task=f"issue-{number // 2}",
            attempt=number % 2 + 1,
            at=start + timedelta(hours=number),
            student=dice.choice(NAMES),
            agent="command",
            outcome="accepted" if solved else "rejected",
            score=Score(total=90 if solved else 15),
            difficulty=dice.choice(LEVELS),
            domain=f"area-{dice.randrange(10)}",
        )
        lines.append(row.model_dump_json() + "\n")
    for number, first in enumerate(range(0, rows, ledger.ROWS_PER_FILE), 1):
        text = "".join(lines[first : first + ledger.ROWS_PER_FILE])
        state.changed[f"{ledger.FOLDER}/{number:06}.jsonl"] = text.encode()


def route(repo: Path) -> None:
    with open_school(repo, os.environ) as school:
        standings = ledger.summary(school.state.read()).standings
    roster = [Candidate(name, "command", None, None) for name in NAMES]
    choose(roster, standings, difficulty="medium", domain="", failures=0, attempts_left=4, wrong_pr_usd=10, seed="")


def show(label: str, work: Callable[[], object]) -> None:
    seconds = []
    for _ in range(3):
        before = sum(os.times()[:4])
        work()
        seconds.append(sum(os.times()[:4]) - before)
    print(f"{label:<40} {min(seconds):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder)
        (repo / ".github").mkdir()
        students = {name: {"agent": "command", "command": "true"} for name in NAMES}
        (repo / ".github/school.yml").write_text(json.dumps({"students": students}))
        git = ["git", "-C", folder, "-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
        for words in ("init -q", "add .", "commit -qm Start"):
            subprocess.run([*git, *words.split()], check=True)
        report = [sys.executable, "-m", "school_actions", "report", "--repo", folder]
        show("school report, empty ledger", lambda: subprocess.run(report, check=True, capture_output=True))
        with open_school(repo, os.environ) as school:
            school.state.update("Fill", lambda state: fill(state, rows))
            show(f"routing, {rows} rows folded anew", lambda: route(repo))
            last = ledger.rows(school.state.read())[-1]
            school.state.update("Append", lambda state: ledger.append(state, last))
        show(f"routing, {rows} rows", lambda: route(repo))
        show(f"school report, {rows} rows", lambda: subprocess.run(report, check=True, capture_output=True))


if __name__ == "__main__":
    main()
