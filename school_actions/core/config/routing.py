"""How the Principal weighs students."""

from pydantic import Field

from school_actions.core.config.section import Section


class Routing(Section):
    wrong_pr_usd: float = Field(default=10, ge=0)
    """What a wrong pull request costs in a person's time."""
    practice_usd: float = Field(default=15, ge=0)
    """The most that one `school practice` may spend, on each runner. It also counts against the day's budget."""
