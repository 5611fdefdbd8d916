"""Attaching to whichever runner this process turns out to start."""

import os
import sys

from . import for_unittest

PLUGIN = "school_recorder.for_pytest"


def start() -> None:
    plugins = [name for name in os.environ.get("PYTEST_PLUGINS", "").split(",") if name and name != PLUGIN]
    os.environ["PYTEST_PLUGINS"] = ",".join([*plugins, PLUGIN])
    for_unittest.attach()
    if "pytest" not in " ".join(getattr(sys, "orig_argv", ())):  # doctest is slow to import
        from . import for_doctest

        for_doctest.attach()
