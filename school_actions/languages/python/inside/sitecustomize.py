"""Python imports this at start-up, inside the sandbox, before any file of the tree under test."""

import importlib
import importlib.machinery
import importlib.util
import os
import sys


def _run_the_hidden_one() -> None:
    """Nix and some distributions have a `sitecustomize` of their own, which this one is in front of."""
    here = os.path.dirname(__file__)
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != here])
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


# Under `coverage run` the project's own measuring starts later and would take over, so the journal starts ours.
if "SCHOOL_LINES" in os.environ and "coverage" not in " ".join(getattr(sys, "orig_argv", ())[1:3]):
    importlib.import_module("school_recorder.lines").start()
if "SCHOOL_PLAN" in os.environ:
    importlib.import_module("school_recorder.start").start()
_run_the_hidden_one()
