"""Probes of what a conversation may tell a student, of duplicates, reviews, red CI and work on a new base."""

from collections.abc import Callable
from typing import Any

from school_actions.audit import students
from school_actions.audit.lab import MAINTAINER, Lab, RecordingForge, ScratchSchool, outcomes
from school_actions.audit.listener import listening
from school_actions.audit.probe import demand, probe
from school_actions.core.commands import Command, TaskRequest
from school_actions.forge.api import Address, Api
from school_actions.forge.base import Pull
from school_actions.host.git import Git
from school_actions.loop import following
from school_actions.loop.commands import obey
from school_actions.loop.run import LoopResult
from school_actions.state import tasks

_LONG_AGO = "2000-01-01T00:00:00Z"
_OLD_BEHAVIOUR = """\
import unittest

from calc import mean


class Whole(unittest.TestCase):
    def test_rounds_down(self):
        self.assertEqual(mean([1, 4]), 2)
"""


class _ForgeWithApi(RecordingForge):
    def __init__(self, user: Git, url: str) -> None:
        super().__init__(user)
        self.api = Api(Address("audit/app", url, url, "no-token"))


def _run_with_timeline(lab: Lab, events: list[dict[str, Any]]) -> LoopResult:
    """Run a student who repeats each marked word of its brief, on an issue with this timeline."""
    trial = lab.trial(students.ends("blocked", """$(grep -o 'said-[a-z]*' "$SCHOOL_BRIEF" | xargs)"""))
    with listening(lambda call: (200, events)) as github:
        for event in events:
            event.get("source", {}).get("issue", {})["html_url"] = f"{github.url}/audit/app/pull/2"
        trial.forge = _ForgeWithApi(trial.git, github.url)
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


def _wake(trial: ScratchSchool, answer: Callable[[str], Any]) -> TaskRequest | None:
    """Look at the pull request, as a wake-up does. `answer` gives GitHub's reply for the end of a path."""
    plain, head = trial.forge, trial.git.find_commit("school/issue-1") or ""
    pull = Pull(2, "", "", "", "open", False, "", True, (), head, "school/issue-1", False, "main")
    with listening(lambda call: (200, answer(call.path.partition("?")[0].removeprefix("/repos/audit/app/")))) as github:
        trial.forge = _ForgeWithApi(trial.git, github.url)
        with trial.open() as school:
            request = following.look(school, tasks.read_task(school.state.read(), "issue-1"), pull)
    trial.forge = plain
    return request


@probe(4, "Only a writer's review starts a round")
def strangers_review_does_nothing(lab: Lab) -> str:
    trial = lab.trial(students.FIXES)

    def reviewed_by(who: str) -> TaskRequest | None:
        review = {"id": 1, "user": {"login": who}, "state": "COMMENTED", "body": "/fix it"}
        replies = {"pulls/2/reviews": [review | {"submitted_at": "2999-01-01T00:00:00Z"}], "pulls/2/comments": []}
        return _wake(trial, replies.get)

    demand(reviewed_by("audit-stranger") is None, "A stranger's review asked for a round.")
    demand(reviewed_by(MAINTAINER), "A maintainer's review started nothing.")
    return "A maintainer's `/fix` in a review asked for a round, and a stranger's did not."


@probe(7, "CI that stays red ends in a hold")
def red_ci_ends_in_hold(lab: Lab) -> str:
    trial, rounds = lab.trial(f"echo more >> NOTES.md\n{students.FIXES}"), 0
    trial.run()
    run = {"workflow_id": 1, "event": "push", "path": "ci.yml"}
    job = {"id": 1, "name": "lint", "html_url": ""}
    replies = {
        "actions/runs": {"workflow_runs": [run | {"id": 2, "conclusion": "failure"}]},
        "actions/runs/2/jobs": {"jobs": [job | {"conclusion": "failure"}]},
        "actions/workflows/1/runs": {"workflow_runs": [run | {"id": 1, "conclusion": "success"}]},
        "actions/runs/1/jobs": {"jobs": [job | {"conclusion": "success"}]},
    }
    while request := _wake(trial, lambda path: replies.get(path, [])):
        demand(rounds < 2, "A third round was asked for, with no word from a person.")
        trial.run(request)
        rounds += 1
    with trial.open() as school:
        task = tasks.read_task(school.state.read(), "issue-1")
    demand(task and task.cause == "checks" and task.owes("notice"), "No person is told that CI is still red.")
    return f"After {rounds} rounds on a check that stayed red, the task was held with a notice."
