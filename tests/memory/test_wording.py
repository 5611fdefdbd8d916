"""A model may word a lesson."""

import dataclasses

from school_actions.memory.wording import word_lesson
from tests.memory.parts import OLD_TEST, PROJECT, State, broke
from tests.support.model_server import ModelServer, error, say
from tests.support.repos import make_context


def context_with(tmp_path, server, **config):
    settings = {"models": {"small": server.model()}, "memory": {"model": "small"}, **config}
    return make_context(tmp_path, PROJECT, settings, server.environ)


def test_the_model_gets_only_the_facts_and_its_sentence_joins_them(tmp_path):
    with ModelServer(say("Leave add()\nalone.")) as server:
        sentence, spend = word_lesson(context_with(tmp_path, server), broke(diff="+CLAIM", issue="CLAIM"), 1)
    assert sentence == "Leave add() alone." and spend.calls == 1 and spend.usd > 0
    assert OLD_TEST in server.requests[0].text and "CLAIM" not in server.requests[0].text
    state = State()
    state.sleep(broke(wording=sentence))
    assert OLD_TEST in state.lessons()[0].text and sentence in state.lessons()[0].text


def test_no_call_without_facts_money_or_permission(tmp_path):
    with ModelServer() as server:
        ctx = context_with(tmp_path, server, sensitive={"paths": ["greet.py"]})
        for episode, usd in [(broke(gate=None), 1), (broke(), 0)]:
            assert word_lesson(ctx, episode, usd)[0] is None
        assert word_lesson(ctx, broke(paths=["greet.py"]), 1)[0] is None
    assert server.requests == []


def test_a_failed_call_is_reported_and_stops_nothing(tmp_path):
    said = []
    with ModelServer(error(400)) as server:
        ctx = dataclasses.replace(context_with(tmp_path, server), say=said.append)
        assert word_lesson(ctx, broke(), 1)[0] is None
    assert "fixed wording" in said[0]
