"""What goes to the provider on each wire, and the gateway's own requests and errors."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from school_actions.core.config.models import Model
from school_actions.gateway.endpoint import Wire, is_vendor

Json = dict[str, Any]
Turns = Sequence[tuple[str, str]]  # each a role and its text; the first is what other questions may share

_OTHER_MODELS = {"model", "models", "fallbacks", "route", "preset", "provider", "api_base", "base_url"}
_OFF_THE_METER = {"background", "service_tier", "speed"}
_THROUGH_THE_PROVIDER = {"mcp_servers", "plugins", "web_search_options", "search_parameters", "container"}
_DROPPED = _OTHER_MODELS | _OFF_THE_METER | _THROUGH_THE_PROVIDER
# Tools that the provider runs: they reach the network or another model, and are billed apart from tokens.
_HOSTED_TOOLS = ("web_", "x_search", "mcp", "code_", "file_search", "image_generation", "advisor", "openrouter:")
_CONVERSATION = ("messages", "input", "system")
_PARTS = ("content", "output", "source", "file")  # not a tool call's arguments, where an address is only text
_ADDRESSES = ("url", "image_url", "file_url", "audio_url", "video_url", "file_data")
_REMOTE = re.compile(r"(?i)\s*(?!data:)[a-z][a-z0-9+.-]{0,20}:")
_PASSED_HEADERS = ("anthropic-version", "anthropic-beta", "openai-beta", "user-agent")
_ANSWER_TOKENS = 8192  # the messages wire demands a limit, and every current model accepts this one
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
    if isinstance(tools := body.get("tools"), list):
        body["tools"] = [tool for tool in tools if not str(at(tool, "type")).startswith(_HOSTED_TOOLS)]
        if tools and not body["tools"]:
            del body["tools"]
            body.pop("tool_choice", None)
    if request.hides_usage:
        body["stream_options"] = {"include_usage": True}
    if model.retention == "zero" and (request.wire == "responses" or "store" in body):
        body["store"] = False  # the responses wire stores by default
    return body


def names_an_address(body: Json) -> bool:
    """Whether an image or a file is given by its address. The provider would fetch it: a way out of the sandbox."""
    pending = [value for name, value in body.items() if name.casefold() in _CONVERSATION]
    while pending:
        part = pending.pop()
        if isinstance(part, list):
            pending += part
        elif isinstance(part, dict):
            for name, value in ((name.casefold(), value) for name, value in part.items()):
                if isinstance(value, str):
                    if name in _ADDRESSES and _REMOTE.match(value):
                        return True
                elif name in _ADDRESSES or name in _PARTS:
                    pending.append(value)
    return False


def headers_for(request: ModelRequest, model: Model, key: str | None) -> dict[str, str]:
    headers = {"user-agent": "school-actions", "content-type": "application/json", "accept-encoding": "identity"}
    if request.wire == "messages":
        headers["anthropic-version"] = "2023-06-01"
    for name in _PASSED_HEADERS:
        if (value := request.headers.get(name, "").strip()) and value.isascii() and value.isprintable():
            headers[name] = value
    if key is None:
        return headers
    if request.wire == "messages" and key.startswith("sk-ant-oat"):  # a plan's token
        headers["anthropic-beta"] = ",".join(filter(None, [headers.get("anthropic-beta"), "oauth-2025-04-20"]))
    elif request.wire == "messages":
        headers["x-api-key"] = key
        if is_vendor(model):
            return headers
    return headers | {"authorization": f"Bearer {key}"}  # others who speak the messages wire often read only this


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
