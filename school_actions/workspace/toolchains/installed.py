"""The installations that are at hand, and showing one to the sandbox."""

import glob
import shutil
import string
from collections.abc import Iterator, Mapping
from pathlib import Path

from school_actions.host import process
from school_actions.sandbox.base import Mount
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.toolchains.model import Tool, Toolchain, version_in

_SECONDS = 60
_PASSED_ON = (
    "PATH",
    "HOME",
    "GOROOT",
    "RUSTUP_HOME",
    "RUSTUP_TOOLCHAIN",
    "CARGO_HOME",
    "ASDF_DATA_DIR",
    "VOLTA_HOME",
)
_SYSTEM = (Path("/"), Path("/usr"), Path("/usr/local"))


def ask(environ: Mapping[str, str], *argv: str) -> str:
    """Return what a program of this machine prints, or "" if it does not run. No file of the repository counts."""
    settings = {name: value for name, value in environ.items() if name in _PASSED_ON}
    settings |= {"RUSTUP_AUTO_INSTALL": "0", "GOTOOLCHAIN": "local"}
    program = shutil.which(argv[0], path=settings.get("PATH"))
    done = process.run([program, *argv[1:]], cwd=Path("/"), env=settings, seconds=_SECONDS) if program else None
    return (done.stdout or done.stderr).strip() if done and done.ok else ""


def on_path(environ: Mapping[str, str], program: str) -> Path | None:
    found = shutil.which(program, path=environ.get("PATH"))
    return Path(found).resolve() if found else None


def installed(environ: Mapping[str, str], tool: Tool) -> Iterator[Toolchain]:
    """Yield the default installation, and then those of version managers and the runner's tool cache, newest first."""
    for program in _programs(tool, environ):
        said = tool.label(program.parent.parent) if tool.label else ask(environ, str(program), *tool.ask[1:])
        if version := tool.read(said):
            yield Toolchain(version, program)


def _programs(tool: Tool, environ: Mapping[str, str]) -> Iterator[Path]:
    seen = {default := tool.default(environ)}
    if default:
        yield default
    known = {"RUNNER_TOOL_CACHE": "/opt/hostedtoolcache", **{name: value for name, value in environ.items() if value}}
    escaped = {name: glob.escape(value) for name, value in known.items()}
    for pattern in tool.others:
        expanded = string.Template(pattern.replace("~", "$HOME", 1)).safe_substitute(escaped)
        matches = glob.glob(expanded) if expanded.startswith("/") else []
        fixed = len(expanded.partition("*")[0])
        for match in sorted(matches, key=lambda path: version_in(path[fixed:]), reverse=True):
            if (program := Path(match).resolve()) not in seen:
                seen.add(program)
                yield program


def command_env(tool: Tool, toolchain: Toolchain) -> CommandEnv:
    """Return what a job needs to run this installation."""
    home, variables = toolchain.home, tool.variables(toolchain)
    if home is None:
        return CommandEnv(variables)
    if toolchain.prefix:
        shown = [toolchain.prefix]
    elif home.is_relative_to("/nix/store"):
        shown = [Path("/nix/store")]
    else:
        parts = [*tool.parts, *(["lib"] if (home / "conda-meta").is_dir() else [])]
        shown = [] if home in _SYSTEM else [home / part for part in parts if (home / part).exists()]
    # The system's folders are on PATH already, and in front they would hide every other toolchain.
    path = [] if home in _SYSTEM else [str(home / "bin")]
    return CommandEnv(variables, path, [Mount(folder, str(folder)) for folder in shown])
