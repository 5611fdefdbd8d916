"""What goes into a brief."""

from pydantic import Field

from school_actions.core.config.section import Section


class Memory(Section):
    tokens: int = Field(default=4000, ge=500)
    """The most that the four layers may add to a brief."""
