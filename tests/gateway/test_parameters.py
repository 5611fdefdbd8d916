"""What hosted reasoning models refuse, and the room that they need."""

import pytest

from school_actions.gateway.session import NoAnswer
from tests.gateway.rig import call, rig
from tests.support.model_server import Reply, error, say

REFUSALS = {
    "max_tokens": "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead.",
    "temperature": "`temperature` is deprecated for this model.",
    "top_p": "Unsupported value: 'top_p' does not support 0.5 with this model.",
}


def fussy(request):
    return next((error(400, said) for name, said in REFUSALS.items() if name in request.body), say("Fine."))


@pytest.mark.parametrize("stream", [False, True])
def test_a_refused_parameter_is_left_out_from_then_on(stream):
    with rig(fussy) as (gateway, server):
        answers = [call(gateway, stream=stream, max_tokens=99, temperature=0, top_p=0.5, top_k=3) for _ in range(2)]
    assert [answer.status for answer in answers] == [200, 200]
    assert (len(server.requests), gateway.spend.calls, gateway.outage) == (5, 2, None)
    assert (server.requests[-1].body["max_completion_tokens"], server.requests[-1].body["top_k"]) == (99, 3)


@pytest.mark.parametrize(
    ("said", "requests"),
    [
        ("temperature must be at most 2.", 1),
        ("'max_tokens' is too large: this model does not support more than 8.", 1),
        (REFUSALS["temperature"], 2),
    ],
)
def test_what_that_does_not_mend_reaches_the_client(said, requests):
    with rig(error(400, said)) as (gateway, server):
        answer = call(gateway, max_tokens=99, temperature=9)
    assert (answer.status, len(server.requests)) == (400, requests)
    assert said in answer.text


@pytest.mark.parametrize(
    ("model", "most"),
    [({"name": "claude-sonnet-5-5"}, 20_000), ({"name": "claude-x", "context_tokens": 8000}, 2000), ({}, 8192)],
)
def test_a_judge_that_thinks_has_room_to_answer_and_says_if_it_ran_out(model, most):
    thought = Reply(body={"content": [{"type": "thinking", "thinking": ""}], "stop_reason": "max_tokens"})
    with rig(thought, model={"api": "anthropic", **model}) as (gateway, server):
        with pytest.raises(NoAnswer, match="stopped with max_tokens"):
            gateway.ask("", "Judge this.", seconds=30)
        assert server.requests[0].body["max_tokens"] == most
