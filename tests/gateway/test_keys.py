import os

import pytest

from school_actions.core.config.models import Model
from school_actions.core.sanitise import Sanitiser
from school_actions.gateway.keys import key_variable
from school_actions.gateway.session import NoAnswer
from school_actions.sandbox.base import GATEWAY
from tests.gateway.rig import call, gateway_to, rig
from tests.support.model_server import KEY, KEY_ENV, ModelServer, Reply, error, say

SHELL = {"PATH": os.environ["PATH"]}


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "reply",
    [
        say(f"Your key is {KEY}.", headers={"x-key": KEY}),
        error(400, f"Bad request from {KEY}"),
        error(401, f"Incorrect API key provided: {KEY[:6]}*******{KEY[-4:]}"),
        error(500, "x" * 290 + KEY),
        Reply(status=503, body=f"<html>{KEY}</html>".encode()),
        say("Partly", event={"type": "overloaded_error", "message": KEY}),
    ],
)
def test_a_key_that_the_provider_echoes_reaches_nobody(reply, stream):
    with rig(reply, model={"wait_minutes": 0}) as (gateway, _):
        answer = call(gateway, stream=stream)
    assert KEY[:6] not in f"{answer} {gateway.outage} {gateway.env(GATEWAY)}"
    assert KEY not in Sanitiser(gateway.secrets).text(f"I used {KEY}.")


@pytest.mark.parametrize(
    "proxy", ["http://me:s3cret#1@127.0.0.1:1", "http://me:s3cret@127.0.0.1:99999", "http://me:s3cret@"]
)
def test_a_mistyped_proxy_is_named_without_its_password(proxy):
    with rig(model={"base_url": "https://model.invalid"}, environ={KEY_ENV: KEY, "HTTPS_PROXY": proxy}) as (gateway, _):
        answer = call(gateway)
    assert "s3cret" not in f"{answer} {gateway.outage}"
    assert "HTTPS_PROXY" in gateway.outage.detail


def test_a_token_is_worthless_at_another_gateway():
    with ModelServer() as server, gateway_to(server) as first, gateway_to(server) as second:
        assert call(second, token=first.token).status == 401
    assert server.requests == []


def test_default_keys_go_only_to_their_own_provider():
    assert key_variable(Model(name="m")) == "OPENAI_API_KEY"
    assert key_variable(Model(name="m", api="anthropic", base_url="https://api.anthropic.com/")) == "ANTHROPIC_API_KEY"
    for url in ("http://api.openai.com", "https://api.openai.com.example.test", "https://api.anthropic.com"):
        assert key_variable(Model(name="m", base_url=url)) is None
    with ModelServer(key=None) as server:
        for model in ({}, {"key_env": "OPENAI_API_KEY"}):
            with gateway_to(server, model=model, environ={"OPENAI_API_KEY": f" {KEY}\r\n"}) as gateway:
                assert call(gateway).status == 200
    assert [request.key for request in server.requests] == [None, KEY]


@pytest.mark.parametrize(
    ("model", "environ", "cause"),
    [
        ({}, {}, f"{KEY_ENV} is not set"),
        ({}, {KEY_ENV: " "}, f"{KEY_ENV} is not set"),
        ({}, {KEY_ENV: f"{KEY}\nmore"}, "is not a key"),
        ({"key_env": None, "key_command": "true"}, SHELL, "printed nothing"),
        ({"key_env": None, "key_command": f"echo {KEY}; echo sealed {KEY} >&2; exit 3"}, SHELL, "with 3 (sealed"),
    ],
)
def test_without_a_key_no_call_is_made(model, environ, cause):
    with rig(model=model, environ=environ) as (gateway, server):
        assert (gateway.outage.kind, gateway.outage.model, gateway.refusing) == ("key", "small", True)
        assert cause in gateway.outage.detail and KEY not in gateway.outage.detail
        assert call(gateway).status == 401
    assert server.requests == []


def test_an_endpoint_that_wanted_a_key_points_to_key_env():
    with rig(model={"key_env": None}) as (gateway, _):
        call(gateway)
    assert "key_env" in gateway.outage.detail


def test_a_key_command_is_run_again_when_its_key_expires(tmp_path):
    file = tmp_path / "key"
    file.write_text(f"{KEY}\nnotes below the secret\n")
    with rig(model={"key_env": None, "key_command": f"cat {file}"}, environ=SHELL) as (gateway, server):
        assert call(gateway).status == 200
        server.key = "renewed-0123456789"
        file.write_text(server.key)
        assert call(gateway).status == 200
        assert (gateway.outage, gateway.secrets) == (None, [KEY, server.key])


def test_a_plans_token_is_sent_as_a_bearer():
    with ModelServer(key="sk-ant-oat01-scripted") as server, gateway_to(server, model={"api": "anthropic"}) as gateway:
        assert call(gateway, "messages").status == 200
    assert "x-api-key" not in server.requests[0].headers and "oauth" in server.requests[0].headers["anthropic-beta"]


def test_a_redirect_is_not_followed():
    with ModelServer() as elsewhere:
        moved = Reply(status=307, body=b"", headers={"location": f"{elsewhere.base_url}/chat/completions"})
        with rig(moved) as (gateway, _):
            assert call(gateway).status == 502
    assert elsewhere.requests == [] and "base_url" in gateway.outage.detail


@pytest.mark.parametrize("keys", [{"key_env": "sk-pasted-key"}, {"key_env": "A", "key_command": "b"}])
def test_key_settings_that_cannot_work_are_refused(keys):
    with pytest.raises(ValueError, match="key_env"):
        Model(name="m", **keys)


@pytest.mark.parametrize("retention", ["unknown", "limited"])
def test_a_sensitive_task_never_reaches_a_model_that_retains(retention):
    with rig(model={"retention": retention}, sensitive=True) as (gateway, server):
        assert call(gateway).status == 403
        with pytest.raises(NoAnswer, match="sensitive"):
            gateway.ask("", "The secret plan.", seconds=30)
    assert (gateway.outage.kind, server.requests) == ("retention", [])


def test_a_zero_retention_model_is_told_not_to_store():
    with rig(model={"retention": "zero"}, sensitive=True) as (gateway, server):
        assert call(gateway, "responses").status == call(gateway, store=True).status == 200
    assert [request.body["store"] for request in server.requests] == [False, False]
