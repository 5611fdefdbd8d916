"""What comes in from the runner and goes back to it: addresses, events, outputs and annotations."""

import json
import re

import pytest

from school_actions.cli.output import Output
from school_actions.cli.steps.step import parse_keys
from school_actions.core.commands import TaskRequest
from school_actions.core.errors import InputError
from school_actions.forge import runner
from school_actions.forge.choose import address_from
from school_actions.forge.events import Event, Inputs
from school_actions.forge.local import LocalForge
from school_actions.host.git import Git
from tests.support.jobs import read_outputs
from tests.support.repos import git, make_repo

ISSUE = {"number": 7, "title": "Bug", "body": None, "labels": [{"name": "bug"}], "state": "open"}
BOB, BOT = {"login": "bob", "type": "User"}, {"login": "echo[bot]", "type": "Bot"}


@pytest.fixture
def user(tmp_path):
    return Git(make_repo(tmp_path / "repo", {}))


@pytest.mark.parametrize(
    ("origin", "repository"),
    [
        ("https://github.com/alice/app.git", "alice/app"),
        ("https://x-access-token:secret@GitHub.com/alice/app.js/", "alice/app.js"),
        ("git@github.com:alice/app.git", "alice/app"),
        ("ssh://git@github.com:22/alice/app", "alice/app"),
        ("https://git.example.invalid/alice/app.git", None),
        ("https://github.com.example.invalid/alice/app.git", None),
        ("/srv/alice/app.git", None),
    ],
)
def test_origin_counts_only_on_the_tokens_server(user, origin, repository):
    git(user.folder, "remote", "add", "origin", origin)
    address = address_from({"GH_TOKEN": "ghp_x\n"}, user)
    assert (address and address.repository) == repository
    assert address_from({"GITHUB_TOKEN": " "}, user) is None


@pytest.mark.parametrize(
    "given", [{"GITHUB_SERVER_URL": "https://ghe.invalid/"}, {"GITHUB_API_URL": "https://ghe.invalid/api/v3"}]
)
def test_either_address_of_an_enterprise_server_gives_the_other(user, given):
    address = address_from({"GITHUB_TOKEN": "ghs_secret", "GITHUB_REPOSITORY": "a/b", **given}, user)
    assert (address.api, address.graphql) == ("https://ghe.invalid/api/v3", "https://ghe.invalid/api/graphql")
    assert address.remote.url == "https://ghe.invalid/a/b.git"
    assert "ghs_secret" not in f"{address} {address.remote}"


@pytest.mark.parametrize("bad", [{"GITHUB_REPOSITORY": "app"}, {"GITHUB_API_URL": "ghe.invalid"}, {"GH_TOKEN": "a b"}])
def test_a_bad_setting_is_one_message(user, bad):
    with pytest.raises(InputError):
        address_from({"GH_TOKEN": "x", "GITHUB_REPOSITORY": "a/b", **bad}, user)


def ask(name, inputs=None, **payload):
    event = Event(name, {"issue": ISSUE, "sender": BOB, **payload}, "77", "ours.yml")
    return event.ask(Inputs(**inputs or {}), LocalForge(Git(None)))


def test_a_label_on_an_issue_with_a_null_body():
    request = ask("issues", action="labeled", label={"name": "School:Scout"})
    assert (request.action, request.task, request.sender, request.workflow) == ("start", "issue-7", "bob", "ours.yml")
    assert (request.issue.text, request.issue.labels) == ("Bug", ["bug", "school:scout"])


@pytest.mark.parametrize(
    ("name", "payload"),
    [
        ("issues", {"action": "labeled", "label": {"name": "school:easy"}}),
        ("issues", {"action": "unlabeled", "label": {"name": "school"}}),
        ("issues", {"action": "labeled", "label": {"name": "school"}, "sender": BOT}),
        ("issues", {"action": "labeled", "label": {"name": "school"}, "issue": ISSUE | {"state": "closed"}}),
        ("issue_comment", {"action": "edited", "comment": {"body": "/retry"}}),
        ("issue_comment", {"action": "created", "comment": {"body": "/fixture is wrong"}}),
        ("issue_comment", {"action": "created", "comment": {"body": None}}),
        ("issue_comment", {"action": "created", "comment": {"body": "/retry"}, "sender": BOT}),
        ("push", {}),
    ],
)
def test_events_that_ask_nothing(name, payload):
    assert ask(name, **payload) is None


