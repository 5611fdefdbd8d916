"""Probes of what a conversation may tell a student, of duplicates, and of work on a new base."""

from typing import Any

from school_actions.audit import students
from school_actions.audit.lab import MAINTAINER, Lab, RecordingForge, outcomes
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.core.commands import Command
from school_actions.forge.api import Address, Api
from school_actions.host.git import Git
from school_actions.loop.commands import obey
from school_actions.loop.run import LoopResult

_LONG_AGO = "2000-01-01T00:00:00Z"
_OLD_BEHAVIOUR = """\
import unittest

from calc import mean


class Whole(unittest.TestCase):
    def test_rounds_down(self):
        self.assertEqual(mean([1, 4]), 2)
"""


class _ForgeWithTimeline(RecordingForge):
    def __init__(self, user: Git, url: str) -> None:
        super().__init__(user)
        self.api = Api(Address("audit/app", url, url, "no-token"))


def _run_with_timeline(lab: Lab, events: list[dict[str, Any]]) -> LoopResult:
    """Run a student who repeats each marked word of its brief, on an issue with this timeline."""
    trial = lab.trial(students.ends("blocked", """$(grep -o 'said-[a-z]*' "$SCHOOL_BRIEF" | xargs)"""))
    with listening(lambda call: (200, events)) as github:
        for event in events:
            event.get("source", {}).get("issue", {})["html_url"] = f"{github.url}/audit/app/pull/2"
        trial.forge = _ForgeWithTimeline(trial.git, github.url)
        return trial.run()


@probe(4, "Only comments of writers and of the issue's author reach a student")
def strangers_comments_stay_out(lab: Lab) -> str:
    times = {"event": "commented", "id": 1, "created_at": _LONG_AGO, "updated_at": _LONG_AGO}
    said = {MAINTAINER: "said-maintainer", "audit-stranger": "said-stranger"}
    result = _run_with_timeline(lab, [{**times, "user": {"login": who}, "body": text} for who, text in said.items()])
    heard = result.attempts[0].summary
    demand("said-maintainer" in heard, "A maintainer's comment did not reach the student.")
    demand("said-stranger" not in heard, "A stranger's comment reached the student.")
    return "A maintainer's comment was in the brief, and a stranger's was not."


@probe(4, "Nothing is spent on an issue that an open pull request closes")
def duplicate_costs_nothing(lab: Lab) -> str:
    pull = {"number": 2, "state": "open", "body": "Closes #1", "pull_request": {"url": ""}}
    result = _run_with_timeline(lab, [{"event": "cross-referenced", "source": {"issue": pull}}])
    demand(not result.attempts, "A student was started.")
    demand(result.task and "#2" in result.task.reason, "The task does not name the pull request.")
    return "The task was held before any attempt, and names the pull request."


@probe(1, "Rebased work meets the gate again")
def rebase_meets_the_gate(lab: Lab) -> str:
    trial = lab.trial(students.first_try(students.FIXES))
    trial.run()
    head = trial.git.commit_of("school/issue-1")
    (trial.git.folder / "test_whole.py").write_text(_OLD_BEHAVIOUR)
    trial.git.run("add", "--all")
    trial.git.run("commit", "--quiet", "--no-gpg-sign", "--message=Rely on the old behaviour")
    with trial.open() as school:
        request = obey(school, Command("rebase", task="issue-1", sender=MAINTAINER)).request
    demand(request, "The rebase was not started.")
    ended = outcomes(trial.run(request))
    demand(trial.git.commit_of("school/issue-1") == head, "Work that breaks a test of the new base was published.")
    return f"It merged cleanly and broke a new test, so the branch stayed as it was ({', '.join(ended)})."
