"""Installing an agent on demand, at a pinned version, apart from our own dependencies.

No code of the package runs while it is installed: wheels only, and npm without its scripts.
"""

import hashlib
import os
import platform
import shutil
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from school_actions.core.errors import SchoolError
from school_actions.core.text import one_line
from school_actions.host import places, process
from school_actions.sandbox import system
from school_actions.sandbox.base import Job, Mount, Sandbox
from school_actions.workspace import network

_SECONDS = 900
_READY = ".ready"
_KEPT = ("PATH", "HOME", "TMPDIR", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CAFILE")
_WITH_PIP = 'python3 -m venv "$0" && "$0/bin/python" -m pip install --quiet --disable-pip-version-check "$@"'


class NotInstalled(SchoolError):
    pass


@dataclass(frozen=True)
class Package:
    name: str
    registry: Literal["pypi", "npm"]
    pins: Sequence[str]
    program: str = "bin/python"  # a glob under the install
    pythons: tuple[int, int] = (11, 99)  # the first and last minor version that it runs on
    complete: bool = False  # the pins name every package: resolve nothing

    @property
    def wheels(self) -> list[str]:
        return ["--only-binary", ":all:", *(["--no-deps"] if self.complete else []), *self.pins]


@dataclass(frozen=True)
class Installed:
    program: Path
    folders: Sequence[Path]  # what the sandbox must show, at the same paths


def install(
    package: Package,
    environ: Mapping[str, str],
    say: Callable[[str], None],
    stop: Callable[[], object] = process.never,
    sandbox: Sandbox | None = None,
) -> Installed:
    """Install for the sandbox to run, or with none for the host. Raises NotInstalled."""
    container = sandbox if sandbox and not sandbox.native else None
    machine = (container.name, environ.get("SCHOOL_IMAGE")) if container else (sys.base_prefix, sys.version)
    key = hashlib.sha256(repr((package.pins, platform.machine(), machine)).encode()).hexdigest()[:12]
    try:
        folder = places.cache(environ) / "agents" / f"{package.name}-{key}"
        with places.locked(folder.with_name(f"{folder.name}.lock")):
            # A cache restored on another machine can have lost the Python that it links to.
            whole = any(container or path.exists() for path in _programs(folder, package))
            if not (whole and (folder / _READY).exists()):
                say(f"Installing {package.pins[0]}, once")
                places.remove(folder)
                folder.mkdir()
                _AgentInstaller(package, folder, environ, stop, container).run()
                (folder / _READY).touch()
    except OSError as error:
        cause = f"{package.name} could not be installed: {error}"
        raise NotInstalled(f"{cause}. Set SCHOOL_CACHE to a writable folder.") from error
    if not (programs := _programs(folder, package)):
        raise NotInstalled(f"{package.pins[0]} has no build for {platform.machine()} Linux. Choose another agent.")
    own_python = package.registry == "pypi" and not container
    return Installed(
        programs[0], [folder, *(system.python_folders(programs[0].resolve().parents[1]) if own_python else ())]
    )


def _programs(folder: Path, package: Package) -> list[Path]:
    """Links count even if they dangle: a container's Python is not the host's."""
    place, _, name = package.program.rpartition("/")
    return [parent / name for parent in sorted(folder.glob(place)) if os.path.lexists(parent / name)]


@dataclass(frozen=True)
class _AgentInstaller:
    package: Package
    folder: Path
    environ: Mapping[str, str]
    stop: Callable[[], object]
    container: Sandbox | None

    def run(self) -> None:
        if self.package.registry == "npm":
            self._npm()
        elif self.container:
            self._pip(self.container)
        else:
            self._uv()

    def _uv(self) -> None:
        from uv import find_uv_bin

        uv, (first, last) = find_uv_bin(), self.package.pythons
        python = str(system.python_program()) if first <= sys.version_info.minor <= last else f"3.{last}"
        self._on_host(uv, "venv", "--quiet", "--no-project", "--allow-existing", "--python", python, str(self.folder))
        # Compiled now, since the sandbox cannot write here.
        target = ("--python", str(self.folder / "bin/python"), "--compile-bytecode")
        self._on_host(uv, "pip", "install", "--quiet", *target, *self.package.wheels)

    def _pip(self, container: Sandbox) -> None:
        around = network.command_env(self._settings())
        mounts = [*around.mounts, Mount(self.folder, str(self.folder), writable=True)]
        argv = ["sh", "-c", _WITH_PIP, str(self.folder), *self.package.wheels]
        self._check(container.run(Job(argv, "/tmp", _SECONDS, mounts, around.env, network=True, stop=self.stop)))

    def _npm(self) -> None:
        """Only the native program in the package is run, so the sandbox needs no Node.js."""
        npm = shutil.which("npm", path=self.environ.get("PATH"))
        if npm is None:
            raise NotInstalled(f"{self.package.name} is installed with npm, which is not on PATH. Install Node.js.")
        options = ["--ignore-scripts", "--include=optional", "--no-audit", "--no-fund", "--loglevel=error"]
        options += ["--os=linux", "--libc=glibc"] if self.container else []
        self._on_host(npm, "install", "--prefix", str(self.folder), *options, *self.package.pins)

    def _settings(self) -> dict[str, str]:
        """How this machine reaches its registries. Its constraints are for its projects, and would fight the pins."""
        settings = network.settings(self.environ)
        return {name: value for name, value in settings.items() if not name.endswith("_CONSTRAINT")}

    def _on_host(self, *argv: str) -> None:
        env = {name: value for name, value in self.environ.items() if name.upper() in _KEPT}
        env |= {**self._settings(), "UV_NO_CACHE": "1", "UV_NO_CONFIG": "1"}
        self._check(process.run(argv, env=env, cwd=self.folder, seconds=_SECONDS, stop=self.stop))

    def _check(self, done: process.Finished) -> None:
        if not done.ok:
            cause = one_line(network.hide_logins(done.output), 600) if done.ended == "exit" else done.ended
            raise NotInstalled(
                f"{self.package.pins[0]} could not be installed ({cause}). Check that this machine reaches its "
                "package registry, or choose another agent."
            )
