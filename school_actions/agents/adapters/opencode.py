"""opencode, headless."""

import json

from school_actions.agents import protocol
from school_actions.agents.adapters.base import MAX_TURNS, Agent, Assignment, Launch, Transcript
from school_actions.agents.adapters.stream import dig, events, last_message, words
from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_OFF = ("PROJECT_CONFIG", "AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS", "CLAUDE_CODE")
_PROVIDERS = {
    "openai": ("@ai-sdk/openai-compatible", "{env:OPENAI_BASE_URL}", "{env:OPENAI_API_KEY}"),
    "anthropic": ("@ai-sdk/anthropic", "{env:ANTHROPIC_BASE_URL}/v1", "{env:ANTHROPIC_API_KEY}"),
}


def _launch(assignment: Assignment) -> Launch:
    library, url, key = _PROVIDERS[assignment.api]
    library = "@ai-sdk/openai" if assignment.responses else library
    provider = {"npm": library, "options": {"baseURL": url, "apiKey": key}, "models": {assignment.model: {}}}
    config = {
        "provider": {"gateway": provider},
        "enabled_providers": ["gateway"],
        "permission": {"bash": "allow", "edit": "allow", "external_directory": "allow", "doom_loop": "deny"},
        "agent": {"build": {"steps": MAX_TURNS}},
        "share": "disabled",
        "snapshot": False,
    }
    env = {"OPENCODE_CONFIG_CONTENT": json.dumps(config), **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFF}}
    # Without a title it spends a model call on making one.
    argv = [
        assignment.program,
        "run",
        "--pure",
        "--format",
        "json",
        "--title",
        "school",
        "-m",
        f"gateway/{assignment.model}",
    ]
    return Launch(argv, env, reads_brief=True)


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    steps, error = [], None
    for event in events(finished.stdout):
        kind, state = event.get("type"), dig(event, "part", "state")
        if kind == "text":
            steps.append(Step(kind="message", text=words(dig(event, "part", "text"))))
        elif kind == "tool_use":
            command = dig(state, "input", "command") or f"{dig(event, 'part', 'tool')} {words(dig(state, 'input'))}"
            steps.append(Step(kind="command", text=words(command)))
            steps.append(Step(kind="output", text=words(dig(state, "output") or dig(state, "error"))))
        elif kind == "error":
            error = f"opencode reported an error: {words(dig(event, 'error', 'data', 'message') or event.get('error'))}"
    reply = last_message(steps)
    return Transcript(steps, reply, protocol.in_reply(reply), error)


_PROGRAM = "node_modules/opencode-linux-*/bin/opencode"
AGENT = Agent(_launch, _read, Package("opencode", "npm", ["opencode-ai@1.19.5"], _PROGRAM))
