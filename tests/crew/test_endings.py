"""How a `command` student's run can end."""

import os
import uuid

import pytest

from school_actions.core import limits
from school_actions.core.records.spend import Spend
from tests.support.model_server import KEY, ModelServer, error, say
from tests.support.students import DONE, FIX, Classroom, endless, processes_with

ASK = """python3 -c '
import os, urllib.request as web
headers = {"authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
body = b"{\\"model\\": \\"scripted\\", \\"messages\\": []}"
print(web.urlopen(web.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, headers)).read())'"""


def status(text):
    return f"printf '{text}' >> \"$SCHOOL_STATUS\""


@pytest.mark.parametrize(
    ("command", "ending", "message"),
    [
        (status(r"working: a\nblocked: Which mean?\n"), "blocked", "Which mean?"),
        (status(r"blocked: Which mean?\n") + "; exit 1", "blocked", "Which mean?"),
        (status(r"done: a\nfailed: broke it"), "failed", "broke it"),
        (status(r"DONE [at=5]: voil\303\240\r\n") + "; " + status("working: tidying"), "done", "voilà"),
        (status(r"\377\376d\0o\0n\0e\0:\0o\0k\0\r\0\n\0"), "done", "ok"),
        (f"{DONE}; echo Traceback >&2; exit 3", "failed", "exited with code 3"),
        (f"{DONE}; kill -9 $$", "failed", "exited with code"),
        ("./no-such-agent.sh", "failed", "no-such-agent.sh"),
        ("echo 'Welcome to Agent 2.0'; echo 'done: only printed'", "silent", "Welcome to Agent"),
        (status(r"I am done: nothing here\nworking: hard\n"), "silent", "working: hard"),
        ('rm "$SCHOOL_STATUS"; mkfifo "$SCHOOL_STATUS"', "silent", "without `done:`"),
        ('yes "done: x" | head -c 2000000 > "$SCHOOL_STATUS"; sleep 200', "failed", "limit of 1 MiB"),
    ],
)
def test_ending(tmp_path, command, ending, message):
    work = Classroom(tmp_path, command).attempt()
    assert (work.ending, work.stop, work.outage) == (ending, None, None)
    assert message in work.message


def test_done_with_no_change_has_no_tree_and_costs_nothing(tmp_path):
    work = Classroom(tmp_path, f"git commit -q --allow-empty -m Nothing && {DONE}").attempt()
    assert (work.ending, work.message, work.tree, work.paths, work.spend) == ("done", "fixed", None, [], Spend())


def test_a_status_or_report_that_links_to_a_host_file_is_not_followed(tmp_path):
    (tmp_path / "private").write_text("done: private\n")
    links = f'ln -sf {tmp_path}/private "$SCHOOL_STATUS"; ln -s {tmp_path}/private "$SCHOOL_REPORT"'
    work = Classroom(tmp_path, links).attempt(scout=True)
    assert (work.ending, work.report) == ("silent", None)


def test_a_scout_gives_a_report_and_no_patch(tmp_path):
    work = Classroom(tmp_path, f'{FIX}; head -1 "$SCHOOL_BRIEF" > "$SCHOOL_REPORT"; {DONE}').attempt(scout=True)
    assert (work.ending, work.report, work.tree) == ("done", "mean() rounds down", None)


def test_the_time_limit_ends_every_process_and_keeps_output_and_patch(tmp_path):
    marker = f"/tmp/beat-{uuid.uuid4().hex}"
    command = f"{FIX}; echo so far; {DONE}; {endless(marker)}; sleep 200"
    work = Classroom(tmp_path, command, config={"limits": {"minutes_per_attempt": 0.1}}).attempt()
    assert (work.ending, work.paths) == ("timeout", ["calc.py"])
    assert "so far" in work.message
    assert processes_with(marker) == []


def test_progress_is_live_and_the_hold_ends_the_run(tmp_path):
    marker = f"/tmp/beat-{uuid.uuid4().hex}"
    lines = status(r"working: \033[31mone\nworking: two\n")
    room = Classroom(tmp_path, f"{FIX}; echo so far; {endless(marker)}; {lines}; sleep 200")
    room.hold_after = "ada: two"
    work = room.attempt()
    assert (work.stop.kind, work.paths, room.said) == ("hold", ["calc.py"], ["ada: one", "ada: two"])
    assert "so far" in work.message
    assert processes_with(marker) == []


