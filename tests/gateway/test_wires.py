import contextlib
import json
import select
import tempfile
import threading

import pytest

from school_actions.core.config.models import Model
from school_actions.gateway.endpoint import url_of
from school_actions.gateway.intake import REQUEST_BYTES
from school_actions.gateway.session import NoAnswer
from school_actions.gateway.upstream import proxies_for
from school_actions.sandbox.base import GATEWAY
from tests.gateway.rig import PATHS, Connection, call, eventually, fetch, gateway_to, rig
from tests.support.model_server import KEY, ModelServer, Reply, error, say, shell


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("wire", PATHS)
def test_each_wire_reaches_the_routed_model_with_the_real_key(wire, stream):
    with rig(shell("make it-so", "On it.")) as (gateway, server):
        answer = call(gateway, wire, stream=stream, model="dearer-model")
    assert (answer.status, answer.whole) == (200, True)
    assert "On it." in answer.text and "make it-so" in answer.text
    [request] = server.requests
    assert (request.path, request.model, request.key) == (PATHS[wire], "scripted", KEY)
    assert gateway.token not in str(request.headers)


@pytest.mark.parametrize("wire", PATHS)
def test_a_stream_is_passed_on_before_it_ends(wire):
    go_on = threading.Event()
    with rig(say("early", pause=go_on)) as (gateway, _):
        response = Connection(gateway).start(wire, stream=True).getresponse()
        assert any(b"early" in line for line in iter(response.readline, b""))
        go_on.set()
        assert response.read()


def test_a_request_cannot_name_other_models_or_tools_that_the_provider_runs():
    own = {"type": "function", "function": {"name": "web_search"}}
    extras = {"models": ["dear"], "Model": "dear", "background": True, "mcp_servers": [{}], "service_tier": "priority"}
    with rig() as (gateway, server):
        call(gateway, tools=[own, {"type": "web_search"}, {"type": "advisor_1", "model": "dear"}], **extras)
    assert server.requests[0].body == {"model": "scripted", "messages": [{"content": "Hi"}], "tools": [own]}


OWN = [
    {"type": "function", "name": "f", "parameters": {"tools": [{"type": "anything"}]}},
    {"name": "Bash", "input_schema": {}},
    {"type": "bash_20250124", "name": "bash"},
    {"type": "shell", "environment": {"type": "local"}},
    {"type": "tool_search", "execution": "client"},
]
THEIRS = [
    {"type": "shell", "environment": {"type": "container_auto"}},
    {"type": "shell"},
    {"type": "tool_search"},
    {"type": "a_kind_of_next_year", "name": "f"},
    {"google_search": {}},
    {"Type": "web_search"},
    "web_search",
]


@pytest.mark.parametrize(
    "declared",
    [
        lambda tools: {"tools": tools},
        lambda tools: {"tools": [{"type": "namespace", "tools": tools}]},
        lambda tools: {"input": [{"type": "additional_tools", "tools": tools}]},
        lambda tools: {"Input": [{"type": "tool_search_output", "TOOLS": tools}]},
        lambda tools: {
            "messages": [
                {"content": [{"tool": {"type": "tool_definition", "definition": tool}} for tool in tools]},
            ]
        },
    ],
)
def test_only_the_clients_own_tools_pass_wherever_they_are_declared(declared):
    with rig() as (gateway, server):
        call(gateway, "responses", **declared(THEIRS + OWN), tool_choice={"type": "web_search"}, prompt={"id": "p"})
    assert server.requests[0].body == {"model": "scripted", "input": [{"content": "Hi"}], **declared(OWN)}


_ELSEWHERE = "https://elsewhere.invalid/?the-code"


