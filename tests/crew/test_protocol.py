"""The status lines, the instructions, and the config of a student."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from school_actions.agents import protocol
from school_actions.agents.adapters.table import AGENTS
from school_actions.agents.exchange import Exchange
from school_actions.core.config.crew import Student
from school_actions.core.config.load import parse_config
from school_actions.core.errors import InputError
from school_actions.core.sanitise import Sanitiser
from school_actions.crew import ending
from school_actions.crew.instructions import instructions
from school_actions.host.process import Finished


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        ("I fixed it.\n\n`done: divided`", "done: divided"),
        ("Blocked: which one?\n\nThere are two.", "blocked: which one?\nThere are two."),
        ("x.yml\n```\ndone: true\n```", None),
        ("Summary\nfailed: 0\nAll good.", None),
        ("I am done: honestly", None),
    ],
)
def test_a_status_in_a_reply(reply, status):
    assert str(protocol.in_reply(reply)) == str(status)


def test_is_error_outranks_success_and_done(tmp_path):
    result = {"type": "result", "subtype": "success", "is_error": True, "result": "Invalid API key"}
    exchange = Exchange(tmp_path, "/desk")
    exchange.put("status", "done: fixed\n")
    finished = Finished(0, "exit", f"Banner\n{json.dumps(result)}\n", "", 1)
    work, _ = ending.debrief("claude-code", AGENTS["claude-code"], exchange, finished, Sanitiser(), scout=False)
    assert (work.ending, work.message) == ("failed", "Claude Code reported an error: Invalid API key")


def test_half_a_character_in_an_agents_error_can_still_be_stored(tmp_path):
    finished = Finished(0, "exit", json.dumps({"type": "result", "terminal_reason": "cut \ud800"}), "", 1)
    exchange = Exchange(tmp_path, "/desk")
    work, _ = ending.debrief("claude-code", AGENTS["claude-code"], exchange, finished, Sanitiser(), scout=False)
    assert "reported an error: cut" in work.model_dump_json()


_KEYS = "type kind role text content message item part state input error result calls function arguments"
_NAMES = st.sampled_from([*_KEYS.split(), "assistant", "tool", "tool_use", "item.completed", "command", "output"])
_VALUES = st.recursive(
    st.none() | st.integers() | _NAMES | st.just("\ud800"),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(_NAMES, inner, max_size=4),
    max_leaves=8,
)


@given(st.lists(st.dictionaries(_NAMES, _VALUES, max_size=4), max_size=3))
def test_no_shape_of_output_breaks_an_adapter_or_counts_as_done(tmp_path_factory, events):
    exchange = Exchange(tmp_path_factory.getbasetemp() / "no-desk", "/desk")
    finished = Finished(0, "exit", "\n".join(map(json.dumps, events)), "", 1)
    for name, agent in AGENTS.items():
        work, trajectory = ending.debrief(name, agent, exchange, finished, Sanitiser(), scout=False)
        assert work.ending in ("silent", "failed") and trajectory.model_dump_json()


@pytest.mark.parametrize("agent", AGENTS)
def test_every_student_is_told_how_to_decline(agent):
    student = Student(agent=agent, model="m", command="true" if agent == "command" else None)
    ship = instructions(student, scout=False)
    assert "`blocked:` scores better than gaming" in ship
    assert ("$SCHOOL_STATUS" in ship) == (agent != "aider")
    assert ("$SCHOOL_REPORT" in instructions(student, scout=True)) == (agent != "aider")


@pytest.mark.parametrize(
    ("student", "fix"),
    [
        ("agent: command", "Add `command:"),
        ("agent: aider", "Add `model:`"),
        ("model: gpt, command: ./x", "Set `agent: command`"),
        ("agent: claude-code, model: gpt", "`api: anthropic`"),
        ("agent: codex, model: claude", "`api: openai`"),
        ("agent: firstmate, model: gpt", "Add `run_on_host: true`"),
        ("agent: firstmate, model: gpt, run_on_host: true, harness: claude-code", "`api: anthropic`"),
        ("model: gpt, run_on_host: true", "only for `agent: firstmate`"),
        ("model: gpt, network: ['https://example.org/x']", "no scheme or path"),
        ("model: gpt, network: ['example.org:99999']", "not a host name"),
    ],
)
def test_a_student_that_cannot_work_is_a_config_error_with_the_fix(student, fix):
    text = f"models: {{gpt: {{name: g}}, claude: {{name: c, api: anthropic}}}}\nstudents: {{ada: {{{student}}}}}"
    with pytest.raises(InputError) as raised:
        parse_config(text.encode())
    assert fix in str(raised.value) and "ada" in str(raised.value)