def test_what_a_student_says_of_a_sensitive_task_stays_out_of_the_log(tmp_path):
    room = Classroom(tmp_path, status(r"working: the egret leaks\n") + f"; {DONE}")
    assert (room.attempt(sensitive=True).ending, room.said) == ("done", [])


def test_a_hold_or_a_missing_key_keeps_the_student_from_starting(tmp_path):
    held = Classroom(tmp_path / "held", f"{FIX}; {DONE}")
    held.said.append(None)
    assert (held.attempt().stop.kind, held.work.tree) == ("hold", None)
    with ModelServer() as server:
        work = Classroom(tmp_path / "keyless", f"{FIX}; {DONE}", server=server, model={"key_env": "UNSET"}).attempt()
    assert (work.outage.kind, work.tree) == ("key", None)


def test_the_budget_ends_a_student_that_ignores_refusals(tmp_path):
    with ModelServer(say("More.")) as server:
        work = Classroom(tmp_path, f"while :; do {ASK}; done", server=server).attempt(usd=0.0005)
    assert (work.stop.kind, len(server.requests), work.spend.usd) == ("budget", 2, pytest.approx(0.0006))


def test_an_outage_outranks_done_and_ends_the_student(tmp_path):
    with ModelServer(error(429, type="insufficient_quota")) as server:
        work = Classroom(tmp_path, f"{DONE}; {ASK}; sleep 200", server=server).attempt()
    assert (work.outage.kind, work.stop) == ("balance", None)


def test_the_student_has_a_token_and_no_key_and_what_it_says_is_sanitised(tmp_path):
    with ModelServer() as server:
        command = f'env; {ASK}; echo "working: {KEY}\nblocked: {KEY}" >> "$SCHOOL_STATUS"'
        room = Classroom(tmp_path, command, server=server)
        work = room.attempt()
    assert "SCRIPTED_MODEL_KEY" not in room.steps("output") and "Hello." in room.steps("output")
    assert KEY not in work.model_dump_json() + room.trajectory.model_dump_json() + str(room.said)
    assert (work.ending, work.spend.calls) == ("blocked", 1)


@pytest.mark.parametrize("listed", [True, False])
def test_only_listed_hosts_are_reached(tmp_path, listed):
    with ModelServer() as ctx:
        fetch = f"import urllib.request as web; web.urlopen('{ctx.url}/docs')"
        network = [ctx.url.removeprefix("http://")] if listed else []
        student = {"agent": "command", "command": f'no_proxy= NO_PROXY= python3 -c "{fetch}"', "network": network}
        work = Classroom(tmp_path, student).attempt()
    assert (ctx.strays, work.spend) == (["/docs"] if listed else [], Spend())


def test_a_long_trajectory_keeps_both_ends_within_its_limit(tmp_path):
    room = Classroom(tmp_path, f'seq -f "working: step %g" 30000 >> "$SCHOOL_STATUS"; {DONE}')
    room.attempt()
    texts = [step.text for step in room.trajectory.steps]
    assert (texts[0], texts[-1]) == ("working: step 1", "done: fixed")
    assert any("steps left out" in text for text in texts)
    assert len(room.trajectory.model_dump_json()) <= limits.TRAJECTORY_BYTES
    assert len(room.said) == 200


def test_an_agent_that_cannot_be_installed_is_an_outage_and_its_installer_gets_no_key(tmp_path):
    npm = tmp_path / "bin/npm"
    npm.parent.mkdir()
    npm.write_text(f"#!/bin/sh\n/usr/bin/env > {tmp_path}/seen\necho 'registry is down' >&2\nexit 1\n")
    npm.chmod(0o755)
    environ = {"PATH": f"{npm.parent}:{os.environ['PATH']}", "SCHOOL_CACHE": str(tmp_path / "cache")}
    with ModelServer() as server:
        work = Classroom(tmp_path, {"agent": "codex"}, server=server, environ=environ | {"GH_TOKEN": "t" * 9}).attempt()
    assert (work.outage.kind, server.requests) == ("agent", [])
    assert "registry is down" in work.outage.detail
    assert not any(secret in (tmp_path / "seen").read_text() for secret in (KEY, "t" * 9))
