"""How many calls to GitHub's API an issue and an idle cycle cost, counted by the fake GitHub.

    python -m benchmarks.api_calls

Each stage runs as the actions run it, in a process of its own. Git's own protocol costs none of the allowance.
"""

import tempfile
from pathlib import Path

from tests.support.act import CALLERS
from tests.support.github import FakeGitHub
from tests.support.jobs import Job
from tests.support.loop import FIXES, IDLE, config_file, judge
from tests.support.repos import CALC

STAGES = ("preflight", "enrich", "dispatch", "verify", "review", "judge", "checkpoint", "publish")
SECOND_TIME = f'if grep -qi "attempt 1" "$SCHOOL_BRIEF"; then\n{FIXES}\nelse\n{IDLE}\nfi'


def count(student: str) -> tuple[int, int, int]:
    """The attempts that the issue took, its calls, and the calls of a cycle while its pull request waits."""
    files = {**CALC, **CALLERS, **config_file({"ada": student}, judges={"cto": judge(), "coo": judge()})}
    with tempfile.TemporaryDirectory() as folder, FakeGitHub(Path(folder), files) as hub:
        event = hub.label(hub.open_issue("mean() rounds down"), "school")
        Job(hub, "issues", event).steps("admit", *STAGES)
        for sent in hub.dispatches:  # it grows while there are retries
            job = Job(hub, "workflow_dispatch", hub.event(), run=sent["run"])
            job.step("admit", **sent["inputs"])
            job.steps(*STAGES)
        assert len(hub.pulls) == 1, "the issue did not end in a pull request"
        issue = len(hub.api_calls)
        Job(hub, "schedule", hub.event(), run=99).steps("cycle")
        return len(hub.dispatches) + 1, issue, len(hub.api_calls) - issue


def main() -> None:
    for student in (FIXES, SECOND_TIME):
        attempts, issue, cycle = count(student)
        print(f"{attempts} attempt(s): {issue} calls (target: at most 25); an idle cycle: {cycle} (at most 5)")


if __name__ == "__main__":
    main()
