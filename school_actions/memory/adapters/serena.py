"""Serena: who refers to the symbols that matter, from a language server. It is GPL, so it is only ever a subprocess."""

import json
from collections.abc import Iterator
from typing import Any

from school_actions.core.records.memory import Item
from school_actions.core.text import one_line
from school_actions.languages.registry import profile_of
from school_actions.memory.adapters.base import AdapterInput, Failed, copy_of, run_on

_SYMBOLS = 3
_REFERENCES = 5
# Serena stops when its input ends, answered or not, so the input is held open until every reply is there.
_SCRIPT = """
: > .serena/replies
{ cat; until [ -e .serena/ended ] || [ "$(grep -c '"id":' .serena/replies)" -ge "$REPLIES" ]; do sleep 0.2; done; } | {
    serena start-mcp-server --project "$PWD" --context agent --agent-interface tools \\
        --enable-web-dashboard false --open-web-dashboard false >> .serena/replies
    echo $? > .serena/ended
}
cat .serena/replies; exit "$(cat .serena/ended)"
"""


def ask(request: AdapterInput) -> list[Item]:
    serena = request.program("serena")
    if not (symbols := request.located.symbols):
        return []
    profile = profile_of(symbols[0][0])
    if profile is None or profile.server is None:
        raise Failed(f"it would have to download a language server for {symbols[0][0]}")
    server, name = profile.server
    program = serena.with_name(name) if serena.with_name(name).is_file() else request.program(name)
    wanted = [(path, symbol) for path, symbol in symbols if profile_of(path) is profile][:_SYMBOLS]
    hello = {"protocolVersion": "2025-03-26", "capabilities": {}, "clientInfo": {"name": "school", "version": "1"}}
    messages: list[dict[str, Any]] = [
        {"id": 0, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
    ]
    for number, (path, symbol) in enumerate(wanted, 1):
        arguments = {"name_path": symbol.title.replace(".", "/"), "relative_path": path}
        call = {"name": "find_referencing_symbols", "arguments": arguments}
        messages.append({"id": number, "method": "tools/call", "params": call})
    with copy_of(request) as copy:
        (copy / ".serena").mkdir()
        project = {"project_name": "code", "language_servers": [server], "read_only": True}
        (copy / ".serena/project.yml").write_text(json.dumps(project))
        said = run_on(
            request,
            copy,
            [serena, program],
            _SCRIPT,
            env={"SERENA_USAGE_REPORTING": "false", "REPLIES": str(len(wanted) + 1)},
            stdin="".join(json.dumps({"jsonrpc": "2.0", **each}) + "\n" for each in messages).encode(),
        )
    replies = {reply.get("id"): reply for reply in map(json.loads, said.splitlines()) if isinstance(reply, dict)}
    items, faults = [], []
    for number, (path, symbol) in enumerate(wanted, 1):
        try:
            found = json.loads(replies[number]["result"]["content"][0]["text"])
        except (LookupError, TypeError, ValueError):
            faults.append(one_line(str(replies.get(number, "no reply")), 300))
            continue
        if users := [text for file, text in _references(found) if file in request.located.paths][:_REFERENCES]:
            text = f"{symbol.title} ({path}:{symbol.line}) is used by: {', '.join(users)}"
            items.append(Item(source=f"{path}:{symbol.line}", text=text, why="Serena found its users", kind="serena"))
    if len(faults) == len(wanted):
        raise Failed(f"it answered no question ({faults[0]})")
    return items


def _references(found: Any, path: str = "") -> Iterator[tuple[str, str]]:
    """Releases differ: a flat list, or lists grouped by path and then by kind. Lines count from 0."""
    if isinstance(found, list):
        for each in found:
            yield from _references(each, path)
    elif isinstance(found, dict) and "name_path" in found:
        path = str(found.get("relative_path", path))
        body = found.get("body_location")
        line = body.get("start_line") if isinstance(body, dict) else None
        yield path, f"{path}{f':{line + 1}' if isinstance(line, int) else ''} {one_line(str(found['name_path']), 80)}"
    elif isinstance(found, dict):
        for key, each in found.items():
            yield from _references(each, path or key)
