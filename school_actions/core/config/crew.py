"""Students."""

from typing import Literal

from school_actions.core.config.section import Section

AgentName = Literal["mini-swe-agent", "command", "claude-code", "codex", "hermes", "opencode", "aider", "firstmate"]


class Student(Section):
    agent: AgentName = "mini-swe-agent"
    """The program that does the work."""
    model: str | None = None
    """A name under `models`. Without one, a `command` student costs $0."""
    command: str | None = None
    """For `agent: command`: a shell command, run in the sandbox in a copy of the repository."""
