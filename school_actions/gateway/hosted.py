"""Keeping a provider from acting for the sandbox: a tool that it runs, or an address that it fetches, is a way out."""

import re
from typing import Any

from school_actions.gateway.wires import Json, at

_CONVERSATION = ("messages", "input", "system")
_PARTS = ("content", "output", "source", "file")  # not a tool call's arguments, where an address is only text
_ADDRESSES = ("url", "image_url", "file_url", "audio_url", "video_url", "file_data")
_REMOTE = re.compile(r"(?i)\s*(?!data:)[a-z][a-z0-9+.-]{0,20}:")

# The kinds of tool that the client runs. Any other kind, known or not, is taken for the provider's.
_CLIENT_KINDS = re.compile(
    r"function|custom|namespace|local_shell|apply_patch|computer(_use_preview)?|(bash|text_editor|computer|memory)_\d{8}"
)
# Some providers name their own tools by a field, with no `type` or beside one.
_TOOL_FIELDS = re.compile(
    r"type|name|description|function|custom|parameters|(in|out)put_schema|input_examples|strict|format|cache_control"
    r"|defer_loading|eager_input_streaming|tools|environment|execution|max_characters|display_\w+"
)
_CHOICES = ("auto", "any", "none", "tool", "function", "custom")
# Fields of a request that switch a provider's tools on, or name something stored that may hold some.
_SWITCHES = re.compile(r".*search.*|mcp_.*|plugins|container|prompt|data_sources|extra_body|compound_custom")


def client_tools_only(body: Json) -> Json:
    """Return the request without any tool that the provider would run, wherever it is declared."""
    kept: Json = {}
    for name, value in body.items():
        folded = name.casefold()  # servers written in Go match field names in any case
        if folded == "tools":
            kept["tools"] = _tools(value)
        elif folded in _CONVERSATION:
            kept[name] = _part(value)
        elif folded == "tool_choice":
            if isinstance(value, str) or at(value, "type") in _CHOICES:
                kept["tool_choice"] = value
        elif not _SWITCHES.fullmatch(folded):
            kept[name] = value
    if kept.get("tools") == []:  # some servers refuse an empty list, or a choice among no tools
        del kept["tools"]
        kept.pop("tool_choice", None)
    return kept


def _tools(declared: Any) -> list[Json]:
    kept = []
    for given in declared if isinstance(declared, list) else []:
        if not isinstance(given, dict):
            continue
        tool = {name: value for name, value in given.items() if _TOOL_FIELDS.fullmatch(name)}
        if "tools" in tool:
            tool["tools"] = _tools(tool["tools"])
        if _runs_in_client(tool):
            kept.append(tool)
    return kept


def _runs_in_client(tool: Json) -> bool:
    kind = tool.get("type")
    if kind is None:
        return "name" in tool or "function" in tool
    if kind == "shell":
        return bool(tool.get("environment") == {"type": "local"})
    if kind == "tool_search":
        return tool.get("execution") == "client"
    return _CLIENT_KINDS.fullmatch(str(kind)) is not None


def _part(part: Any) -> Any:
    """Return a part of the conversation, in which tools can be declared too, with only the client's."""
    if isinstance(part, list):
        return [kept for kept in map(_part, part) if kept is not None]
    if not isinstance(part, dict):
        return part
    kept: Json = {}
    for name, value in part.items():
        folded = name.casefold()
        if folded == "tools":
            kept[name] = _tools(value)
        elif folded == "tool" and isinstance(value, dict):  # Anthropic's `tool_addition`
            if value.get("type") == "tool_reference":
                kept[name] = {"type": "tool_reference", "name": value.get("name")}
            elif defined := _tools([value.get("definition")]):
                kept[name] = {"type": "tool_definition", "definition": defined[0]}
            else:
                return None
        else:
            kept[name] = _part(value) if folded in _PARTS else value
    return kept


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
