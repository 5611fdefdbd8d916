"""What is ours in the default agent: its model class, its shell and its install."""

import dataclasses
import json

import pytest

from school_actions.gateway import endpoint
from tests.support.model_server import ModelServer, error, say, shell, tool
from tests.support.students import FIX, Classroom

MARKER = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"


def test_submitting_is_done_and_the_shell_is_bash_with_bounded_output(tmp_path):
    script = [tool("python", {}), shell(f"[[ -f calc.py ]] && {FIX}; yes"), shell(MARKER, "Divided properly.")]
    with ModelServer(*script) as server:
        work = Classroom(tmp_path, {}, server=server).attempt()
    assert (work.ending, work.message, work.paths) == ("done", "Divided properly.", ["calc.py"])
    assert "Unknown tool" in server.requests[1].text and "Output too long" in server.requests[2].text


@pytest.mark.parametrize(
    "script",
    [
        [shell('echo "blocked: Which mean?" >> "$SCHOOL_STATUS"'), shell(MARKER, "done: all of it")],
        [shell(f"{MARKER}; echo 'blocked: Which mean?'")],
        [say("blocked: Which mean?"), shell(MARKER)],
    ],
)
def test_submitting_does_not_undo_declining(tmp_path, script):
    with ModelServer(*script) as server:
        work = Classroom(tmp_path, {}, server=server).attempt()
    assert (work.ending, work.message) == ("blocked", "Which mean?")


def test_a_scouts_submission_is_its_report(tmp_path):
    with ModelServer(shell(f"{MARKER}; echo It floors.")) as server:
        work = Classroom(tmp_path, {}, server=server).attempt(scout=True)
    assert (work.ending, work.report) == ("done", "It floors.")


def test_anthropic_gets_alternating_turns_and_one_cache_mark(tmp_path):
    with ModelServer(shell("ls"), say("Hm."), shell(MARKER)) as server:
        Classroom(tmp_path, {}, server=server, model={"api": "anthropic", "name": "claude-opus-5-5"}).attempt()
    turns = server.requests[2].body["messages"]
    assert [[block["type"] for block in turn["content"]] for turn in turns] == [
        ["text"],
        ["tool_use"],
        ["tool_result", "text"],
    ]
    assert turns[2]["content"][0]["tool_use_id"] == turns[1]["content"][0]["id"]
    assert json.dumps(turns).count("cache_control") == 1
    assert server.requests[0].body["max_tokens"] == 20_000


def test_a_model_that_takes_tools_only_on_the_responses_wire_gets_it(tmp_path):
    refusal = error(400, "Function tools are not supported for this model here. Use /v1/responses instead.")
    with ModelServer(refusal, shell(FIX), shell(MARKER)) as server:
        work = Classroom(tmp_path, {}, server=server).attempt()
    assert (work.ending, work.outage, work.paths) == ("done", None, ["calc.py"])
    assert [request.wire for request in server.requests] == ["chat", "responses", "responses"]
    assert [item.get("type") for item in server.requests[2].body["input"][2:]] == [
        "function_call",
        "function_call_output",
    ]


def test_an_older_model_of_openais_gets_the_chat_wire(tmp_path, monkeypatch):
    monkeypatch.setattr(endpoint, "is_vendor", lambda model: True)
    refusal = error(400, "Encrypted content is not supported with this model.")
    with ModelServer(refusal, shell(FIX), shell(MARKER)) as server:
        work = Classroom(tmp_path, {}, server=server).attempt()
    assert (work.ending, work.outage, work.paths) == ("done", None, ["calc.py"])
    assert [request.wire for request in server.requests] == ["responses", "chat", "chat"]


@pytest.mark.large
def test_a_sandbox_with_programs_of_its_own_installs_the_agent_itself(tmp_path):
    with ModelServer(shell(FIX), shell(MARKER)) as server:
        room = Classroom(tmp_path, {}, server=server, environ={"SCHOOL_CACHE": str(tmp_path / "cache")})
        room.ctx = dataclasses.replace(room.ctx, sandbox=dataclasses.replace(room.ctx.sandbox, native=False))
        work = room.attempt()
    assert (work.ending, work.paths) == ("done", ["calc.py"])
    assert list(tmp_path.glob("cache/agents/*/bin/pip"))