@pytest.mark.parametrize(
    ("wire", "part"),
    [
        ("chat", {"type": "image_url", "image_url": {"url": _ELSEWHERE}}),
        ("chat", {"type": "file", "file": {"file_data": _ELSEWHERE}}),
        ("responses", {"type": "input_file", "file_url": _ELSEWHERE}),
        ("messages", {"type": "tool_result", "content": [{"type": "image", "source": {"url": _ELSEWHERE}}]}),
    ],
)
def test_a_request_cannot_have_the_provider_fetch_an_address(wire, part):
    with rig() as (gateway, server):
        answer = call(gateway, wire, **{"input" if wire == "responses" else "messages": [{"content": [part]}]})
    assert (answer.status, server.requests) == (400, [])
    assert "`data:`" in answer.text


def test_an_inline_image_and_an_address_in_words_or_arguments_pass():
    parts = [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}},
        {"type": "text", "text": _ELSEWHERE},
        {"type": "tool_use", "input": {"url": _ELSEWHERE}},
    ]
    with rig() as (gateway, _):
        assert call(gateway, messages=[{"content": _ELSEWHERE}, {"content": parts}]).status == 200


def test_large_requests_together_cannot_fill_the_supervisors_memory():
    with rig() as (gateway, _), contextlib.ExitStack() as stack:
        headers = {"x-api-key": gateway.token, "content-length": str(REQUEST_BYTES)}
        connections = [stack.enter_context(contextlib.closing(Connection(gateway))) for _ in range(3)]
        for connection in connections:
            connection.request("POST", PATHS["chat"], None, headers)
        answered, _, _ = select.select([connection.sock for connection in connections], [], [], 10)
        assert [each.answer().status for each in connections if each.sock in answered] == [429]
        stack.close()
        eventually(lambda: call(gateway).status == 200)


def test_the_usage_chunk_reaches_only_a_client_that_asked_for_it():
    with rig() as (gateway, _):
        assert "usage" not in call(gateway, stream=True).text
        assert "usage" in call(gateway, stream=True, stream_options={"include_usage": True}).text
        assert (gateway.spend.tokens, gateway.spend.estimated) == (240, False)


def test_a_server_that_rejects_stream_options_is_asked_without():
    with rig(error(422, "Extra inputs are not permitted: stream_options"), say("Fine.")) as (gateway, server):
        assert "Fine." in call(gateway, stream=True).text
    assert "stream_options" not in server.requests[1].body
    assert (gateway.spend.calls, gateway.spend.estimated) == (1, True)


def test_probes_and_bad_requests_cost_nothing():
    with rig() as (gateway, server):
        token = {"authorization": f"Bearer {gateway.token}"}
        for method, path in [("GET", "/v1/models"), ("HEAD", "/"), ("POST", "/api/show"), ("GET", "/v1/responses")]:
            assert fetch(gateway, method, path, headers=token).status == 404
        assert fetch(gateway, "POST", "/v1/messages/count_tokens", "x" * 2_000_000, token).status == 404
        for body in ("", "[]", "{", "[" * 100_000, b"\xff\xfe\x00"):
            assert fetch(gateway, "POST", PATHS["chat"], body, token).status == 400
        assert fetch(gateway, "POST", PATHS["chat"], None, token | {"content-length": "-1"}).status == 400
        too_much = {"content-length": str(REQUEST_BYTES + 1)}
        assert fetch(gateway, "POST", PATHS["chat"], None, token | too_much).status == 413
        assert call(gateway, token="wrong").status == 401
    assert (server.requests, server.strays, gateway.spend.calls, gateway.outage) == ([], [], 0, None)


def test_one_connection_carries_several_calls_however_they_are_written():
    with rig() as (gateway, server):
        connection = Connection(gateway)
        assert connection.start(stream=True).answer().whole
        for path in ("/chat/completions", "/v1/v1/messages", f"{GATEWAY}/v1/responses/"):
            connection.request("POST", path, iter([b'{"messages"', b": []}"]), {"x-api-key": gateway.token})
            assert connection.answer().status == 200
    assert [request.wire for request in server.requests] == ["chat", "chat", "messages", "responses"]


