"""What set-up hands back."""

from collections.abc import Callable

from school_actions.workspace.command_env import CommandEnv, Copy

# Makes one copy ready to run, and returns what its commands need.
Fit = Callable[[Copy], CommandEnv]
