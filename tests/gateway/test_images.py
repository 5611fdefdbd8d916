"""The issue's screenshots reach a model that takes images, and are dropped for one that does not."""

import base64
import json

import pytest

from tests.gateway.rig import call, rig
from tests.support.model_server import error, say

PNG = b"\x89PNG\r\n\x1a\n" + bytes(600_000)
ASKED = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Yes?"}, {"role": "user", "content": "Go"}]


@pytest.mark.parametrize(("wire", "kind"), [("chat", "image_url"), ("responses", "input_image"), ("messages", "image")])
def test_they_open_the_first_user_message_on_each_wire(wire, kind):
    key, model = (
        "input" if wire == "responses" else "messages",
        {"api": "anthropic" if wire == "messages" else "openai"},
    )
    with rig(say("Seen."), model=model, images=[PNG]) as (gateway, server):
        assert call(gateway, wire, **{key: ASKED}).status == 200
    first, *rest = server.requests[0].body[key]
    assert (first["content"][1]["type"], first["content"][2]["text"], rest) == (kind, "Hi", ASKED[1:])
    assert base64.b64encode(PNG).decode() in json.dumps(first)


def test_a_model_that_refuses_them_is_asked_without_from_then_on():
    def blind(request):
        return error(400, "Invalid content type.") if "image_url" in json.dumps(request.body) else say("Fine.")

    with rig(blind, images=[PNG]) as (gateway, server):
        assert [call(gateway, messages=ASKED).status for _ in range(2)] == [200, 200]
    assert (len(server.requests), gateway.outage, server.requests[-1].body["messages"]) == (3, None, ASKED)
