"""Running coverage.py in this process, and writing down the lines of the changed files that it missed."""

from __future__ import annotations

import ast
import atexit
import importlib
import json
import os
import sys
import warnings
from typing import Any

_CANNOT_RUN = (r"if (\w+\.)?TYPE_CHECKING:", r"@(\w+\.)?overload", r"^\s*\.\.\.\s*$")  # and no `pragma: no cover`


def start() -> None:
    """Start measuring if the gate asks for it, once a process."""
    if "SCHOOL_LINES" not in os.environ or os.environ.get("SCHOOL_LINES_PID") == str(os.getpid()):
        return
    os.environ["SCHOOL_LINES_PID"] = str(os.getpid())
    orders = json.loads(os.environ["SCHOOL_LINES"])
    files = {os.path.join(os.path.realpath(orders["root"]), path): path for path in orders["files"]}
    sys.path.append(orders["tool"])
    try:
        module = importlib.import_module("coverage")
    except ImportError:  # another Python than the project's
        return
    finally:
        sys.path.remove(orders["tool"])
    measuring = module.Coverage(data_file=None, include=list(files), config_file=False)
    measuring.set_option("report:exclude_lines", list(_CANNOT_RUN))
    measuring.set_option("run:disable_warnings", ["no-data-collected", "already-imported", "no-sysmon", "no-ctracer"])
    if sys.version_info >= (3, 12) and hasattr(measuring.config, "core"):  # the project's own coverage.py may be older
        measuring.set_option("run:core", "sysmon")
    measuring.start()
    atexit.register(_write, measuring, files, orders["out"])


def _write(measuring: Any, files: dict[str, str], out: str) -> None:
    warnings.simplefilter("ignore")
    measuring.stop()
    data = measuring.get_data()
    loaded = [file for file in files if data.lines(file)]
    missed = {files[file]: _whole_statements(file, set(measuring.analysis2(file)[3])) for file in loaded}
    with open(f"{out}{os.getpid()}", "w", encoding="utf-8") as report:
        json.dump(missed, report)


def _whole_statements(file: str, starts: set[int]) -> list[int]:
    """Return all the lines of the statements that start there, up to the body of each."""
    with open(file, "rb") as source:
        tree = ast.parse(source.read())
    lines = set(starts)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and node.lineno in starts:
            body = getattr(node, "body", None)
            lines.update(range(node.lineno, body[0].lineno if body else getattr(node, "end_lineno", 0) + 1))
    return sorted(lines)
