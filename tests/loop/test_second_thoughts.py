"""Issues that go away, commands that come late, and clones of a school that lives on GitHub."""

from datetime import UTC, datetime, timedelta

import pytest

from school_actions.audit.students import DECLINES, FIXES, ends, writes
from school_actions.core.commands import Command, TaskRequest
from school_actions.core.errors import InputError, SchoolError
from school_actions.forge.base import CommitStatus
from school_actions.forge.events import Event, Inputs
from school_actions.forge.github import GitHubForge
from school_actions.loop import review_budget
from school_actions.loop.commands import obey
from school_actions.loop.run import make_attempt
from school_actions.loop.starting import by_dispatch
from school_actions.runtime.school import School
from school_actions.stages import publish
from school_actions.stages.admit import admit
from school_actions.state import controls
from tests.loop.test_queue import admitted
from tests.support import loop
from tests.support.jobs import Job
from tests.support.remote import remote_school


@pytest.fixture
def remote(tmp_path):
    with remote_school(tmp_path, {"ada": DECLINES}, limits={"parallel": 1}) as made:
        yield made


def queue(remote, *numbers):
    with remote.run() as school:
        for number in numbers:
            admitted(school, number, claim=False)


def test_a_deleted_issue_is_not_paid_for_and_leaves_nothing_owed(remote):
    remote.hub.edit(1, body="From jane@example.com")  # which is redacted, so admission reads the issue again
    queue(remote, 1)
    remote.hub.fail("GET", "/issues/1(/|$)", 410, times=99)
    remote.hub.fail("PATCH", "/issues/comments/", 404, times=99)
    assert remote.cycle().problems == []
    task = remote.task()
    assert (task.state, task.attempts, task.owed) == ("held", [], [])


@pytest.mark.large
def test_a_task_that_no_run_takes_up_tells_a_person_and_frees_its_place(remote, monkeypatch):
    queue(remote, 1, remote.hub.open_issue("Another"))
    for hour in range(6):
        monkeypatch.setattr(School, "now", lambda self, hour=hour: datetime.now(UTC) + timedelta(hours=hour))
        remote.cycle(by_dispatch)
    assert [sent["inputs"]["task"] for sent in remote.hub.dispatches] == ["issue-1"] * 4 + ["issue-2"]
    assert "no run took it up" in remote.hub.comments(1)[-1].body


@pytest.mark.large
def test_a_round_asked_for_after_the_issue_was_closed_gets_its_retry(tmp_path):
    with remote_school(tmp_path, {"ada": ends("failed", "oops")}) as remote:
        queue(remote, 1)
        remote.hub.close(1)
        remote.say("fix", "A hint.")
        assert len(remote.task().this_round) == 2


def test_an_old_approval_does_not_stand_in_for_the_judges_of_a_newer_commit(remote):
    hub, said = remote.hub, datetime.now(UTC) - timedelta(hours=1)
    head = hub.push("topic", {"a.txt": "never read"})
    command = Command("approve", number=hub.open_pull("topic"), on_pull=True, sender="alice", at=said)
    with remote.run() as school:
        waiting = CommitStatus("school/review", "pending", "Not reviewed, waiting for /approve.")
        school.forge.set_statuses(head, [CommitStatus("school/verify", "success", "Verified"), waiting])
        assert "after your comment" in obey(school, command).message
    assert hub.statuses(head)["school/review"] == "pending"


@pytest.mark.large
def test_a_draft_that_was_closed_and_reopened_can_be_approved(tmp_path, monkeypatch):
    with remote_school(tmp_path, {"ada": writes("README.md", "Docs.") + ends("done", "wrote")}) as remote:
        pull = remote.label().task.published.pull
        remote.say("reject", number=pull)
        assert not remote.say("approve", number=pull).ok
        remote.hub.pulls[pull].state = "open"
        with monkeypatch.context() as patched, pytest.raises(SchoolError):
            patched.setattr(GitHubForge, "set_statuses", failing)
            remote.say("approve", number=pull)
        assert remote.task().state == "held"
        assert (remote.say("approve", number=pull).ok, remote.task().state) == (True, "done")


def test_what_a_review_has_only_reserved_does_not_put_a_task_off_until_tomorrow(tmp_path):
    with (
        remote_school(tmp_path, {}, environ={"SCHOOL_PROVIDERS": "openai"}, limits={"usd_per_day": 3}) as remote,
        remote.run() as school,
    ):
        review_budget.reserve(school)
        task = admitted(school, 1).task
        assert ("a review" in task.reason, task.not_before - school.now() < timedelta(hours=1)) == (True, True)


