"""Reading a conversation, reviews and the repository's own CI from the fake GitHub."""

from school_actions.forge import ci, reviews, timeline
from school_actions.forge.pulls import own_part
from tests.support.github.hub import ACTIONS

LOG = """\
2026-01-01T00:00:01.0000000Z ##[group]Run pip install .
2026-01-01T00:00:02.0000000Z Installed 90 packages
2026-01-01T00:00:03.0000000Z ##[group]Run ruff check
2026-01-01T00:00:03.0000000Z ##[endgroup]
2026-01-01T00:00:04.0000000Z ##[error]calc.py:3: \x1b[31mF401\x1b[0m unused import
2026-01-01T00:00:04.0000000Z ##[error]Process completed with exit code 1.
2026-01-01T00:00:05.0000000Z Post job cleanup.
"""


def a_pull(hub, branch="work", **more):
    hub.push(branch, {f"{branch}.txt": "new\n"})
    return hub.open_pull(branch, **more)


def test_a_timeline_has_peoples_comments_and_the_open_pull_requests_that_close_the_issue(hub):
    number = hub.open_issue("A bug", labels=["School"])
    hub.comment(number, "It is the parser.", by="bob")
    hub.comment(number, "I am a bot.", by=ACTIONS)
    closer = a_pull(hub, body=f"Fixes: {hub.url}/alice/app/issues/{number}")
    a_pull(hub, "mention", body=f"See #{number}. Fixes other/repo#{number}, and closes #{number}0.")
    hub.close(a_pull(hub, "closed", body=f"Closes #{number}"))
    found = timeline.read(hub.forge().api, number)
    assert [(comment.author, comment.body) for comment in found.comments] == [("bob", "It is the parser.")]
    assert ([(each.label, each.by) for each in found.labellings], found.closers) == ([("school", "alice")], [closer])


def test_a_thread_is_answered_once_even_if_the_reply_is_lost(hub):
    number, api = a_pull(hub), hub.forge().api
    hub.review(number, "No.", [{"path": "work.txt", "line": 1, "body": "Why?"}], state="CHANGES_REQUESTED")
    (comment,) = reviews.inline(api, number)
    hub.fail("POST", "/replies$", "lost")
    reviews.answer(api, number, "abc", {comment.thread: "Because."})
    assert len(hub.inline_comments(number)) == 2
    assert reviews.unanswered(api, number, [comment.thread], "abc") == {}
    assert reviews.unanswered(api, number, [comment.thread], "def") == {comment.thread: "work.txt"}
    assert [(review.state, review.body) for review in reviews.submitted(api, number)] == [("CHANGES_REQUESTED", "No.")]


def test_only_a_job_that_is_green_on_the_base_is_a_new_failure_and_its_log_is_cut_to_the_step(hub):
    a_pull(hub)
    hub.ci("main", {"lint": None, "docs": "broken"}, event="push")
    hub.ci("main", {"lint": "a fork's branch of that name"})
    hub.ci("work", {"lint": LOG, "docs": "broken", "preview": "broken", "tests": None})
    api = hub.forge(hub.token({"actions": "read"})).api
    found = ci.failures(api, hub.tip("work"), "main")
    assert ([check.name for check in found.new], [check.name for check in found.unknown]) == (["lint"], ["preview"])
    lines = ci.with_log(api, found.new[0]).log.splitlines()
    assert (lines[0], lines[2], lines[-1][-12:]) == (
        "Run ruff check",
        "##[error]calc.py:3: F401 unused import",
        "exit code 1.",
    )


def test_a_later_round_keeps_the_title_and_what_people_wrote_around_our_part(hub):
    hub.push("work", {"new.txt": "new\n"})
    pull = hub.pulls[hub.forge().propose("work", "main", "Ours", f"{own_part('First')}\n- [ ] Read", False).number]
    pull.title, pull.body = "Theirs", pull.body.replace("[ ]", "[x]")
    hub.forge().propose("work", "main", "Ours", f"{own_part('Second')}\n- [ ] Read", False)
    assert (pull.title, pull.body) == ("Theirs", f"{own_part('Second')}\n- [x] Read")
