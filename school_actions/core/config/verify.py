"""How the gate sets a project up and tests it."""

from typing import Literal

from pydantic import Field

from school_actions.core.config.section import Section

SandboxName = Literal["auto", "bwrap", "docker", "none"]


class Verify(Section):
    setup: str | None = None
    """Installs the project and what its tests need. Only this step has the network. Default: detected."""
    test: str | None = None
    """Runs the tests. Default: detected."""
    env: Literal["auto", "nix", "host"] = "auto"
    """`auto` means Nix, with no fallback, wherever the base has `flake.nix#verifyShell`."""
    proof: Literal["agents", "everyone"] = "agents"
    """Whose pull requests wait for `/approve` when they are unproven."""
    minutes: float = Field(default=20, gt=0)
    """The time limit of one test run."""
