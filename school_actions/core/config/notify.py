"""Who hears that a task waits for a person, and where."""

from pydantic import Field

from school_actions.core.config.section import Names, Section


class Mail(Section):
    inbox: str
    """The AgentMail inbox that sends notices and gets replies. The key is `AGENTMAIL_API_KEY`."""
    to: Names = Field(min_length=1)
    """The addresses that get notices."""
    allowed: Names = Field(default_factory=list)
    """The addresses whose replies may approve, reject or fix. Default: none."""


class Notify(Section):
    owners: Names = Field(default_factory=list)
    """Users or teams to mention when nobody in particular asked for the task."""
    mail: Mail | None = None
    """Send notices by AgentMail too."""
