"""Models, as the gateway reaches and prices them."""

from typing import Literal

from pydantic import Field

from school_actions.core.config.section import Section


class Price(Section):
    input: float = Field(ge=0)
    """Dollars per million input tokens."""
    output: float = Field(ge=0)
    """Dollars per million output tokens."""


class Model(Section):
    api: Literal["openai", "anthropic"] = "openai"
    """The protocol that the provider speaks."""
    name: str = Field(min_length=1)
    """The provider's name for the model."""
    base_url: str | None = None
    """The endpoint. Default: OpenAI's or Anthropic's own."""
    key_env: str | None = None
    """The variable that holds the key. Default: `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`."""
    key_command: str | None = None
    """A command, run outside the sandbox, that prints the key."""
    retention: Literal["zero", "limited", "unknown"] = "unknown"
    """What the provider keeps. Only `zero` sees sensitive tasks and paths."""
    price: Price | None = None
    """Default: the price library's figure for `name`."""
    window: str | None = None
    """Models that name the same window share one allowance. Default: the model's own."""
    subscription: bool = False
    """Paid for by a plan: its use is reported apart from dollars."""
