"""Which Go a project asks for, and where machines keep theirs."""

import re
from collections.abc import Mapping
from pathlib import Path

from school_actions.repo.source import Source
from school_actions.workspace.toolchains import pin_files
from school_actions.workspace.toolchains.installed import ask
from school_actions.workspace.toolchains.model import Pin, Range, Tool, Toolchain, at_least, version_in


def _directive(source: Source, word: str) -> tuple[str, str]:
    name = "go.work" if "go.work" in source else "go.mod"
    found = re.search(rf"(?m)^{word}[ \t]+(?:go)?(\d[\w.]*)", source.text(name))
    return source.from_root(name), found[1] if found else ""


def _pin(source: Source) -> Pin | None:
    if found := pin_files.named(source, (".go-version",), "golang|go"):
        return pin_files.numbered(*found)
    origin, text = _directive(source, "toolchain")
    return Pin(origin, text, version_in(text), binding=False) if text else None  # Go itself takes it as a suggestion


def _range(source: Source) -> Range | None:
    origin, text = _directive(source, "go")
    return at_least(origin, version_in(text))


def _default(environ: Mapping[str, str]) -> Path | None:
    said = ask(environ, "go", "env", "GOROOT")
    return Path(said, "bin/go") if said else None


def _variables(toolchain: Toolchain) -> dict[str, str]:
    # conda-forge's build looks for conda's own C compiler.
    return {"GOTOOLCHAIN": "local", **({"CC": "cc", "CXX": "c++"} if toolchain.prefix else {})}


GO = Tool(
    title="Go",
    package="go",
    ask=("go", "version"),
    default=_default,
    others=("$RUNNER_TOOL_CACHE/go/*/*/bin/go", "~/sdk/go*/bin/go", "~/.local/share/mise/installs/go/*/bin/go"),
    line=2,
    pin=_pin,
    range=_range,
    ci_input="go-version",
    fetched_program="go/bin/go",
    standalone=True,
    variables=_variables,
)


def tools(source: Source) -> list[Tool]:
    return [GO]
