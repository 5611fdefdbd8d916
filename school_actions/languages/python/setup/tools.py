"""The Python that a project runs on, and the uv that installs for it."""

import json
import posixpath
from dataclasses import dataclass
from pathlib import Path

from packaging.markers import default_environment
from uv import find_uv_bin

from school_actions.sandbox.base import Mount
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains.model import dotted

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
    if (chosen := setup.toolchains.get("Python")) and chosen.program:
        return PythonTools(str(chosen.program), dotted(chosen.version), uv)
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
