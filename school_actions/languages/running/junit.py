"""Any runner that writes JUnit XML. The whole command runs each time, and no test can be planted in it."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from school_actions.core import globs, limits
from school_actions.languages.running import edits, junit_xml
from school_actions.languages.running.base import (
    Picks,
    Plan,
    Result,
    TestRun,
    cut_short,
    unloadable,
)
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

REPORT_BYTES = 32 * limits.MIB  # of all the reports together
_LOOKS_LIKE_TESTS = re.compile(r"(?i)test|spec")


class _Case(NamedTuple):
    test: str
    origin: str  # the report's folder and the suite, which tell apart tests of one name
    result: Result


class JUnitRunner:
    can_list = False
    picks: Picks = ()

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        for stale in list(_reports(workspace, project)):  # a report that came with the tree proves nothing
            if stale.endswith(".xml") or posixpath.join(project.path, project.junit or "") == stale:
                edits.write(workspace, stale, None)
        finished = workspace.run(["sh", "-c", project.test], seconds=project.seconds, project=project, stop=plan.stop)
        if fault := cut_short(finished):
            return fault.run(finished.output)
        reports, room = sorted(_reports(workspace, project)), REPORT_BYTES
        if not reports:
            problem = f"the test command wrote no report at {project.junit} (exit code {finished.code})"
            return TestRun({}, problem, finished.output, "unreadable" if finished.ok else "crash")
        cases, homes = list[_Case](), _Homes(workspace, project, plan)
        for report in reports:
            data = edits.read(workspace, report, room)
            if data is None:
                problem = f"the reports are not plain files of at most {REPORT_BYTES // limits.MIB} MiB in all"
                return TestRun({}, problem, finished.output, "unreadable")
            room -= len(data)
            try:
                cases += _read(data, posixpath.dirname(report), homes)
            except ValueError as error:
                return TestRun({}, f"{report} is not JUnit XML ({error})", finished.output, "unreadable")
        results = _results(cases, all_passed=finished.ok)
        if not finished.ok and not any(result.bad for result in results.values()):
            message = f"It exited with {finished.code}, though its report shows no failure.\n{finished.output[-1000:]}"
            results["the test command"] = unloadable(None, message)
        return TestRun(results, None, finished.output)


def _reports(workspace: Workspace, project: Project) -> Iterator[str]:
    """The files that `junit` names: itself, what its pattern matches, or the XML in its folder."""
    wanted = project.junit or ""
    if (top := edits.within(workspace, project.path)) is None:
        return
    for folder, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "node_modules"]
        for path in (os.path.relpath(os.path.join(folder, name), top) for name in names):
            if path == wanted or (path.endswith(".xml") and globs.matches(path, [f"/{wanted}"])):
                yield posixpath.join(project.path, path)


def _read(data: bytes, folder: str, homes: "_Homes") -> Iterator[_Case]:
    root = junit_xml.parse(data)
    if root.tag not in ("testsuites", "testsuite") and root.find(".//testcase") is None:
        raise ValueError(f"it holds <{root.tag}>, not <testsuite>; have the runner write JUnit's format")
    for suite in root.iter():
        for case in suite.findall("testcase"):
            owner, name = case.get("classname") or suite.get("name") or "", case.get("name", "")
            result = junit_xml.result_of(case, homes.of(case.get("file") or suite.get("file") or "", owner, name))
            # Many runners report a file that they could not load as a failing test of that name.
            if unloaded := homes.named(name) if result.bad else None:
                result = replace(result, path=unloaded, whole=True)
            yield _Case(f"{owner}::{name}" if owner else name, f"{folder} {suite.get('name', '')}".strip(), result)


def _results(cases: Sequence[_Case], *, all_passed: bool) -> dict[str, Result]:
    """Give each case an id of its own. If the command passed, a failure that is repeated as a pass was retried."""
    tests: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for case in cases:
        tests[case.test][case.origin].append(case.result)
    found = {}
    for test, origins in tests.items():
        for origin, repeats in origins.items():
            name = f"{test}[{origin}]" if len(origins) > 1 else test
            if all_passed and repeats[-1].status == "passed" and any(result.bad for result in repeats):
                found[name] = replace(repeats[-1], retried=True)
                continue
            for number, result in enumerate(repeats, 1):
                found[name if number == 1 else f"{name} #{number}"] = result
    return found


class _Homes:
    """Finds a test's file, which many reports leave out: by its class, or else by its name."""

    def __init__(self, workspace: Workspace, project: Project, plan: Plan) -> None:
        self.workspace, self.project, self.plan = workspace, project, plan
        self.files = set(edits.tracked(workspace, project))
        self.stems: dict[str, list[str]] = {}
        for path in sorted(filter(_LOOKS_LIKE_TESTS.search, self.files)):
            self.stems.setdefault(PurePosixPath(path).stem, []).append(path)

    @cached_property
    def _asked_for(self) -> Sequence[tuple[str, bytes]]:
        return [(path, edits.read(self.workspace, path) or b"") for path in list(self.plan.files or ())[:20]]

    def named(self, given: str) -> str | None:
        paths = (given.removeprefix(f"{self.workspace.inside}/"), posixpath.join(self.project.path, given))
        return next((path for path in map(posixpath.normpath, paths) if path in self.files), None)

    def of(self, file: str, owner: str, name: str) -> str | None:
        if path := self.named(file) or self.named(owner) or self.named(name):
            return path
        parts = re.split(r"[./\\$:]+", owner or name)
        for part in reversed(parts):
            if part in self.stems:
                return max(self.stems[part], key=lambda path: len(set(path.split("/")) & set(parts)))
        return next((path for path, data in self._asked_for if name and name.encode() in data), None)
