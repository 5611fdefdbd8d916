"""The toolkit's own time: `school --help`, one issue, and admission and checkpoint as the ledger grows.

python -m benchmarks.overhead
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from school_actions.audit import students
from school_actions.core.commands import TaskRequest
from school_actions.core.records.claim import Preflight
from school_actions.core.records.task import Agenda
from school_actions.core.records.work import Work
from school_actions.forge.local import LocalForge
from school_actions.host.git import Git, Remote
from school_actions.runtime.school import open_school
from school_actions.stages.admit import admit
from school_actions.stages.checkpoint import checkpoint
from school_actions.state import ledger, tasks
from tests.support import records
from tests.support.loop import FIXES, PROGRAM, ROOT, environment, judge, local_school
from tests.support.repos import git

# `school run`, counting the time during which at least one sandboxed command (student, tests, judge) runs.
TIMED = """\
import sys, time
from school_actions.cli.main import main
from school_actions.sandbox.bwrap import Bubblewrap
spans, real = [], Bubblewrap.run
def run(self, job):
    start = time.monotonic()
    try:
        return real(self, job)
    finally:
        spans.append((start, time.monotonic()))
Bubblewrap.run = run
assert main(sys.argv[1:]) == 0
inside = reached = 0
for start, end in sorted(spans):
    inside, reached = inside + max(0, end - max(start, reached)), max(reached, end)
print(inside)
"""


def timed(argv):
    start = time.monotonic()
    done = subprocess.run(argv, env=environment(), capture_output=True, text=True, check=True)
    return time.monotonic() - start, done.stdout


def start_up():
    bare, ours = (
        statistics.median(timed(a)[0] for _ in range(15)) for a in ([sys.executable, "-c", ""], [*PROGRAM, "--help"])
    )
    print(f"school --help: {ours * 1000:.0f} ms, {ours / bare:.1f} times a bare Python (target: 150 ms)")


def one_issue(folder):
    own = []
    for number in range(4):  # the first fills the cache
        (folder / str(number)).mkdir()

        school = local_school(folder / str(number), {"ada": FIXES}, judges={"cto": judge(), "coo": judge()})
        whole, out = timed([sys.executable, "-c", TIMED, "run", "--repo", school.repo, "--issue-file", school.issue])
        own.append((whole - float(out.split()[-1]), whole))
    outside, whole = sorted(own[1:])[1]
    print(f"one issue: {outside:.2f} s outside the sandbox, {outside / whole:.0%} of the run (target: 3 s)")


def grown(folder, attempts):
    """A school with this many attempts on record, two a task, all of them finished."""
    folder.mkdir()
    school = local_school(folder, {"ada": students.DECLINES})
    dice, words = random.Random(0), (ROOT / "docs/gate.md").read_text().split()

    def text(length):
        """Tasks that all said the same would pack into almost nothing, and flatter the fetch."""
        return " ".join(dice.choices(words, k=length))

    def fill(state):
        rows = [records.row(n // 2, student=f"s{n % 6}").model_dump_json() for n in range(attempts)]
        for file, start in enumerate(range(0, attempts, ledger.ROWS_PER_FILE), 1):
            state.changed[f"{ledger.FOLDER}/{file:06}.jsonl"] = "\n".join(
                rows[start : start + ledger.ROWS_PER_FILE]
            ).encode()
        for number in range(attempts // 2):
            tried = [records.attempt(how, n, summary=text(30)) for n, how in enumerate(("rejected", "accepted"), 1)]
            issue = records.ISSUE.but(title=text(8), body=text(150))
            done = records.task(id=f"issue-{number}", issue=issue, digest=issue.digest, state="done", attempts=tried)
            state.changed[f"{tasks.FOLDER}/{done.id}.json"] = done.model_dump_json(indent=1).encode()
        state.put(tasks.AGENDA, Agenda())

    with open_school(school.repo, os.environ) as opened:
        opened.state.update("Fill", fill)
        opened.state.update("Sum up", lambda state: ledger.append(state, records.row()))
    git(folder, "clone", "-q", "--bare", school.repo, "origin.git")
    git(folder / "origin.git", "config", "uploadpack.allowFilter", "true")
    git(folder / "origin.git", "gc", "-q")
    return school.repo, folder / "origin.git"


def step_times(repo, origin, number):
    """Seconds for admission and for checkpoint: in the repository itself, or each from a fresh shallow checkout."""

    def opened(job):
        if origin is None:
            return open_school(repo, {**os.environ, "GITHUB_RUN_ID": "1"}, staged=True)
        git(origin.parent, "clone", "-q", "--depth=1", f"file://{origin}", f"{job}{number}")
        forge = LocalForge(Git(origin.parent / f"{job}{number}"))
        forge.remote = Remote(f"file://{origin}")
        return open_school(origin.parent / f"{job}{number}", {**os.environ, "GITHUB_RUN_ID": "1"}, forge=forge)

    issue = records.ISSUE.but(number=10**6 + number)
    with opened("admit") as school:
        start = time.monotonic()
        bag = admit(school, TaskRequest("start", f"issue-{issue.number}", issue)).bag
        admission = time.monotonic() - start
    bag.add(Preflight())
    bag.add(Work(ending="blocked", message="Why?"))
    with opened("record") as school:
        start = time.monotonic()
        checkpoint(school, bag)
        return admission, time.monotonic() - start


def growth(folder):
    schools = [grown(folder / f"n{size}", size) for size in (100, 10_000)]
    for where, remote in (("in a clone", False), ("on a fresh runner", True)):
        times = [[step_times(repo, origin if remote else None, n) for repo, origin in schools] for n in range(7)]
        for index, step in enumerate(("admission", "checkpoint")):
            small, large = (statistics.median(pair[size][index] for pair in times) for size in (0, 1))
            print(
                f"{step} {where}: {small:.2f} s at 100 attempts, {large / small:.2f} times that at 10,000 (target: 2)"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        start_up()
        one_issue(Path(scratch))
        growth(Path(scratch))