@pytest.mark.parametrize(("api", "names"), [("openai", "OPENAI"), ("anthropic", "ANTHROPIC")])
def test_ask_and_the_environment_follow_the_api(api, names):
    with rig(say("Sound."), model={"api": api}) as (gateway, server):
        assert gateway.ask("Be harsh.", "Judge this.", seconds=30) == "Sound."
    assert "Be harsh." in server.requests[0].text and "Judge this." in server.requests[0].text
    assert gateway.spend.usd == pytest.approx(0.0003)
    base = GATEWAY + ("/v1" if api == "openai" else "")
    assert gateway.env(GATEWAY) == {f"{names}_BASE_URL": base, f"{names}_API_KEY": gateway.token}


def test_ask_moves_to_the_responses_wire_when_told_to():
    with rig(error(404, "This model is only supported in v1/responses."), say("Sound.")) as (gateway, server):
        assert gateway.ask("", "Judge this.", seconds=30) == "Sound."
    assert (server.requests[1].wire, gateway.outage) == ("responses", None)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (say(" "), "no text"),
        (error(400, "The prompt is too long."), "too long"),
        (Reply(body=b"<html>"), "not a JSON object"),
        (Reply(body={"choices": 7}), "no text"),
    ],
)
def test_ask_says_why_there_is_no_answer(reply, cause):
    with rig(reply) as (gateway, _), pytest.raises(NoAnswer, match=cause):
        gateway.ask("", "Judge this.", seconds=30)


def test_ask_gives_up_in_time_and_the_gateway_stays_usable():
    with rig(say("Late.", delay=600), say("Prompt.")) as (gateway, _):
        with pytest.raises(NoAnswer, match="did not answer in 1 s"):
            gateway.ask("", "Judge this.", seconds=1)
        assert gateway.spend.estimated and gateway.spend.usd > 0
        assert gateway.ask("", "Again.", seconds=30) == "Prompt."


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (None, "https://api.openai.com/v1"),
        ("http://localhost:11434", "http://localhost:11434/v1"),
        ("http://localhost:11434/api", "http://localhost:11434/v1"),
        (" http://localhost:8080/v1/ ", "http://localhost:8080/v1"),
        ("https://openrouter.ai", "https://openrouter.ai/api/v1"),
        ("https://openrouter.ai/api/v1", "https://openrouter.ai/api/v1"),
        ("https://example.test/openai", "https://example.test/openai/v1"),
        ("https://example.test/v1beta/openai/", "https://example.test/v1beta/openai"),
        ("https://example.test/serving/chat/completions", "https://example.test/serving"),
    ],
)
def test_base_urls_as_people_write_them(written, meant):
    assert url_of(Model(name="m", base_url=written), "chat") == f"{meant}/chat/completions"


def test_anthropic_urls_and_queries():
    assert url_of(Model(name="m", api="anthropic"), "messages") == "https://api.anthropic.com/v1/messages"
    model = Model(name="m", api="anthropic", base_url="https://example.test/v1/team/anthropic?version=2")
    assert url_of(model, "messages", "a=b") == "https://example.test/v1/team/anthropic/v1/messages?version=2&a=b"


@pytest.mark.parametrize("written", ["localhost:11434", "", "ftp://host", "http://", "http://h:x", "https://u:p@h"])
def test_a_base_url_that_is_none_is_refused(written):
    with pytest.raises(ValueError, match="base_url"):
        Model(name="m", base_url=written)


def test_the_machines_proxy_is_for_remote_providers_only():
    environ = {"HTTPS_PROXY": "http://proxy.test", "http_proxy": "http://proxy.test", "NO_PROXY": ".inside.test"}
    assert proxies_for("https://example.test/v1", environ) == {"https": "http://proxy.test"}
    assert proxies_for("https://llm.inside.test", environ) == proxies_for("http://127.0.0.1:1", environ) == {}


def test_a_deep_temporary_folder_does_not_break_the_socket(tmp_path, monkeypatch):
    deep = tmp_path / ("d" * 120)
    deep.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(deep))
    with ModelServer(say("Hello.")) as server, gateway_to(server, model={"base_url": server.url + "/"}) as gateway:
        assert json.loads(call(gateway).text)["choices"][0]["message"]["content"] == "Hello."
    assert not gateway.socket.parent.exists()
