"""Which Rust a project asks for, and where machines keep theirs."""

import re
from collections.abc import Mapping
from pathlib import Path

from school_actions.core.text import one_line
from school_actions.repo.source import Source, dig
from school_actions.workspace.toolchains import pin_files
from school_actions.workspace.toolchains.installed import ask
from school_actions.workspace.toolchains.model import Pin, Range, Tool, at_least, version_in


def _pin(source: Source) -> Pin | None:
    for folder in pin_files.upwards(source):
        for name in (name for name in ("rust-toolchain", "rust-toolchain.toml") if name in folder):
            parsed = folder.toml(name)
            text = one_line(str(dig(parsed, "toolchain", "channel") or "") if parsed else folder.text(name), 60)
            if not text or text == "stable":
                return None
            if re.match(r"\d", text):
                return Pin(folder.from_root(name), text, version_in(text))
            return Pin(folder.from_root(name), text, channel=text)
    found = pin_files.named(source, (), "rust")
    return pin_files.numbered(*found) if found and found[1] != "stable" else None


def _range(source: Source) -> Range | None:
    manifest = source.toml("Cargo.toml")
    said = (dig(manifest, *keys, "rust-version") for keys in (("package",), ("workspace", "package")))
    least = next((text for text in said if isinstance(text, str)), "")
    return at_least(source.from_root("Cargo.toml"), version_in(least))


def _default(environ: Mapping[str, str]) -> Path | None:
    said = ask(environ, "rustc", "--print", "sysroot")
    return Path(said, "bin/rustc") if said else None


RUST = Tool(
    title="Rust",
    package="rust",
    ask=("rustc", "--version"),
    default=_default,
    others=("$RUSTUP_HOME/toolchains/*/bin/rustc", "~/.rustup/toolchains/*/bin/rustc"),
    parts=("bin", "lib", "libexec"),
    line=2,
    pin=_pin,
    range=_range,
    ci_input="toolchain",
    ci_action="rust-toolchain",
)


def tools(source: Source) -> list[Tool]:
    return [RUST]
