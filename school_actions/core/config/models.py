"""Models, as the gateway reaches and prices them."""

import re
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from school_actions.core.config.section import Section

PLAN_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
_OWN_HEADERS = ("authorization", "x-api-key", "api-key", "host", "content-length", "transfer-encoding")
_IDENTITY_NEEDS = {
    "anthropic": ("federation_rule_id", "organization_id"),
    "openai": ("identity_provider_id", "service_account_id"),
}


class Price(Section):
    input: float = Field(ge=0)
    """Dollars per million input tokens."""
    output: float = Field(ge=0)
    """Dollars per million output tokens, reasoning included."""
    cache_read: float | None = Field(default=None, ge=0)
    """Dollars per million tokens read from the prompt cache. Default: `input`, times the library's ratio or 0.1."""
    cache_write: float | None = Field(default=None, ge=0)
    """Dollars per million tokens written to the prompt cache. Default: `input`, times the library's ratio or 1.25."""


class WorkloadIdentity(Section):
    federation_rule_id: str | None = None
    """For Anthropic: the rule that trusts this repository."""
    organization_id: str | None = None
    """For Anthropic: the organisation that has the rule."""
    workspace_id: str | None = None
    """For Anthropic, if the rule covers several workspaces."""
    identity_provider_id: str | None = None
    """For OpenAI: the identity provider that trusts this repository."""
    service_account_id: str | None = None
    """The service account to act as. OpenAI needs it."""
    audience: str | None = None
    """The audience of the job's token. Default: the address of the provider's API."""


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
    identity: WorkloadIdentity | None = None
    """Exchange the GitHub job's own token for a short-lived key, in place of storing one."""
    auth: Literal["bearer", "x-api-key", "api-key"] | None = None
    """The header that carries the key. Default: by host."""
    headers: dict[str, str] = Field(default_factory=dict)
    """More headers for each call, such as `anthropic-workspace-id`. Never a key."""
    wait_minutes: float = Field(default=3, ge=0)
    """How long one call waits out an overload or a rate limit, before its task is queued for later."""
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

    @property
    def is_claude_plan(self) -> bool:
        """Whether its key is a Claude plan's token, which Anthropic allows in Claude Code alone."""
        return self.key_env == PLAN_TOKEN

    @model_validator(mode="before")
    @classmethod
    def _whose(cls, given: Any) -> Any:
        """Take a model named `claude-*` to speak Anthropic's API, or Anthropic's key could be sent to OpenAI."""
        if isinstance(given, dict) and given.get("key_env") == PLAN_TOKEN:
            given = {"subscription": True, **given}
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

    @field_validator("headers")
    @classmethod
    def _plain_headers(cls, given: dict[str, str]) -> dict[str, str]:
        headers = {name.strip().lower(): value.strip() for name, value in given.items()}
        for name, value in headers.items():
            if not (re.fullmatch(r"[\w.-]+", name, re.ASCII) and re.fullmatch(r"[ -~]+", value)):
                raise ValueError("each must be a header's name, and one line of ASCII as its value")
            if name in _OWN_HEADERS:
                raise ValueError(f"`{name}` is the gateway's to set. A key goes in `key_env`, and its header in `auth`")
        return headers

    @model_validator(mode="after")
    def _one_key(self) -> Self:
        if sum(map(bool, (self.key_env, self.key_command, self.identity))) > 1:
            raise ValueError("set only one of key_env, key_command and identity")
        needed = _IDENTITY_NEEDS[self.api]
        if self.identity and not all(getattr(self.identity, name) for name in needed):
            raise ValueError(f"with `api: {self.api}`, `identity` needs {' and '.join(needed)}")
        return self
