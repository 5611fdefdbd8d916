"""The languages that need no config. Where a folder has several, the first listed wins."""

from school_actions.languages.go import install as go
from school_actions.languages.node import install as node
from school_actions.languages.python import setup as python
from school_actions.languages.rust import install as rust
from school_actions.workspace.toolchain import Toolchain

TOOLCHAINS: tuple[Toolchain, ...] = (python.TOOLCHAIN, rust.TOOLCHAIN, go.TOOLCHAIN, node.TOOLCHAIN)
