"""pytest, unittest and doctest, however the test command gets to them.

The command runs as it was written. A `sitecustomize` on `PYTHONPATH` attaches the recorder in `inside/` to each
Python that it starts, and stand-ins on `PATH` put that back where a script sets `PYTHONPATH` itself.
"""

import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from school_actions.core import limits
from school_actions.languages.running import recorded
from school_actions.languages.running.base import Picks, Plan, TestRun, planted_name
from school_actions.languages.running.journal import read_journals
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_PROGRAMS = ("python", "python3", "pytest", "py.test", "coverage")
_STEPS = re.compile(r"&&|;|\n.|\b(?:make|just|(?:ba)?sh|tox|nox)\b|^\S*scripts?/")
_STAND_IN = """#!/bin/sh
kit=${0%/bin/*}
PATH=$(IFS=:; for part in $PATH; do [ "$part" = "$kit/bin" ] || printf %s: "$part"; done)
case :$PYTHONPATH: in :"$kit":*) ;; *) PYTHONPATH=$kit${PYTHONPATH:+:$PYTHONPATH} ;; esac
[ "$1 $2" = "-m doctest" ] && shift 2 && set -- -m school_recorder.for_doctest "$@"
export PATH="${PATH%:}" PYTHONPATH
exec "${0##*/}" "$@"
"""
_START = """kit={kit}
export SCHOOL_PLAN="$kit/plan.json" PATH="$kit/bin:$PATH" PYTHONPATH="$kit${{PYTHONPATH:+:$PYTHONPATH}}"
exec sh -c {test}
"""


class PythonRunner:
    can_list = True
    picks: Picks = ("files", "tests")

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        planted = planted_name()
        with recorded.open_kit(workspace, project, plan) as tools:
            shutil.copytree(Path(__file__).with_name("inside"), tools.folder, dirs_exist_ok=True)
            orders = {**_orders(workspace, project, plan), "planted": planted, "out": tools.out_inside}
            (tools.folder / "plan.json").write_text(json.dumps(orders))
            for name in _PROGRAMS:
                tools.add_program(f"bin/{name}", _STAND_IN)
            finished = tools.run(_START.format(kit=shlex.quote(tools.inside), test=shlex.quote(project.test)))
            run = read_journals(tools, finished, planted)
        # The recorder makes each runner succeed, so that the steps after it are reached.
        return replace(run, other_step_failed=not (finished.ok or run.problem) and bool(_STEPS.search(project.test)))


def _orders(workspace: Workspace, project: Project, plan: Plan) -> dict[str, Any]:
    changed = [path for path in plan.changed if path.endswith(".py")]
    return {
        "root": workspace.inside,
        "files": None if plan.files is None else list(plan.files),
        "names": {path: list(names) for path, names in plan.names.items()},
        "tests": None if plan.tests is None else list(plan.tests),
        "list_only": plan.list_only,
        "disguise": plan.disguise,
        "changed": changed,
        "modules": {_module_name(workspace.folder, path): path for path in changed},
        # A doctest is selected by the file that holds it, but a `load_tests` elsewhere may be what adds it.
        "collect_all": any("test" not in PurePosixPath(path).name for path in plan.files or ()),
        "flood_bytes": limits.OUTPUT_FLOOD_BYTES,
        "load_tests": not project.configured,
    }


def _module_name(root: Path, path: str) -> str:
    file = PurePosixPath(path)
    parts = [] if file.stem == "__init__" else [file.stem]
    for parent in file.parents:
        if not parent.name or not (root / parent / "__init__.py").exists():
            break
        parts.insert(0, parent.name)
    return ".".join(parts)
