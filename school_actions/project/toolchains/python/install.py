"""Setting a Python project up."""

import sys
from pathlib import Path

from uv import find_uv_bin

from school_actions.project.fittings import Copy, Fittings
from school_actions.project.layers import Facts, Layer
from school_actions.project.setup import SetUp
from school_actions.project.toolchains.base import Fit
from school_actions.project.toolchains.python.layout import import_roots
from school_actions.sandbox.base import Mount


def install(setup: SetUp) -> Fit:
    def fill(layer: Layer) -> Facts:
        script = f"/school/uv venv -q -p {sys.base_prefix}/bin/python3 {layer.inside}/v; /school/uv pip install -q --compile-bytecode -p {layer.inside}/v pytest"
        done = setup.run(
            ["sh", "-ec", script], Fittings(mounts=[layer.mount(True), Mount(Path(find_uv_bin()), "/school/uv")])
        )
        if not done.ok:
            raise setup.failure("installing pytest", done)
        return {}

    layer = setup.layer("pytest", fill)

    def fit(copy: Copy) -> Fittings:
        roots = ":".join(f"{copy.inside}/{setup.base.from_root(root)}" for root in import_roots(setup.base))
        return Fittings({"PYTHONPATH": roots}, [f"{layer.inside}/v/bin"], [layer.mount()])

    return fit
