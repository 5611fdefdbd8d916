"""Each recipe of docs/models.md, beside what the provider's own SDK sends. No request leaves this machine."""

import contextlib
import json
import re
import socket
from urllib.parse import parse_qs, urlsplit

import httpx2
import pytest
import yaml

from school_actions.audit.listener import listening
from school_actions.core.config.load import parse_config
from school_actions.core.errors import InputError
from school_actions.gateway import identity
from school_actions.gateway.session import Budget, open_gateway
from school_actions.gateway.upstream import Upstream
from school_actions.host import places
from tests.gateway.rig import call, fetch, gateway_to, rig
from tests.support.model_server import KEY, ModelServer, Reply, Tokens, say

MESSAGES = [{"role": "user", "content": "Hi"}]
COMPARED = ("authorization", "x-api-key", "api-key", "anthropic-version", "anthropic-beta", "anthropic-workspace-id")


def recipes():
    blocks = re.findall(r"(?s)```yaml\n(models:.*?)```", places.shipped("docs/models.md").read_text())
    return {name: model for block in blocks for name, model in yaml.safe_load(block)["models"].items()}


def anthropic_client(kind, **options):
    return lambda http: getattr(__import__("anthropic"), kind)(http_client=http, max_retries=0, **options)


def openai_client(kind, **options):
    return lambda http: getattr(__import__("openai"), kind)(http_client=http, max_retries=0, api_key=KEY, **options)


SDKS = {
    "strong": anthropic_client("Anthropic", api_key=KEY),
    "scoped": anthropic_client("Anthropic", api_key=KEY, default_headers={"anthropic-workspace-id": "wrkspc_01"}),
    "bedrock": anthropic_client("AnthropicBedrockMantle", api_key=KEY, aws_region="us-east-1"),
    "vertex": anthropic_client("AnthropicVertex", access_token=KEY, project_id="my-project", region="global"),
    "foundry": anthropic_client("AnthropicFoundry", api_key=KEY, resource="my-resource"),
    "gpt": openai_client("OpenAI"),
    "bedrock-gpt": openai_client("BedrockOpenAI", aws_region="us-east-1"),
    "azure": openai_client("OpenAI", base_url="https://my-resource.openai.azure.com/openai/v1"),
    "azure-dated": openai_client(
        "AzureOpenAI", azure_endpoint="https://my-resource.openai.azure.com", api_version="2024-10-21"
    ),
    # These two have their users take OpenAI's SDK, with this address.
    "gemini": openai_client("OpenAI", base_url="https://generativelanguage.googleapis.com/v1beta/openai/"),
    "routed": openai_client("OpenAI", base_url="https://openrouter.ai/api/v1"),
}


def recording(seen, reply=None):
    def answer(request):
        seen.append(request)
        return httpx2.Response(200, json=reply or {})

    return httpx2.Client(transport=httpx2.MockTransport(answer))


@pytest.fixture
def sent(monkeypatch):
    """The gateway's requests as they were addressed. Each is then delivered to a scripted server instead."""
    seen, send = [], Upstream.send
    with ModelServer(key=None) as server:

        def divert(upstream, request, *args, **options):
            seen.append(request.copy())
            request.url = f"{server.base_url}/messages"
            return send(upstream, request, *args, **options | {"proxies": {}})

        monkeypatch.setattr(Upstream, "send", divert)
        yield seen


