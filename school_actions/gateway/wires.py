"""What goes to the provider on each wire, and the gateway's own requests and errors."""

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from school_actions.core.config.models import Model
from school_actions.gateway.endpoint import Wire, auth_of, is_vertex

Json = dict[str, Any]
Turns = Sequence[tuple[str, str]]  # each a role and its text; the first is what other questions may share

_OTHER_MODELS = {"model", "models", "fallbacks", "route", "preset", "provider", "api_base", "base_url"}
_OFF_THE_METER = {"background", "service_tier", "speed"}
_DROPPED = _OTHER_MODELS | _OFF_THE_METER
OAUTH_BETA = "oauth-2025-04-20"
_VERSION = "2023-06-01"
_PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta", "user-agent")
_ANSWER_TOKENS = 8192  # the messages wire demands a limit, and every current model accepts this one
_TRIAL_TOKENS = 1024  # a model that thinks needs some before it calls a tool
_CLAUDE_TOKENS = 20_000  # its thinking counts too, and is on unasked; much more would outlast an unstreamed call


@dataclass(frozen=True)
class ModelRequest:
    wire: Wire
    body: Json
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    query: str = ""

    @property
    def hides_usage(self) -> bool:
        """Whether the stream's usage chunk is the gateway's addition. Its empty `choices` trips some clients."""
        asked = at(self.body, "stream_options", "include_usage")
        return self.wire == "chat" and bool(self.body.get("stream")) and not asked


def parse(data: bytes) -> Json | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def error_of(data: bytes) -> Any:
    """Return the error object in the body of a failed call, or else its text. Google puts it in a list."""
    reply = parse(data.strip().removeprefix(b"[").removesuffix(b"]"))
    return (reply.get("error") or reply) if reply else data.decode(errors="replace")


def at(value: Any, *path: str | int) -> Any:
    """What stands at a path in JSON of any shape, or None."""
    for step in path:
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and len(value) > step else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def routed(request: ModelRequest, model: Model) -> Json:
    """The client's request, for the routed model only and in a form that can be metered."""
    # Servers written in Go match field names in any case.
    body = {name: value for name, value in request.body.items() if name.casefold() not in _DROPPED}
    body["model"] = model.name
    if request.wire == "messages" and is_vertex(model):  # the model is in the address, and the version in the body
        version = request.headers.get("anthropic-version", _VERSION)
        del body["model"]
        body["anthropic_version"] = "vertex-2023-10-16" if version == _VERSION else version
    if request.wire == "chat" and model.name.startswith("anthropic/"):
        body = _with_cache_mark(body)
    if request.hides_usage:
        body["stream_options"] = {"include_usage": True}
    if model.retention == "zero" and (request.wire == "responses" or "store" in body):
        body["store"] = False  # the responses wire stores by default
    return body


def _with_cache_mark(body: Json) -> Json:
    """Mark the end of a conversation that will go on. Behind a router, Claude caches only up to such a mark."""
    messages = _items(body.get("messages"))
    goes_on = len(messages) > 2 or (messages and body.get("tools"))
    if not goes_on or '"cache_control":' in json.dumps(body):
        return body
    content = at(messages[-1], "content")
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else _items(content)
    if not (parts and at(parts[-1], "text")):
        return body
    marked = [*parts[:-1], {**parts[-1], "cache_control": {"type": "ephemeral"}}]
    return {**body, "messages": [*messages[:-1], {**messages[-1], "content": marked}]}


