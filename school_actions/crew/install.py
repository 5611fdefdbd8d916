"""Installing an agent on demand, at a pinned version, apart from our own dependencies."""

import hashlib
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
from school_actions.project import network

_SECONDS = 900
_READY = ".ready"
_KEPT = ("PATH", "HOME", "TMPDIR", "NPM_CONFIG_REGISTRY", "NPM_CONFIG_USERCONFIG", "NPM_CONFIG_CAFILE")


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


@dataclass(frozen=True)
class Installed:
    program: Path
    folders: Sequence[Path]  # what the sandbox must show, at the same paths


def install(
    package: Package, environ: Mapping[str, str], say: Callable[[str], None], stop: Callable[[], object] = process.never
) -> Installed:
    """No code of the package runs here: wheels only, and npm without its scripts."""
    python = sys.base_prefix + sys.version if package.registry == "pypi" else ""
    key = hashlib.sha256(repr((package.pins, platform.machine(), python)).encode()).hexdigest()[:12]
    try:
        cache = places.cache(environ)
        folder = cache / "agents" / f"{package.name}-{key}"
        with places.locked(folder.with_name(f"{folder.name}.lock")):
            if not ((folder / _READY).exists() and _program(folder, package)):
                say(f"Installing {package.pins[0]}, once")
                places.remove(folder)
                env = _environment(environ)
                for command in (_pypi if package.registry == "pypi" else _npm)(package, folder, env):
                    _run(command, package, folder, env, stop)
                (folder / _READY).touch()
    except OSError as error:
        raise NotInstalled(
            f"{package.name} could not be installed: {error}. Set SCHOOL_CACHE to a writable folder."
        ) from error
    program = _program(folder, package)
    if program is None:
        raise NotInstalled(f"{package.pins[0]} has no build for {platform.machine()} Linux. Choose another agent.")
    interpreter = [program.resolve().parent.parent] if package.registry == "pypi" else []
    return Installed(program, [folder, *(prefix for prefix in interpreter if not prefix.is_relative_to("/usr"))])


def _program(folder: Path, package: Package) -> Path | None:
    return next((path for path in sorted(folder.glob(package.program)) if path.is_file()), None)


def _environment(environ: Mapping[str, str]) -> dict[str, str]:
    """How this machine reaches its registries, and none of the run's keys or tokens."""
    own = {name: value for name, value in environ.items() if name.upper() in _KEPT}
    found = own | network.settings(environ) | {"UV_NO_CACHE": "1", "UV_NO_CONFIG": "1"}
    # Constraints are for the machine's projects, and would fight the pins.
    return {name: value for name, value in found.items() if not name.endswith("_CONSTRAINT")}


def _pypi(package: Package, folder: Path, env: Mapping[str, str]) -> list[list[str]]:
    from uv import find_uv_bin

    uv, (first, last) = find_uv_bin(), package.pythons
    ours = first <= sys.version_info.minor <= last
    python = str(Path(sys.executable).resolve()) if ours else f"3.{last}"
    inside = str(folder / "bin/python")
    options = ["--compile-bytecode", *(["--no-deps"] if package.complete else [])]  # the sandbox cannot write any
    return [
        [uv, "venv", "--quiet", "--no-project", "--allow-existing", "--python", python, str(folder)],
        [uv, "pip", "install", "--quiet", "--python", inside, "--only-binary", ":all:", *options, *package.pins],
    ]


def _npm(package: Package, folder: Path, env: Mapping[str, str]) -> list[list[str]]:
    npm = shutil.which("npm", path=env.get("PATH"))
    if npm is None:
        raise NotInstalled(f"{package.name} is installed with npm, which is not on PATH. Install Node.js 18 or newer.")
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--loglevel=error")
    return [[npm, "install", "--prefix", str(folder), "--ignore-scripts", "--include=optional", *quiet, *package.pins]]


def _run(
    command: list[str], package: Package, folder: Path, env: Mapping[str, str], stop: Callable[[], object]
) -> None:
    folder.mkdir(exist_ok=True)
    done = process.run(command, env=env, cwd=folder, seconds=_SECONDS, stop=stop)
    if not done.ok:
        cause = one_line(network.hide_logins(done.output), 600) if done.ended == "exit" else done.ended
        raise NotInstalled(
            f"{package.pins[0]} could not be installed ({cause}). Check that this machine reaches its package "
            "registry, or choose another agent."
        )
