"""Who hears that a task waits for a person, and where."""

from pydantic import Field

from school_actions.core.config.section import Section, Strings


class Notify(Section):
    owners: Strings = Field(default_factory=list)
    """Users or teams to mention when nobody in particular asked for the task."""
