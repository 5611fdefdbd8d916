"""Many issues at once, with as many writers to one state branch.

    python -m benchmarks.load github|local [ISSUES] [USD_PER_DAY]

`github`: each workflow run has its own checkout and does what the five jobs do, against the fake GitHub; a dispatch
starts another. No scheduled cycle helps, so the queue must drain by itself. `local`: a `school run` for each issue,
all in one repository. The gate is the real one, and a student makes one model call of $0.02.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from pathlib import Path

from school_actions.audit import students
from school_actions.audit.lab import KEY, command, model
from school_actions.audit.listener import listening
from school_actions.core.commands import TaskRequest
from school_actions.loop import sweep
from school_actions.loop.cycle import reconcile
from school_actions.loop.run import make_attempt
from school_actions.loop.settle import settle
from school_actions.loop.starting import by_dispatch
from school_actions.runtime.school import open_school
from school_actions.stages.admit import admit
from tests.support.loop import Local, config_file, judge
from tests.support.remote import books, remote_school
from tests.support.repos import make_repo

ALLOWANCE, WRITES = 1000, 500  # an hour, for a workflow's token
ROSTER = {"ada": command(students.calls_model() + students.FIXES, "m")}
ENVIRON = {KEY: "a-key-for-the-load"}


@dataclass
class Outcome:
    books: tuple
    published: int
    problems: list


def workflow_run(remote, request):
    with remote.run() as school:
        sweep.sweep(school, sweep.YOUNG)
        admitted, attempt = admit(school, request), None
        if admitted.bag:
            settle(school, request.task, kinds=["comment"])
            attempt = make_attempt(school, admitted.bag)
        return [*settle(school, request.task, attempt).problems, *reconcile(school, by_dispatch).problems]


def github(folder, issues, config):
    with remote_school(folder, ROSTER, environ=ENVIRON, **config) as remote:
        hub = remote.hub
        numbers = [1, *(hub.open_issue(f"mean() rounds down, again {n}") for n in range(issues - 1))]
        requests = [TaskRequest("start", f"issue-{n}", hub.forge().issue(n), "alice") for n in numbers]
        hub.calls.clear()  # a real run has the issue in its event
        with ThreadPoolExecutor(issues) as pool:
            runs = [pool.submit(workflow_run, remote, request) for request in requests]
            while wait(runs, timeout=0.2).not_done or len(runs) < issues + len(hub.dispatches):
                for sent in hub.dispatches[len(runs) - issues :]:
                    runs.append(pool.submit(workflow_run, remote, TaskRequest("resume", sent["inputs"]["task"])))
        problems = [problem for run in runs for problem in run.result()]
        calls, writes = len(hub.api_calls), sum(call.method != "GET" for call in hub.api_calls)
        pushes = sum(call.method == "GET" and "receive-pack" in call.query for call in hub.calls)
        print(f"{len(runs)} runs; {hub.git('rev-list', '--count', 'school-state')} state writes in {pushes} pushes")
        print(f"API: {calls} calls, {calls / ALLOWANCE:.0%} of an hour's; {writes} writes, {writes / WRITES:.0%}")
        problems += ["past GitHub's allowance"] if calls > ALLOWANCE or writes > WRITES else []
        twice = Counter((comment.number, comment.body.split("\n")[0]) for comment in hub.all_comments)
        problems += [f"a comment twice: {key}" for key, times in twice.items() if times > 1]
        return Outcome(remote.state(), len(hub.pulls), problems)


def local(folder, issues, config):
    files = {**students.PROJECT, **config_file(ROSTER, verify=students.VERIFY, **config)}
    school, runs = Local(make_repo(folder / "repo", files), Path()), []
    for number in range(issues):
        (folder / f"{number}.md").write_text(f"mean() rounds down, again {number}")
        runs.append(replace(school, issue=folder / f"{number}.md").start(ENVIRON))
    with ThreadPoolExecutor(issues) as pool:
        said = list(pool.map(subprocess.Popen.communicate, runs))
    problems = [errors for out, errors in said if '"state"' not in out]
    with open_school(school.repo, os.environ) as opened:
        return Outcome(books(opened), len(school.branches()), problems)


def main(where="github", issues=50, usd_per_day=30.0):
    with tempfile.TemporaryDirectory() as folder, listening() as provider:
        config = {
            "models": {"m": model(provider, "m")},
            "judges": dict.fromkeys(("cto", "coo", "second"), judge()),
            "review": {"exam": False},
            "limits": {"usd_per_attempt": 0.1, "usd_per_day": usd_per_day},
        }
        start = time.monotonic()
        outcome = {"github": github, "local": local}[where](Path(folder), issues, config)
    (tasks, rows, claims), problems = outcome.books, outcome.problems
    spent, states = sum(row.charged_usd for row in rows), Counter(task.state for task in tasks.values())
    print(f"{issues} issues in {time.monotonic() - start:.0f} s: {dict(states)}, {outcome.published} published")
    print(f"{len(rows)} ledger rows for {len(provider.calls)} paid attempts; {len(claims)} claims left; {problems=}")
    print(f"spent {spent / usd_per_day:.0%} of the day's budget (${spent:.2f})")
    waiting = [task for task in tasks.values() if task.owed or (task.state != "done" and not task.not_before)]
    lost = len(tasks) != issues or len(rows) != len(provider.calls) or outcome.published != states["done"]
    return int(bool(lost or waiting or claims or problems or spent > usd_per_day))


if __name__ == "__main__":
    sys.exit(main(*(kind(word) for kind, word in zip((str, int, float), sys.argv[1:], strict=False))))
