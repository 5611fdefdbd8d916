"""The languages that need no config. Where a folder has several, the first listed wins."""

from school_actions.project.toolchains import python
from school_actions.project.toolchains.base import Toolchain

TOOLCHAINS: tuple[Toolchain, ...] = (python.TOOLCHAIN,)
