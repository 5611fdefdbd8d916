"""Models, as the gateway reaches and prices them."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from school_actions.core.config.section import Section


class Price(Section):
    input: float = Field(ge=0)
    """Dollars per million input tokens."""
    output: float = Field(ge=0)
    """Dollars per million output tokens, reasoning included."""
    cache_read: float | None = Field(default=None, ge=0)
    """Dollars per million tokens read from the prompt cache. Default: the `input` price."""
    cache_write: float | None = Field(default=None, ge=0)
    """Dollars per million tokens written to the prompt cache. Default: the `input` price."""


class Model(Section):
    api: Literal["openai", "anthropic"] = "openai"
    """The protocol that the provider speaks. A `claude-` model with no `base_url` defaults to `anthropic`."""
    name: str = Field(min_length=1)
    """The provider's name for the model."""
    base_url: str | None = None
    """The endpoint, with or without `/v1`. Default: OpenAI's or Anthropic's own."""
    key_env: str | None = None
    """The variable that holds the key. Default: `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`, for their own endpoints."""
    key_command: str | None = None
    """A command, run outside the sandbox, that prints the key."""
    retention: Literal["zero", "limited", "unknown"] = "unknown"
    """What the provider keeps. Only `zero` sees sensitive tasks and paths."""
    price: Price | None = None
    """Default: the price library's figure for `name`."""
    context_tokens: int | None = Field(default=None, gt=0)
    """How many tokens the model can read at once. A judge's prompt is fitted to it."""
    window: str | None = None
    """Models that name the same window share one allowance. Default: the model's own."""
    subscription: bool = False
    """Paid for by a plan: its use is reported apart from dollars."""

    @model_validator(mode="before")
    @classmethod
    def _whose(cls, given: Any) -> Any:
        """Take a model named `claude-*` to speak Anthropic's API, or Anthropic's key could be sent to OpenAI."""
        claude = isinstance(given, dict) and str(given.get("name")).startswith("claude-")
        return {"api": "anthropic", **given} if claude and not given.get("base_url") else given

    @field_validator("base_url")
    @classmethod
    def _an_address(cls, value: str | None) -> str | None:
        if value is None:
            return None
        try:
            parts = urlsplit(value.strip())
            sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            sound = False
        if not sound or re.search(r"\s", value.strip()):
            raise ValueError("must be an address that starts with https:// or http://, such as http://localhost:11434")
        if "@" in parts.netloc:
            raise ValueError("must hold no user name or password: use key_env")
        return value.strip()

    @field_validator("key_env")
    @classmethod
    def _a_name(cls, value: str | None) -> str | None:
        if value is not None and not re.fullmatch(r"[A-Za-z_]\w*", value, re.ASCII):
            raise ValueError("must be the name of an environment variable, such as MY_KEY, and not the key itself")
        return value

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if self.key_env and self.key_command:
            raise ValueError("set key_env or key_command, not both")
        return self
