"""What goes into a brief."""

from typing import Literal

from pydantic import Field

from school_actions.core.config.section import Section, Strings

Adapter = Literal["cocoindex", "serena", "engram"]


class Memory(Section):
    tokens: int = Field(default=4000, ge=500)
    """The most that the four layers may add to a brief."""
    guide_tokens: int = Field(default=12_000, ge=0)
    """Further room for the repository's guides for agents, such as AGENTS.md, which are given whole if they fit."""
    vault: Strings = Field(default_factory=list)
    """Patterns of further Markdown notes to draw on, such as `docs/decisions/`. Obsidian vaults need none."""
    model: str | None = None
    """A name under `models` that words lessons from the gate's facts. Default: none, and lessons use fixed wording."""
    adapters: list[Adapter] = Field(default_factory=list)
    """Outside tools that add to the built-in layers. Each must be on `PATH`."""
    adapter_seconds: float = Field(default=120, gt=0, le=1800)
    """How long each adapter may take."""
    embeddings: str | None = None
    """A name under `models`, with a `base_url` and no key, that CocoIndex embeds with. Default: its local model."""
