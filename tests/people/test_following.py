"""From the first pull request to the merge, on the fake GitHub."""

import json
from datetime import timedelta

import pytest

from school_actions.audit.students import FIXES, PROJECT, ends, writes
from school_actions.runtime.school import School
from tests.support.loop import judge
from tests.support.remote import remote_school

CI = {".github/workflows/ci.yml": "name: ci\non: [push, pull_request]\n"}
REPEATS = ends("blocked", """$(grep -E 'MARK|Left out' "$SCHOOL_BRIEF" | tr '\\n' ' ')""")
ON_LINE = {"path": "calc.py", "line": 6}
THEIRS = PROJECT["calc.py"].replace("len(values)", "len(values)  # theirs")
MORE = "echo more >> NOTES.md\n"


def when(word, script, otherwise=FIXES):
    return f'if grep -q "{word}" "$SCHOOL_BRIEF"; then\n{script}else\n{otherwise}fi\n'


def labelled(remote, number=1):
    remote.hear("issues", remote.hub.label(number, "school"))
    return remote.hub.pulls.get(number + 1)


def says(remote, text, number=1, by="alice"):
    remote.hear("issue_comment", remote.hub.comment(number, text, by))


def test_only_writers_and_the_reporter_are_heard_and_only_up_to_the_label(tmp_path):
    with remote_school(tmp_path, {"ada": REPEATS}) as remote:
        hub = remote.hub
        linked = [hub.open_issue("Design", "MARK-design", by="bob"), hub.open_issue("Spam", "MARK-spam", by="mallory")]
        hub.comment(1, "MARK-stranger MARK-quoted", by="mallory")
        hub.comment(
            1, f"> MARK-quoted\n\nMARK-decision<!-- MARK-hidden -->, see #{linked[0]} and #{linked[1]}", by="bob"
        )
        hub.comment(1, "MARK-reporter", by="trish")
        hub.comment(1, "MARK-edited", by="trish")
        event = hub.label(1, "school")
        hub.comments(1)[-1].edited_at = hub.now()
        hub.comment(1, "MARK-late", by="trish")
        remote.hear("issues", event)
        (question,) = remote.mentions()
        heard = {word.strip(",").removeprefix("MARK-") for word in question.split() if word.startswith("MARK-")}
        assert heard == {"quoted", "decision", "reporter", "design"}
        assert "@trish" in question
        (status,) = (comment.body for comment in hub.comments(1) if "school:status" in comment.body)
        assert all(said in status for said in ("1 comment by people not known", "2 comments written", "linked #3"))


@pytest.mark.large
def test_an_open_pull_request_for_the_issue_holds_the_task_until_retry(tmp_path):
    with remote_school(tmp_path, {"ada": REPEATS}) as remote:
        remote.hub.push("theirs", {"calc.py": THEIRS})
        remote.hub.open_pull("theirs", body="Fixes #1")
        labelled(remote)
        task = remote.task()
        assert (task.cause, task.attempts, "#2" in remote.mentions()[0]) == ("duplicate", [], True)
        says(remote, "/retry")
        assert len(remote.task().attempts) == 1


@pytest.mark.large
def test_a_comment_that_names_a_sensitive_path_makes_the_task_sensitive(tmp_path):
    roster = {"ada": {"agent": "command", "command": REPEATS, "network": ["example.invalid"]}}
    with remote_school(tmp_path, roster, {"vault/key.py": ""}, sensitive={"paths": ["vault/**"]}) as remote:
        remote.hub.comment(1, "It is in vault/key.py", by="trish")
        labelled(remote)
        task = remote.task()
        assert (task.sensitive, task.state, task.attempts) == (True, "held", [])


@pytest.mark.large
def test_a_whole_question_and_its_answer_reach_the_reporter_the_student_and_the_judges(tmp_path):
    asks = 'printf "blocked: Which?\\n1. %s\\n2. last-option\\n" "$(seq -s " " 700)" >> "$SCHOOL_STATUS"\n'
    strict = judge(before="cat > /tmp/p; grep -q the.second /tmp/p && grep -q last-option /tmp/p || exit 1")
    with remote_school(tmp_path, {"ada": when("the second", FIXES, asks)}, judges={"cto": strict}) as remote:
        labelled(remote)
        assert "699 700\n2. last-option" in remote.mentions()[0]
        remote.hub.comment(1, "Take the second.", by="trish")
        says(remote, "/retry")
        assert remote.task().state == "done"


