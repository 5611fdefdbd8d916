"""The languages that need no config. Where a folder has several, the first listed wins."""

from school_actions.project.toolchains import go, node, python, rust
from school_actions.project.toolchains.base import Toolchain

TOOLCHAINS: tuple[Toolchain, ...] = (python.TOOLCHAIN, rust.TOOLCHAIN, go.TOOLCHAIN, node.TOOLCHAIN)