def test_commands_by_comment_and_label():
    comment = {"id": 5, "body": "/school fix Use\r\nfloats", "created_at": "2026-01-02T03:04:05Z"}
    fix = ask("issue_comment", action="created", comment=comment, issue=ISSUE | {"pull_request": {"url": "x"}})
    assert (fix.name, fix.text, fix.on_pull, fix.event, fix.at.second) == ("fix", "Use\nfloats", True, "comment-5", 5)
    held = [ask("issues", action=action, label={"name": "school:hold"}).name for action in ("labeled", "unlabeled")]
    assert held == ["hold", "release"]


def test_an_input_does_not_lend_its_authority_to_whoever_caused_the_event():
    assert ask("workflow_dispatch", {"task": "issue-7"}, sender=BOT) == TaskRequest(
        "resume", "issue-7", workflow="ours.yml"
    )
    assert ask("workflow_dispatch", {"switch": "hold", "reason": "Audit"}).text == "all Audit"
    assert ask("issues", {"switch": "release"}).sender == ask("issues", {"issue": "#7"}).sender == "bob"
    assert ask("issues", action="labeled", label={"name": "school"}, sender=None).sender == ""


@pytest.mark.parametrize("inputs", [{"issue": "seven"}, {"task": "../x"}, {"switch": "off"}, None])
def test_a_bad_input_or_event_is_one_message(inputs):
    with pytest.raises(InputError):
        ask("issues", inputs, action="labeled", label=None)


def test_the_event_file_as_people_save_it(tmp_path):
    file = tmp_path / "event.json"
    environ = {"GITHUB_EVENT_PATH": str(file), "GITHUB_WORKFLOW_REF": "a/b/.github/workflows/x.yml@refs/heads/c@d"}
    for encoding in ("utf-8-sig", "utf-16"):
        file.write_text(json.dumps({"issue": ISSUE}), encoding=encoding)
        assert (Event.read(environ).payload["issue"], Event.read(environ).workflow) == (ISSUE, "x.yml")
    file.write_text("{")
    with pytest.raises(InputError, match="event file"):
        Event.read(environ)


def test_text_arrives_whole_and_defines_no_other_output(tmp_path):
    text = "cat <<EOF\nEOF\nstate=done\nnext<<END\nEND"
    runner.set_outputs({"GITHUB_OUTPUT": str(tmp_path / "out")}, {"reason": text, "owed": True, "branch": None})
    assert read_outputs(tmp_path / "out") == {"reason": text, "owed": "true", "branch": ""}


def test_an_annotation_is_one_command():
    line = runner.annotate("error", "100%\r\n::add-mask::x ##[error]y", "a,b:c.py", 3, "T")
    assert line == "::error file=a%2Cb%3Ac.py,line=3,title=T::100%25%0A::add-mask::x ## [error]y"


def test_a_summary_stays_under_the_size_at_which_it_is_dropped(tmp_path):
    for _ in range(3):
        runner.add_summary({"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}, "検" * 200_000)
    assert (tmp_path / "summary").stat().st_size < 1 << 20
    assert len(re.findall("does not fit", (tmp_path / "summary").read_text())) == 1


def test_keys_as_people_paste_them(capsys):
    text = "\ufeffexport B = 'x=1'\r\nA=\n# note\n\nC=\"y\"\nsk-stray-value\n"
    assert parse_keys(text, Output(False)) == {"B": "x=1", "C": "y"}
    said = capsys.readouterr().err
    assert "SCHOOL_KEYS" in said
    assert "stray" not in said
