"""Each copy's own virtual environment: a few small files that join the read-only layers to that copy."""

import posixpath
import shlex
from collections.abc import Sequence

from school_actions.languages.python.setup.tools import PythonTools
from school_actions.workspace.command_env import CommandEnv, Copy
from school_actions.workspace.layers import Layer, digest


def assemble(
    copy: Copy,
    project: str,
    tools: PythonTools,
    layers: Sequence[Layer],
    roots: Sequence[str],
    added: Layer | None = None,
) -> CommandEnv:
    """Installed packages come before the copy on the path, so that no file in it can pose as the test runner."""
    name = f"venv-{digest(project)[:8]}" if project else "venv"
    folder, inside = copy.side / name, f"{copy.side_inside}/{name}"
    site = folder / tools.site
    site.mkdir(parents=True)
    (folder / "bin").mkdir()
    home = posixpath.dirname(tools.python)
    (folder / "pyvenv.cfg").write_text(
        f"home = {home}\ninclude-system-site-packages = false\nversion = {tools.version}\n"
    )
    for program in ("python", "python3", f"python{tools.minor}"):
        (folder / "bin" / program).symlink_to(tools.python)
    # Python imports this by itself at every start, and would otherwise find one that a patch put in the copy.
    (site / "sitecustomize.py").touch()

    sites = [*(f"{layer.inside}/venv/{tools.site}" for layer in layers), *tools.sites]
    lines = [*sites, *(f"import site; site.addsitedir({path!r})" for path in sites)]
    lines += [posixpath.normpath(f"{copy.inside}/{project}/{root}") for root in roots]
    if added:  # last, and without its start-up hooks
        lines.append(f"{added.inside}/venv/{tools.site}")
    (site / "_school.pth").write_text("\n".join(lines) + "\n")
    for layer in reversed(layers):
        for hook, text in layer.facts["hooks"].items():
            if layer.facts["made_in"] != copy.inside:  # without a sandbox, each copy has a path of its own
                (site / _plain(hook)).write_text(text.replace(layer.facts["made_in"], copy.inside))
        for script in layer.facts["scripts"]:
            _launcher(copy, name, script, f"{inside}/bin/python", f"{layer.inside}/venv/bin/{script}")
        for script, path in layer.facts["tracked_scripts"].items():
            runner = f"{inside}/bin/python" if script in layer.facts["scripts"] else "env"
            _launcher(copy, name, script, runner, f"{copy.inside}/{path}")
    env = {"VIRTUAL_ENV": inside, "UV_PROJECT_ENVIRONMENT": inside, "UV_NO_SYNC": "1", "UV_OFFLINE": "1"}
    path = [f"{inside}/bin", *(f"{layer.inside}/venv/bin" for layer in layers)]
    return tools.command_env + CommandEnv(env, path, [layer.mount() for layer in (*layers, added) if layer])


def _launcher(copy: Copy, venv: str, name: str, *argv: str) -> None:
    file = copy.side / venv / "bin" / _plain(name)
    if not file.is_symlink():
        file.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n')
        file.chmod(0o755)


def _plain(name: str) -> str:
    """Names come from a job, so none may lead out of its folder."""
    return name.replace("/", "_").strip(".") or "_"