def headers_for(request: ModelRequest, model: Model, key: str | None) -> dict[str, str]:
    """Return the headers of a call: the client's few that matter, then the config's, then the key."""
    headers = {"user-agent": "school-actions", "content-type": "application/json", "accept-encoding": "identity"}
    if request.wire == "messages":
        headers["anthropic-version"] = _VERSION
    for name in _PASSED_HEADERS:
        if (value := request.headers.get(name, "").strip()) and value.isascii() and value.isprintable():
            headers[name] = value
    if is_vertex(model):
        headers.pop("anthropic-version", None)
    oauth = request.wire == "messages" and bool(model.identity or (key or "").startswith("sk-ant-oat"))
    betas = [headers.get("anthropic-beta"), model.headers.get("anthropic-beta"), OAUTH_BETA if oauth else None]
    headers |= model.headers
    if any(betas):
        headers["anthropic-beta"] = ",".join(filter(None, betas))
    if key is not None:
        for scheme in ["bearer"] if oauth and not model.auth else auth_of(model, request.wire, key):
            headers |= {"authorization": f"Bearer {key}"} if scheme == "bearer" else {scheme: key}
    return headers


def error_body(kind: str, message: str) -> bytes:
    """An error that the clients of all three wires can read."""
    return json.dumps({"type": "error", "error": {"type": kind, "code": kind, "message": message}}).encode()


def question(wire: Wire, model: Model, system: str, prompt: str | Turns) -> ModelRequest:
    """Build the supervisor's own request. Turns of one role that follow each other become one message."""
    turns = [("user", prompt)] if isinstance(prompt, str) else [turn for turn in prompt if turn[1]]
    messages: list[Json] = []
    for role, run in itertools.groupby(turns, key=lambda turn: turn[0]):
        texts = [text for _, text in run]
        in_blocks = wire == "messages" and len(turns) > 1
        content = [{"type": "text", "text": text} for text in texts] if in_blocks else "".join(texts)
        messages.append({"role": role, "content": content})
    if wire == "chat":
        return ModelRequest(wire, {"messages": ([{"role": "system", "content": system}] if system else []) + messages})
    if wire == "responses":
        return ModelRequest(wire, {"instructions": system, "input": messages, "store": False})
    if len(turns) > 1:  # the other wires cache a common beginning unasked
        for block in (messages[0]["content"][0], messages[-1]["content"][-1]):
            block["cache_control"] = {"type": "ephemeral"}
    body = {"messages": messages, "max_tokens": reply_tokens(model)}
    return ModelRequest(wire, body | ({"system": system} if system else {}))


def trial_call(wire: Wire, model: Model) -> ModelRequest:
    """Return a small request that offers one tool and asks for a call of it."""
    schema = {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]}
    tool: Json = {"name": "echo", "description": "Repeat a word."}
    if wire == "messages":
        extra = {"tools": [{**tool, "input_schema": schema}], "max_tokens": _TRIAL_TOKENS}
    elif wire == "responses":
        extra = {"tools": [{"type": "function", **tool, "parameters": schema}], "max_output_tokens": _TRIAL_TOKENS}
    else:
        function = {**tool, "parameters": schema}
        extra = {"tools": [{"type": "function", "function": function}], "max_tokens": _TRIAL_TOKENS}
    return ModelRequest(wire, question(wire, model, "", "Call the tool `echo` with the word ok.").body | extra)


def calls_a_tool(reply: Json | None) -> bool:
    kinds = [at(part, "type") for part in _items(at(reply, "content") or at(reply, "output"))]
    return bool(at(reply, "choices", 0, "message", "tool_calls")) or "tool_use" in kinds or "function_call" in kinds


def reply_tokens(model: Model) -> int:
    """The limit to name on the messages wire."""
    most = _CLAUDE_TOKENS if "claude" in model.name.lower() else _ANSWER_TOKENS
    return min(most, max(1, model.context_tokens // 4)) if model.context_tokens else most


def answer(wire: Wire, reply: Json | None) -> str:
    """The text of a whole reply, without the model's reasoning."""
    if wire == "responses":
        return "".join(_text(at(item, "content")) for item in _items(at(reply, "output")))
    return _text(at(reply, "choices", 0, "message", "content") if wire == "chat" else at(reply, "content"))


def _text(content: Any) -> str:
    if isinstance(content, str):
        return content
    texts = (at(part, "text") for part in _items(content) if at(part, "type") in ("text", "output_text"))
    return "".join(text for text in texts if isinstance(text, str))


def _items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