def config_of(model):
    return parse_config(json.dumps({"models": {"m": model}}).encode())


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("name", SDKS)
def test_a_recipe_sends_what_the_sdk_sends(name, stream, sent, monkeypatch):
    for variable in ("OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(variable, raising=False)
    recipe, theirs = recipes()[name], []
    config = config_of(recipe | ({"key_command": f"echo {KEY}"} if "key_command" in recipe else {}))
    model, client = config.models["m"], SDKS[name](recording(theirs))
    fields = {"messages": MESSAGES, "max_tokens": 9, "stream": stream}
    if model.api == "openai":
        fields |= {"stream_options": {"include_usage": True}} if stream else {}
        client.chat.completions.create(model=model.name, **fields)
    else:
        client.messages.create(model=model.name, **fields)
    [expected] = theirs
    version = expected.headers.get("anthropic-version") or json.loads(expected.content).get("anthropic_version")
    environ = {model.key_env or f"{model.api.upper()}_API_KEY": KEY}
    with open_gateway(config, "m", Budget(3, 9999), environ) as gateway:
        path = "/v1/messages" if version else "/v1/chat/completions"
        headers = {"x-api-key": gateway.token} | ({"anthropic-version": version} if version else {})
        assert fetch(gateway, "POST", path, json.dumps(fields), headers).status == 200
    [ours] = sent
    wanted = {header: expected.headers[header] for header in COMPARED if header in expected.headers}
    if name == "foundry":
        del wanted["api-key"]  # which its SDK repeats for older servers
    assert ours.url == str(expected.url)
    assert {header: ours.headers[header] for header in COMPARED if header in ours.headers} == wanted
    assert json.loads(ours.body) == json.loads(expected.content)


def test_vertex_is_given_its_own_name_for_the_older_version_and_entra_a_bearer(sent):
    for name, key in (("vertex", KEY), ("azure-dated", "eyJ0.a.token")):
        config = config_of(recipes()[name] | {"key_command": None, "key_env": "K"})
        with open_gateway(config, "m", Budget(3, 9999), {"K": key}) as gateway:
            call(gateway, "messages" if name == "vertex" else "chat")
    assert json.loads(sent[0].body)["anthropic_version"] == "vertex-2023-10-16" and "?" not in sent[0].url
    assert (sent[1].headers["authorization"], sent[1].headers.get("api-key")) == ("Bearer eyJ0.a.token", None)


@pytest.mark.parametrize("wire", ["chat", "messages"])
@pytest.mark.parametrize("auth", ["bearer", "x-api-key", "api-key"])
def test_auth_names_the_one_header_and_headers_are_added(auth, wire):
    model = {"auth": auth, "key_env": "K", "headers": {"X-Team": "a", "anthropic-beta": "ours"}}
    with ModelServer(key=None) as server, gateway_to(server, model=model, environ={"K": KEY}) as gateway:
        call(gateway, wire)
    headers = server.requests[0].headers
    assert [name for name, value in headers.items() if KEY in value] == [auth.replace("bearer", "authorization")]
    assert (headers["x-team"], headers["anthropic-beta"]) == ("a", "ours")


@pytest.mark.parametrize("headers", [{"Authorization": "Bearer x"}, {"a b": "c"}, {"a": "b\nc"}, {"host": "h"}])
def test_a_header_that_cannot_be_sent_is_refused(headers):
    with pytest.raises(InputError, match="headers"):
        config_of({"name": "m", "headers": headers})


def test_the_connection_is_kept_alive():
    with ModelServer(key=None) as server, contextlib.closing(Upstream(server.url, {})) as upstream:
        upstream.post(f"{server.base_url}/messages", {}, b"{}")
        assert upstream._socket.getsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE)
        assert upstream._socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE) == 60
        upstream.release()


@pytest.mark.parametrize(("name", "marks"), [("anthropic/claude-sonnet-5-5", 1), ("openai/gpt-6-sol", 0)])
def test_claude_behind_a_router_is_told_to_cache_a_conversation(name, marks):
    with rig(model={"name": name}) as (gateway, server):
        call(gateway, messages=[*MESSAGES, {"role": "tool", "content": "Out."}], tools=[{"function": {"name": "f"}}])
    marked = [{"type": "text", "text": "Out.", "cache_control": {"type": "ephemeral"}}]
    assert server.requests[0].body["messages"] == [*MESSAGES, {"role": "tool", "content": marked if marks else "Out."}]


@pytest.mark.parametrize(
    ("reported", "usd"),
    [
        ({"cost": 0.5}, 0.5),
        ({"cost": 0.01, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.2}}, 0.21),
        ({"cost": 0}, 0.0003),
        ({"cost": {"total": 9}}, 0.0003),
    ],
)
def test_a_routers_reported_cost_is_the_charge(reported, usd):
    with rig(Reply(body={"usage": {"prompt_tokens": 100, "completion_tokens": 20, **reported}})) as (gateway, _):
        call(gateway)
    assert (gateway.spend.usd, gateway.spend.estimated) == (pytest.approx(usd), False)