@pytest.mark.large
def test_a_writers_request_for_changes_starts_a_round_and_each_thread_is_answered(tmp_path):
    answers = ends(
        "working", """answer $(grep -o 'thread [0-9]*' "$SCHOOL_BRIEF" | head -n 1 | cut -c 8-): see the notes"""
    )
    script = when("Say why", MORE + answers + ends("done", "Explain the mean in the notes"))
    files = {**CI, ".github/pull_request_template.md": "## Summary\n\n## Checklist\n\n- [x] Signed the CLA\n"}
    with remote_school(tmp_path, {"ada": script}, files, publish={"labels": ["agent"]}) as remote:
        hub, pull = remote.hub, labelled(remote)
        first = pull.head
        assert (pull.labels, pull.reviewers, "- [ ] Signed" in pull.body) == (["agent"], ["alice"], True)
        assert ["secrets" in comment.body for comment in hub.comments(2)] == [True]
        remote.hear("workflow_run", hub.review(2, "/fix Say why", by="trish", state="CHANGES_REQUESTED"))
        remote.hear("workflow_run", hub.review(2, "Only a thought.", by="bob"))
        assert pull.head == first
        inline = [{**ON_LINE, "body": "Say why."}, {"path": "test_calc.py", "line": 12, "body": "Odd."}]
        event, before = hub.review(2, "", inline, by="bob", state="CHANGES_REQUESTED"), len(hub.api_calls)
        remote.hear("workflow_run", event)
        assert len(hub.api_calls) - before <= 30
        assert hub.git("log", "-1", "--format=%P %s", pull.head) == f"{first} Explain the mean in the notes"
        replies = [comment["body"] for comment in hub.inline_comments(2) if "in_reply_to_id" in comment]
        assert ["see the notes" in reply for reply in replies] == [True, False]
        assert (pull.title, pull.reviewers) == ("Fix: mean() rounds down", ["alice", "bob"])
        remote.hear("workflow_run", event)
        assert len(remote.task().attempts) == 2


@pytest.mark.large
def test_a_review_that_comes_while_a_student_works_is_taken_up_afterwards(tmp_path):
    with remote_school(tmp_path, {"ada": when("Say why", MORE + ends("done", "ok"))}) as remote:
        hub, _ = remote.hub, labelled(remote)
        with remote.run() as school:
            school.amend("issue-1", "At work", lambda task: task.but(state="working"))
        remote.hear("workflow_run", hub.review(2, "", [{**ON_LINE, "body": "/fix Say why."}]))
        with remote.run() as school:
            school.amend("issue-1", "Ended", lambda task: task.but(state="done"))
        remote.cycle(scheduled=False)
        assert (hub.read("school/issue-1", "NOTES.md"), remote.task().owed) == ("more", [])


@pytest.mark.large
def test_fix_adds_a_commit_to_a_persons_pull_request_and_changes_nothing_else_of_it(tmp_path):
    with remote_school(tmp_path, {"ada": FIXES}) as remote:
        hub = remote.hub
        theirs = hub.push("bobs", {"NOTES.md": "Mine.\n"})
        pull = hub.pulls[hub.open_pull("bobs", "Mend the mean", "My words.", draft=True)]
        remote.hear("workflow_run", hub.review(2, "No.", state="CHANGES_REQUESTED"))
        assert pull.head == theirs
        says(remote, "/fix Use true division.", 2)
        assert (hub.git("rev-parse", "bobs^"), hub.statuses(pull.head)["school/verify"]) == (theirs, "success")
        assert (list(hub.pulls), pull.title, pull.body, pull.draft) == ([2], "Mend the mean", "My words.", True)
        assert any("test_fraction" in comment.body for comment in hub.comments(2))
        says(remote, "/reject", 2)
        assert pull.state == "open"
        hub.push("forked", {"NOTES.md": "Theirs.\n"})
        says(remote, "/fix it", fork := hub.open_pull("forked", by="mallory", fork=True))
        assert "not carried out" in hub.comments(fork)[-1].body


