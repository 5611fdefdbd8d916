"""Lines that tests miss, by coverage.py, which `inside/school_recorder/lines.py` starts in each process."""

import contextlib
import json
from collections.abc import Collection

from school_actions.languages.python.programs import install_packages
from school_actions.languages.running import coverage
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Layer
from school_actions.workspace.model import Project
from school_actions.workspace.setup import SetUp
from school_actions.workspace.workspace import Workspace


def install(setup: SetUp) -> Layer:
    return install_packages(setup, "coverage", ["coverage"])


class PythonMeter:
    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        orders = {"tool": project.coverage_tool, "root": workspace.inside, "files": list(files)}
        return CommandEnv({"SCHOOL_LINES": json.dumps(orders | {"out": coverage.report_path(workspace, "lines-")})})

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        reports, measurements = coverage.reports(workspace, "lines-*"), []
        for report in reports:
            with contextlib.suppress(ValueError, TypeError, AttributeError, RecursionError):  # the tests can write here
                measurements += [(path, set(lines)) for path, lines in json.loads(report).items()]
        return coverage.merged(measurements) if reports else None
