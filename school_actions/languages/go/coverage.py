"""Lines that tests miss, by `go test -coverprofile`."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Collection

from school_actions.languages.base import inside
from school_actions.languages.running import coverage
from school_actions.languages.running.base import Lines
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_BLOCK = re.compile(r"(?m)^(.+\.go):(\d{1,7})\.\d+,(\d{1,7})\.\d+ (\d+) (\d+)$")


class GoMeter:
    def attach(self, workspace: Workspace, project: Project, files: Collection[str]) -> CommandEnv:
        packages = ",".join(sorted({f"./{posixpath.dirname(inside(project, path))}" for path in files}))
        flags = f" -coverpkg={packages} -coverprofile={coverage.report_path(workspace, 'lines')}"
        return CommandEnv(prelude=f'export GOFLAGS="$GOFLAGS"{shlex.quote(flags)}\n')

    def missed(self, workspace: Workspace, project: Project, files: Collection[str]) -> Lines | None:
        reports = coverage.reports(workspace, "lines")
        if not reports:
            return None
        ran: dict[str, set[int]] = defaultdict(set)
        can_run: dict[str, set[int]] = defaultdict(set)
        for name, first, last, statements, hits in _BLOCK.findall(reports[0]):
            if statements != "0":
                (can_run if hits == "0" else ran)[name].update(range(int(first), int(last) + 1))
        found = {}
        for path in files:  # a profile names a file by its module; one that it lacks has only declarations
            names = [name for name in {*can_run, *ran} if name.endswith(f"/{inside(project, path)}")]
            name = min(names, key=len, default="")
            found[path] = can_run[name] - ran[name]
        return found
