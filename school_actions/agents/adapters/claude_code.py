"""Claude Code, headless."""

from school_actions.agents import protocol
from school_actions.agents.adapters.base import MAX_TURNS, Agent, Assignment, Launch, Transcript
from school_actions.agents.adapters.stream import dig, events, items, words
from school_actions.agents.exchange import Exchange
from school_actions.agents.install import Package
from school_actions.core.records.work import Step
from school_actions.host.process import Finished

_ENV = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "DISABLE_AUTOUPDATER": "1", "CLAUDE_CODE_MAX_RETRIES": "1"}
# --bare alone still lets `env` in the repository's .claude/settings.json move the endpoint.
_ALONE = ("--bare", "--setting-sources", "", "--strict-mcp-config")
_TOOLS = ("--permission-mode", "dontAsk", "--allowedTools", "Bash,Edit,Read,Write")


def _launch(assignment: Assignment) -> Launch:
    argv = [assignment.program, "-p", "--model", assignment.model, *_ALONE, *_TOOLS, "--max-turns", str(MAX_TURNS)]
    env = {
        **_ENV,
        "CLAUDE_CONFIG_DIR": assignment.exchange.path("claude"),
        "ANTHROPIC_DEFAULT_HAIKU_MODEL": assignment.model,
    }
    return Launch([*argv, "--output-format", "stream-json", "--verbose"], env, reads_brief=True)


def _read(exchange: Exchange, finished: Finished) -> Transcript:
    steps, reply, error = [], "", None
    for event in events(finished.stdout):
        for block in items(dig(event, "message", "content")):
            kind = dig(block, "type")
            if kind == "text" and event.get("type") == "assistant":
                steps.append(Step(kind="message", text=words(block.get("text"))))
            elif kind == "tool_use":
                command = dig(block, "input", "command") or f"{block.get('name')} {words(block.get('input'))}"
                steps.append(Step(kind="command", text=words(command)))
            elif kind == "tool_result":
                steps.append(Step(kind="output", text=words(block.get("content"))))
        if event.get("type") == "result":
            reply = words(event.get("result"))
            # After an API error `subtype` still reads "success".
            reason = event.get("terminal_reason", "completed")
            if event.get("is_error") or reason != "completed" or event.get("subtype", "success") != "success":
                error = f"Claude Code reported an error: {reply or words(reason)}"
    return Transcript(steps, reply, protocol.in_reply(reply), error)


_PROGRAM = "node_modules/@anthropic-ai/claude-code-linux-*/claude"
AGENT = Agent(_launch, _read, Package("claude-code", "npm", ["@anthropic-ai/claude-code@2.1.358"], _PROGRAM))