@pytest.mark.large
def test_a_clone_neither_takes_the_remotes_tasks_nor_waits_for_its_claims(remote, tmp_path):
    with remote.run() as school:
        admitted(school, 1)
        admitted(school, remote.hub.open_issue("Another"))
    (tmp_path / "bug.md").write_text("A local bug")
    clone = loop.Local(remote.hub.clone(tmp_path / "clone"), tmp_path / "bug.md")
    cycle = clone("cycle")
    assert (cycle.data["started"], cycle.data["settled"], "GITHUB_TOKEN" in cycle.stderr) == ([], [], True)
    assert clone.run().outcomes == ["declined"]


def test_a_reason_that_starts_with_all_holds_only_the_task_that_is_named(remote):
    queue(remote, 1)
    with remote.run() as school:
        obey(school, Command("hold", "all its tests are flaky", task="issue-1"))
        assert controls.read_hold(school.state.read()) is None
    assert remote.task().cause == "paused"


def test_a_release_is_not_repeated_by_running_its_job_again():
    with pytest.raises(InputError, match="newer hold"):
        Event.read({"GITHUB_RUN_ATTEMPT": "2"}).ask(Inputs(switch="release"), None)


def failing(*_, **__):
    raise SchoolError("The run dies here.")


@pytest.mark.large
def test_a_pull_request_that_a_person_has_answered_is_not_opened_again(tmp_path, monkeypatch):
    with remote_school(tmp_path, {"ada": FIXES}) as remote:
        with monkeypatch.context() as patched:
            patched.setattr(publish, "_record", failing)
            assert remote.label().problems
        remote.hub.close(2)
        remote.cycle()
        remote.cycle()
        assert (list(remote.hub.pulls), remote.task().fate) == ([2], "closed")


@pytest.mark.large
def test_closing_a_pull_request_ends_the_round_that_waits_to_continue_it(tmp_path):
    with remote_school(tmp_path, {"ada": FIXES}) as remote:
        remote.label()
        with remote.run() as school:
            admit(school, obey(school, Command("fix", "More.", number=1)).request, claim=False)
        remote.hub.close(2)
        assert (remote.cycle().started, remote.task().cause) == ([], "rejected")


@pytest.mark.large
def test_a_fix_that_loses_the_race_with_a_retry_is_kept_and_its_author_told(remote):
    queue(remote, 1)
    with remote.run() as retry, remote.run() as school:
        obeyed = obey(school, Command("fix", "Use floats.", number=1, sender="alice"))
        admit(retry, TaskRequest("resume", "issue-1"))
        task = admit(school, obeyed.request).task
    assert (task.state, task.guidance[0].text, task.owes("notice")) == ("working", "Use floats.", True)


@pytest.mark.large
def test_a_rejected_report_is_never_posted(tmp_path):
    with remote_school(tmp_path, {"ada": 'echo found > "$SCHOOL_REPORT"\n' + ends("done", "looked")}) as remote:
        remote.hub.label(1, "school:scout")
        with remote.run() as school:
            make_attempt(school, admitted(school, 1).bag)
        remote.say("reject")
        remote.cycle()
        assert (remote.task().cause, any("found" in each.body for each in remote.hub.comments(1))) == (
            "rejected",
            False,
        )


def test_a_report_leaves_a_repository_alone_that_the_environment_is_not_about(remote, tmp_path):
    queue(remote, 1)
    other = loop.local_school(tmp_path, {"ada": DECLINES})
    assert other("report", env=remote.hub.environ()).data["tasks"] == []


@pytest.mark.large
def test_the_root_action_works_off_the_queue(remote):
    two = remote.hub.open_issue("Another")
    queue(remote, two)
    Job(remote.hub, "issues", remote.hub.label(1, "school")).step("run")
    assert len(remote.task(f"issue-{two}").attempts) == 1


@pytest.mark.large
@pytest.mark.parametrize(("why", "words"), [("not_planned", []), ("completed", [("closed", None)])])
def test_a_pull_request_whose_issue_was_dropped_is_not_held_against_its_student(tmp_path, why, words):
    with remote_school(tmp_path, {"ada": FIXES}) as remote:
        remote.label()
        remote.hub.close(1, why)
        remote.hub.close(2)
        remote.cycle()
        assert remote.task().fate == "closed"
        remote.hub.merge(2)  # after second thoughts: only a loss that was charged is given back
        remote.cycle()
        merged = ("merged", "closed" if words else None)
        assert [(row.fate, row.earlier_fate) for row in remote.state()[1][1:]] == [*words, merged]
