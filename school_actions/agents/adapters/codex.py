"""Codex, headless."""

from school_actions.agents import protocol
from school_actions.agents.adapters.base import Agent, Assignment, Launch, Transcript
from school_actions.agents.adapters.stream import dig, events, last_message, words
from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_CONFIG = """\
model_provider = "gateway"
approval_policy = "never"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
project_doc_max_bytes = 0
allow_login_shell = false  # a login shell would drop the project's environment from PATH

[model_providers.gateway]
name = "gateway"
env_key = "OPENAI_API_KEY"
wire_api = "responses"
request_max_retries = 1
stream_max_retries = 1
stream_idle_timeout_ms = 1800000  # the gateway waits out overloads, and holds a tool call back until its reply ends
"""
# Codex takes the endpoint only from its file, and only the sandbox knows the gateway's address.
_START = 'echo "base_url = \\"$OPENAI_BASE_URL\\"" >> "$CODEX_HOME/config.toml" && exec "$@"'


def _launch(assignment: Assignment) -> Launch:
    assignment.exchange.put("codex/config.toml", _CONFIG)
    # Its own sandbox cannot start inside ours, and would keep it from the status file.
    flags = ["--json", "--strict-config", "--ignore-rules", "-s", "danger-full-access", "-m", assignment.model]
    argv = ["sh", "-c", _START, "sh", assignment.program, "exec", *flags, "-"]
    return Launch(argv, {"CODEX_HOME": assignment.exchange.path("codex")}, reads_brief=True)


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    steps, error = [], None
    for event in events(finished.stdout):
        item = event.get("item") if event.get("type") == "item.completed" else None
        kind = dig(item, "type")
        if kind == "agent_message":
            steps.append(Step(kind="message", text=words(dig(item, "text"))))
        elif kind == "command_execution":
            steps.append(Step(kind="command", text=words(dig(item, "command"))))
            steps.append(Step(kind="output", text=words(dig(item, "aggregated_output"))))
        elif kind == "file_change":
            steps.append(Step(kind="command", text=f"apply_patch {words({'changes': dig(item, 'changes')})}"))
        elif event.get("type") == "turn.failed":
            error = f"Codex reported an error: {words(dig(event, 'error', 'message'))}"
    reply = last_message(steps)
    return Transcript(steps, reply, protocol.in_reply(reply), error)


_PROGRAM = "node_modules/@openai/codex-linux-*/vendor/*/bin/codex"
AGENT = Agent(_launch, _read, Package("codex", "npm", ["@openai/codex@0.177.3"], _PROGRAM))
