"""The Python that a project runs on, and the uv that installs for it."""

import json
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from packaging.markers import default_environment
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from uv import find_uv_bin

from school_actions.core.records.gate import Reason
from school_actions.languages.python.setup.manifests import poetry_range
from school_actions.repo.source import Source, dig
from school_actions.sandbox import system
from school_actions.sandbox.base import Mount
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp

_PROBE = """
import importlib.util, json, platform, sys
sites = [path for path in sys.path if path.endswith("-packages")]
print(json.dumps([sys.executable, platform.python_version(), sites, bool(importlib.util.find_spec("pytest"))]))
"""
_UV_SETTINGS = {"UV_PYTHON_DOWNLOADS": "never", "UV_LINK_MODE": "copy", "UV_NO_PROGRESS": "1"}


@dataclass(frozen=True)
class PythonTools:
    python: str
    version: str
    command_env: CommandEnv  # what a job needs to find this Python and uv
    sites: tuple[str, ...] = ()  # the packages of a Nix shell
    complete: bool = False  # a Nix shell that has pytest is taken to have all that the tests need

    @property
    def minor(self) -> str:
        return ".".join(self.version.split(".")[:2])

    @property
    def site(self) -> str:
        return f"lib/python{self.minor}/site-packages"

    @property
    def markers(self) -> dict[str, str]:
        here = {name: str(value) for name, value in default_environment().items()}
        return here | {"python_version": self.minor, "python_full_version": self.version, "extra": ""}

    def finish(self, setup: SetUp, layer: Layer, command_env: CommandEnv, *args: str) -> Facts:
        """Tidy and describe the layer's environment. This reads what untrusted code wrote, so it is a job too."""
        script = Path(__file__).with_name("finish.py").read_bytes()
        argv = [self.python, "-I", "-S", "-", f"{layer.inside}/venv", self.site, *args]
        done = setup.run(argv, command_env, online=False, stdin=script)
        if not done.ok:
            raise setup.failure("reading what was installed", done, setup.candidate)
        facts: Facts = json.loads(done.stdout.splitlines()[-1])
        return facts


def find_tools(setup: SetUp) -> PythonTools:
    sandbox = setup.ctx.sandbox
    if sandbox.native:
        program = Path(find_uv_bin()).resolve()
        inside = sandbox.place(program, "/school/uv/uv")
        uv = CommandEnv(_UV_SETTINGS, [posixpath.dirname(inside)], [Mount(program, inside)])
    else:
        uv = _installed_uv(setup)
    if sandbox.native and not setup.shell.prelude:
        python, version = _choose(setup.base, setup.ctx.environ)
        folders = [Mount(folder, str(folder)) for folder in system.python_folders(python.parent.parent)]
        return PythonTools(str(python), version, uv + CommandEnv(mounts=folders))
    done = setup.run(["python3", "-c", _PROBE], CommandEnv(), online=False)
    if not done.ok:
        raise setup.failure("looking for python3", done)
    found, version, sites, has_pytest = json.loads(done.stdout.splitlines()[-1])
    in_nix = bool(setup.shell.prelude)
    return PythonTools(found, version, uv, tuple(sites) if in_nix else (), in_nix and has_pytest)


def _installed_uv(setup: SetUp) -> CommandEnv:
    """This machine's uv may be for another system than the container's."""

    def fill(layer: Layer) -> Facts:
        argv = ["python3", "-m", "pip", "install", "--quiet", "--only-binary=:all:", "--target", layer.inside, "uv"]
        done = setup.run(argv, CommandEnv(mounts=[layer.mount(True)]), credentials=True)
        if not done.ok:
            raise setup.failure("installing uv in the container", done)
        return {}

    layer = setup.layer("uv", fill)
    return CommandEnv(_UV_SETTINGS, [f"{layer.inside}/bin"], [layer.mount()])


def _choose(source: Source, environ: Mapping[str, str]) -> tuple[Path, str]:
    """The one in .python-version, else ours, else the nearest that the project allows."""
    ours = (system.python_program(), ".".join(map(str, sys.version_info[:3])))
    allowed = _allowed(source)
    pinned = re.match(r"\s*(3\.\d+)", source.text(".python-version"))
    if allowed.contains(ours[1]) and (not pinned or ours[1].startswith(f"{pinned[1]}.")):
        return ours
    others = sorted(_installed(environ), key=lambda found: abs(int(found[1].split(".")[1]) - sys.version_info[1]))
    fitting = [found for found in (ours, *others) if allowed.contains(found[1])]
    if not fitting:
        message = f"The project needs Python {allowed}, and this machine has none."
        remedy = "Install one (with pyenv, `uv python install` or actions/setup-python), or use a Nix verifyShell."
        raise SetupFailed(Reason(code="no-toolchain", message=message, remedy=remedy))
    return next((found for found in fitting if pinned and found[1].startswith(f"{pinned[1]}.")), fitting[0])


def _allowed(source: Source) -> SpecifierSet:
    manifest = source.toml("pyproject.toml")
    old = re.search(
        r"python_requires\s*=\s*['\"]?([<>=!~][^'\"\n]*)", source.text("setup.cfg") + source.text("setup.py")
    )
    poetry = poetry_range(str(dig(manifest, "tool", "poetry", "dependencies", "python") or ""))
    try:
        return SpecifierSet(str(dig(manifest, "project", "requires-python") or poetry or (old[1] if old else "")))
    except InvalidSpecifier:
        return SpecifierSet()


def _installed(environ: Mapping[str, str]) -> Iterator[tuple[Path, str]]:
    home = Path(environ.get("HOME") or "/nonexistent")
    homes = {
        Path(environ.get("PYENV_ROOT") or home / ".pyenv"): "versions/3.*/bin",
        Path(environ.get("RUNNER_TOOL_CACHE") or "/opt/hostedtoolcache"): "Python/3.*/*/bin",
        Path(environ.get("UV_PYTHON_INSTALL_DIR") or home / ".local/share/uv/python"): "cpython-3.*/bin",
        Path("/usr/local"): "bin",
        Path("/usr"): "bin",
    }
    for root, pattern in homes.items():
        for program in sorted(root.glob(f"{pattern}/python3.*"), reverse=True):
            if (minor := re.fullmatch(r"python3\.(\d+)", program.name)) and int(minor[1]) >= 8:
                full = re.search(rf"3\.{minor[1]}\.\d+", str(program))
                yield program.resolve(), full[0] if full else f"3.{minor[1]}.0"