@pytest.mark.parametrize(
    ("name", "read", "write", "guess"), [("gpt-4o", 0.5, 1, False), ("home-made", 0.1, 1.25, True)]
)
def test_a_price_without_cache_rates_takes_the_librarys_ratios_or_the_usual_ones(name, read, write, guess):
    used = Tokens(input=1000, output=1, cache_read=800, cache_write=100)
    with rig(say("Hi.", usage=used), model={"name": name, "price": {"input": 1, "output": 0}}) as (gateway, _):
        call(gateway)
    assert (gateway.spend.usd, gateway.spend.estimated) == (
        pytest.approx((100 + 800 * read + 100 * write) / 1e6),
        guess,
    )


def test_a_plans_token_serves_claude_code_alone():
    plan, paid = recipes()["plan"], recipes()["strong"]
    student = {"agent": "claude-code", "model": "plan"}
    sound = {"models": {"plan": plan, "paid": paid}, "students": {"ada": student}}
    config = parse_config(json.dumps(sound).encode())
    assert (config.judging_models, config.models["plan"].subscription) == (["paid"], True)
    for change in (
        {"students": {"ada": {"model": "plan"}}},
        {"judges": {"cto": {"model": "plan"}}},
        {"models": {"plan": plan}},
    ):
        with pytest.raises(InputError, match="Claude Code alone"):
            parse_config(json.dumps(sound | change).encode())


def sdk_exchange(api, ids):
    """The request with which the provider's SDK exchanges the token `job-token-0123`."""
    seen = []
    http = recording(seen, {"access_token": "a", "expires_in": 600})
    if api == "anthropic":
        from anthropic import WorkloadIdentityCredentials

        WorkloadIdentityCredentials(identity_token_provider=lambda: "job-token-0123", http_client=http, **ids)()
    else:
        from openai.auth import _workload

        provider = {"token_type": "jwt", "get_token": lambda: "job-token-0123"}
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(httpx2, "Client", lambda **options: http)
            _workload.WorkloadIdentityAuth(workload_identity={**ids, "provider": provider}).get_token()
    return seen[0]


@pytest.mark.parametrize("name", ["keyless", "keyless-gpt"])
def test_workload_identity_is_exchanged_as_the_sdk_does_and_again_when_it_expires(name, monkeypatch):
    recipe, keys = recipes()[name], iter(["first-0123456789", "second-0123456789"])
    api = config_of(recipe).models["m"].api
    expected = sdk_exchange(api, recipe["identity"])
    assert api == "anthropic" or str(expected.url) == identity.OPENAI_EXCHANGE

    def answer(request):
        if request.path.startswith("/github"):
            return 200, {"value": "job-token-0123"}
        if request.path.endswith("/oauth/token"):
            return 200, {"access_token": next(keys)}
        return (200, {}) if request.authorization == "Bearer second-0123456789" else (401, {})

    with listening(answer) as service:
        monkeypatch.setattr(identity, "OPENAI_EXCHANGE", f"{service.url}/oauth/token")
        environ = {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{service.url}/github?v=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "r"}
        config = config_of(recipe | {"api": api, "base_url": service.url})
        with open_gateway(config, "m", Budget(3, 9999), environ) as gateway:
            assert call(gateway, "messages" if api == "anthropic" else "chat").status == 200
    asked, exchanged = service.calls[:2]
    assert asked.authorization == "Bearer r" and api in parse_qs(urlsplit(asked.path).query)["audience"][0]
    assert (exchanged.path, json.loads(exchanged.body)) == (expected.url.path, json.loads(expected.content))
    assert {"job-token-0123", "first-0123456789", "second-0123456789"} == set(gateway.secrets)


def test_workload_identity_without_the_permission_names_it():
    with open_gateway(config_of(recipes()["keyless"]), "m", Budget(3, 9999), {}) as gateway:
        assert gateway.outage.kind == "key" and "id-token: write" in gateway.outage.detail