@pytest.mark.large
def test_red_ci_is_mended_twice_from_its_log_and_then_a_person_is_told(tmp_path):
    with remote_school(tmp_path, {"ada": when("E501 too long", MORE + ends("done", "ok"))}, CI) as remote:
        hub, pull = remote.hub, labelled(remote)
        hub.ci("main", {"lint": None, "docs": "red here too"}, event="push")
        remote.hear("workflow_run", hub.ci(pull.branch, {"lint": None, "docs": "red here too"}))
        assert len(remote.task().attempts) == 1
        for _ in range(3):
            event = hub.ci(pull.branch, {"lint": "##[group]Run ruff\nE501 too long\n##[error]exit 1\n"})
            remote.hear("workflow_run", event)
        remote.hear("workflow_run", event)
        assert (hub.read(pull.head, "NOTES.md"), remote.task().cause) == ("more\nmore", "checks")
        assert ["lint" in comment for comment in remote.mentions(2)] == [True]
        assert "E501" not in json.dumps(remote.task().model_dump(mode="json"))
        says(remote, "/fix", 2)
        assert hub.read(pull.head, "NOTES.md").count("more") == 3


@pytest.mark.large
def test_the_school_rebases_when_it_conflicts_or_is_approved_and_behind(tmp_path):
    resolves = writes("calc.py", THEIRS.replace("//", "/")) + ends("done", "resolved")
    with remote_school(tmp_path, {"ada": when("<<<<<<<", resolves)}) as remote:
        hub, pull = remote.hub, labelled(remote)
        first, tip = pull.head, hub.push("main", {"README.md": "More.\n"})
        remote.cycle()
        assert pull.head == first
        remote.hear("workflow_run", hub.review(2, "", state="APPROVED"))
        assert (hub.git("rev-parse", f"{pull.head}^"), hub.statuses(pull.head)["school/verify"]) == (tip, "success")
        tip = hub.push("main", {"calc.py": THEIRS})
        remote.cycle()
        assert hub.git("log", "-1", "--format=%P %s", pull.head) == f"{tip} {pull.title}"
        hub.merge(2)
        remote.cycle()
        assert [(row.attempt, row.fate) for row in remote.state()[1] if row.score] == [
            (1, None),
            (3, None),
            (3, "merged"),
        ]


@pytest.mark.large
def test_after_update_branch_the_bases_changes_are_not_taken_for_the_students(tmp_path):
    with remote_school(tmp_path, {"ada": when("Say why", MORE + ends("done", "ok"))}) as remote:
        hub, pull = remote.hub, labelled(remote)
        tip = hub.push("main", CI)
        tree = hub.git("merge-tree", "--write-tree", pull.head, tip)
        updated = hub.git("commit-tree", tree, "-p", pull.head, "-p", tip, "-m", "Merge branch 'main'")
        hub.git("update-ref", f"refs/heads/{pull.branch}", updated)
        hub.follow_branches()
        hub.push("main", {"README.md": "Later still.\n"})
        says(remote, "/fix Say why", 2)
        attempt = remote.task().attempts[-1]
        assert (attempt.claim.base, attempt.work.paths) == (tip, ["NOTES.md", "calc.py", "test_calc.py"])
        fixed = pull.head
        says(remote, "/fix please rebase", 2)
        assert hub.git("log", "-1", "--format=%P", pull.head).split() == [fixed, hub.tip("main")]
        assert remote.task().attempts[-1].claim.regate


@pytest.mark.large
def test_work_is_rebased_when_a_workflow_changed_during_the_attempt(tmp_path):
    with remote_school(tmp_path, {"ada": FIXES}, CI) as remote:
        hub = remote.hub
        hub.fail("POST", "/issues/1/comments", lambda: hub.push("main", dict.fromkeys(CI, "on: push\n")))
        pull = labelled(remote)
        assert hub.git("rev-parse", f"{pull.head}^") == hub.tip("main")
        assert [attempt.claim.regate for attempt in remote.task().attempts] == [False, True]


@pytest.mark.large
def test_reviewers_are_reminded_once(tmp_path, monkeypatch):
    with remote_school(tmp_path, {"ada": FIXES}, publish={"reviewers": ["@bob"]}) as remote:
        labelled(remote)
        remote.cycle()
        assert remote.hub.comments(2) == []
        now = School.now
        monkeypatch.setattr(School, "now", lambda school: now(school) + timedelta(days=4))
        remote.cycle()
        remote.cycle()
        assert ["@bob" in comment.body for comment in remote.hub.comments(2)] == [True]
