"""Syntax errors. This Python finds the suspects, and the project's own, which may be newer, has the last word."""

import contextlib
import json
import re
import warnings
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.languages.base import Edit
from school_actions.languages.python import syntax
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

_TEMPLATE = re.compile(r"\{\{|(?:^|/)templates?/")
_DATA_FOLDER = re.compile(r"(?:^|/)(?:\w*data|fixtures?|samples?|cases|resources|inputs?)/")
_COMPILE = """
import json, sys
errors = {}
for path in json.load(sys.stdin):
    try:
        compile(open(path, "rb").read(), path, "exec", dont_inherit=True)
    except OSError:  # a link to nowhere, or a submodule
        pass
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        errors[path] = [getattr(error, "msg", str(error)) or type(error).__name__, getattr(error, "lineno", None)]
print(json.dumps(errors))
"""


def errors(
    edits: Sequence[Edit], code: Collection[str], environment: Environment, project: Project, tree: str
) -> list[Reason]:
    """`code` are the paths among the edits that are not harness or docs."""

    def is_program(edit: Edit) -> bool:
        if _TEMPLATE.search(edit.path):
            return False
        if not _DATA_FOLDER.search(edit.path):
            return True
        package = str(PurePosixPath(edit.path).with_name("__init__.py"))
        return edit.path in code and (edit.old is not None or environment.ctx.trees.read(tree, package) is not None)

    moved = {edit.old for edit in edits if edit.new is None}
    changed = (edit for edit in edits if edit.new and edit.new not in moved)
    suspects = [edit.path for edit in changed if not _compiles(edit.new) and _compiles(edit.old) and is_program(edit)]
    if not suspects:
        return []
    found: dict[str, list[object]] = {}
    with environment.workspace(tree) as workspace, contextlib.suppress(ValueError):
        paths = json.dumps([f"{workspace.inside}/{path}" for path in suspects]).encode()
        done = workspace.run(["python", "-ISc", _COMPILE], seconds=120, project=project, stdin=paths, services=False)
        found = {name.removeprefix(f"{workspace.inside}/"): why for name, why in json.loads(done.stdout).items()}
    return [
        reason("does-not-compile", f"{path}: {why}.", path=path, line=line if isinstance(line, int) else None)
        for path, (why, line) in found.items()
    ]


def _compiles(source: bytes | None) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source or b"", "<patch>", "exec", dont_inherit=True)
    except syntax.UNREADABLE:
        return False
    return True
