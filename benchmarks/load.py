"""Many issues labelled at once: as many workflow runs, each on its own checkout, write to one state branch.

    python -m benchmarks.load [ISSUES] [USD_PER_DAY]

Each run does what the five jobs do, with the real gate, against the fake GitHub; a dispatch starts another. A
student makes one model call of $0.02. No scheduled cycle helps, so the queue must drain by itself.
"""

import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from school_actions.audit import students
from school_actions.audit.lab import KEY, command, model
from school_actions.audit.listener import listening
from school_actions.core.commands import Request
from school_actions.loop import cycle, sweep
from school_actions.loop.run import make_attempt
from school_actions.stages.admit import admit
from school_actions.stages.settle import settle
from tests.support.loop import judge
from tests.support.remote import remote_school

ALLOWANCE, WRITES = 1000, 500  # an hour, for a workflow's token


def workflow_run(remote, request):
    with remote.run() as school:
        sweep.sweep(school, sweep.YOUNG)
        admitted, attempt = admit(school, request), None
        if admitted.bag:
            settle(school, request.task, kinds=["comment"])
            attempt = make_attempt(school, admitted.bag)
        return [*settle(school, request.task, attempt).problems, *cycle.reconcile(school, cycle.by_dispatch).problems]


def main(issues=50, usd_per_day=30.0):
    with tempfile.TemporaryDirectory() as folder, listening() as provider:
        config = {
            "models": {"m": model(provider, "m")},
            "judges": dict.fromkeys(("cto", "coo", "second"), judge()),
            "review": {"exam": False},
            "limits": {"usd_per_attempt": 0.1, "usd_per_day": usd_per_day},
        }
        roster = {"ada": command(students.calls_model() + students.FIXES, "m")}
        with remote_school(Path(folder), roster, environ={KEY: "a-key-for-the-load"}, **config) as remote:
            hub, start = remote.hub, time.monotonic()
            numbers = [1, *(hub.open_issue(f"mean() rounds down, again {n}") for n in range(issues - 1))]
            requests = [Request("start", f"issue-{n}", hub.forge().issue(n), "alice") for n in numbers]
            hub.calls.clear()  # a real run has the issue in its event
            with ThreadPoolExecutor(issues) as pool:
                runs = [pool.submit(workflow_run, remote, request) for request in requests]
                while wait(runs, timeout=0.2).not_done or len(runs) < issues + len(hub.dispatches):
                    for sent in hub.dispatches[len(runs) - issues :]:
                        runs.append(pool.submit(workflow_run, remote, Request("resume", sent["inputs"]["task"])))
            problems = [problem for run in runs for problem in run.result()]
            calls, writes = len(hub.api_calls), sum(call.method != "GET" for call in hub.api_calls)
            tasks, rows, claims = remote.state()
    spent, states = sum(row.charged_usd for row in rows), Counter(task.state for task in tasks.values())
    print(f"{issues} issues, {len(runs)} runs, {time.monotonic() - start:.0f} s: {dict(states)}, {len(hub.pulls)} PRs")
    print(f"{len(rows)} ledger rows for {len(provider.calls)} paid attempts; {len(claims)} claims left; {problems=}")
    print(f"spent {spent / usd_per_day:.0%} of the day's budget (${spent:.2f})")
    print(f"API: {calls / ALLOWANCE:.0%} of an hour's calls ({calls}), {writes / WRITES:.0%} of the writes ({writes})")
    waiting = [task for task in tasks.values() if task.state != "done" and not task.not_before]
    lost = len(tasks) != issues or len(rows) != len(provider.calls) or len(hub.pulls) != states["done"]
    return int(bool(lost or waiting or claims or problems or spent > usd_per_day or calls > ALLOWANCE))


if __name__ == "__main__":
    sys.exit(main(*(kind(word) for kind, word in zip((int, float), sys.argv[1:], strict=False))))
