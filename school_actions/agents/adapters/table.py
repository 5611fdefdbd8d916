"""The agents that run in the sandbox, by their name in the config."""

from collections.abc import Mapping

from school_actions.agents.adapters import aider, claude_code, codex, command, hermes, mini, opencode
from school_actions.agents.adapters.base import Agent

AGENTS: Mapping[str, Agent] = {
    "command": command.AGENT,
    "mini-swe-agent": mini.AGENT,
    "claude-code": claude_code.AGENT,
    "codex": codex.AGENT,
    "hermes": hermes.AGENT,
    "aider": aider.AGENT,
    "opencode": opencode.AGENT,
}
