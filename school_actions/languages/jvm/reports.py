"""Reading what Surefire and Gradle report of each test, and what the compilers say."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace

from school_actions.languages.jvm.sources import TestSources
from school_actions.languages.running import edits, junit_xml
from school_actions.languages.running.base import Result, record
from school_actions.languages.running.watch import RESULT_BYTES
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_REPORT = re.compile(
    r"(?:(.*?)/)?(?:target|build)/(?:(?:sure|fail)(?:fire|safe)-reports|test-results)/(?:.*/)?TEST-(.*)\.xml"
)
# As javac and kotlinc print an error, each through Maven and through Gradle.
_ERROR = re.compile(
    r"(?m)^(?:\[ERROR\] +|e: )(?:file://)?(/.*?\.(?:java|kt)):(?:\[| \()?(\d+)[\d,:\]) ]*(.*)"
    r"|^(/.*?\.java):(\d+): error: (.*)"
)
_OF_THE_CLASS = ("", "initializationError", "executionError", "classMethod")  # names for a class that did not start


def results_in(workspace: Workspace, project: Project, sources: TestSources) -> dict[str, Result]:
    """Read every report that the run wrote. Raises ValueError for one that is no JUnit XML, or is too large."""
    results: dict[str, Result] = {}
    room = RESULT_BYTES
    for path, module, suite in _reports(workspace, project):
        data = edits.read(workspace, path, room)
        if data is None:
            raise ValueError(f"{path} is not a plain file, or the reports are too large")
        room -= len(data)
        seen, folder = Counter[str](), posixpath.join(project.path, module).rstrip("/")
        for case in junit_xml.parse(data).iter("testcase"):
            owner, name = case.get("classname") or suite, case.get("name", "").removesuffix("()")
            result = junit_xml.result_of(case, sources.file_of(owner, folder) or sources.file_of(suite, folder))
            test = f"{posixpath.join(module, owner)}::{name}"
            seen[test] += 1
            if result.bad and name in (*_OF_THE_CLASS, owner) and result.path:
                result = replace(result, status="error", whole=True)
            elif result.bad:  # both tools call any exception but an assertion's an error
                result = replace(result, status="failed")
            record(results, test if seen[test] == 1 else f"{test} #{seen[test]}", result)
    return results


def _reports(workspace: Workspace, project: Project) -> Iterator[tuple[str, str, str]]:
    """Yield each report's path, module and class. One that came with the tree proves nothing."""
    tracked: Collection[str] = set(edits.tracked(workspace, project))
    top = edits.within(workspace, project.path)
    for folder, folders, names in os.walk(top) if top else ():
        folders[:] = sorted(name for name in folders if name not in ("classes", "test-classes", "resources", ".git"))
        for name in sorted(name for name in names if name.startswith("TEST-")):
            inside = os.path.relpath(os.path.join(folder, name), top)
            path = posixpath.join(project.path, inside)
            if (found := _REPORT.fullmatch(inside)) and path not in tracked:
                yield path, found[1] or "", found[2]


def compiler_errors(log: str, checkout: str) -> dict[str, dict[int, str]]:
    """Return each error's message, by its file from the repository's root, and its line."""
    found: dict[str, dict[int, str]] = {}
    for groups in _ERROR.findall(log):
        file, line, message = groups[:3] if groups[0] else groups[3:]
        found.setdefault(file.removeprefix(f"{checkout}/"), {}).setdefault(int(line), message.strip())
    return found
