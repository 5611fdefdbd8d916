"""Any runner that writes JUnit XML. The whole command runs each time, and no test can be planted in it."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from xml.etree import ElementTree
from xml.parsers import expat

from school_actions.core import globs, limits
from school_actions.core.text import lenient
from school_actions.languages.running import edits
from school_actions.languages.running.base import (
    MESSAGE_CHARACTERS,
    Plan,
    Result,
    Status,
    TestRun,
    cut_short,
    record,
    unloadable,
)
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

REPORT_BYTES = 32 * limits.MIB  # of all the reports together
_STATUS: dict[str, Status] = {"failure": "failed", "error": "error", "skipped": "skipped"}
_LOOKS_LIKE_TESTS = re.compile(r"(?i)test|spec")


class JUnitRunner:
    can_list = False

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
            return TestRun({}, problem, finished.output, "unstarted" if finished.ok else "crash")
        results, homes = dict[str, Result](), _Homes(workspace, project, plan)
        for report in reports:
            data = edits.read(workspace, report, room)
            if data is None:
                problem = f"the reports are not plain files of at most {REPORT_BYTES // limits.MIB} MiB in all"
                return TestRun({}, problem, finished.output, "flood")
            room -= len(data)
            try:
                _read(data, results, homes)
            except (expat.ExpatError, ValueError, LookupError) as error:
                return TestRun({}, f"{report} is not JUnit XML ({error})", finished.output, "crash")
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


def _read(data: bytes, results: dict[str, Result], homes: "_Homes") -> None:
    def refuse(*_: object) -> None:
        raise ValueError("it declares an entity")

    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler, parser.EntityDeclHandler = builder.data, refuse
    # Runners copy terminal escapes into messages, which XML does not allow.
    text = re.sub(r"[\x00-\x08\x0b-\x1f]|&#(?:27|x1[bB]);|^\s*<\?xml.*?\?>", "", lenient(data))
    parser.Parse(text, True)
    root, seen = builder.close(), dict[str, int]()
    for suite in root.iter():
        for case in suite.findall("testcase"):
            owner, name = case.get("classname") or suite.get("name") or "", case.get("name", "")
            test = f"{owner}::{name}" if owner else name
            seen[test] = seen.get(test, 0) + 1
            test += f" #{seen[test]}" if seen[test] > 1 else ""
            result = _result(case, homes.of(case.get("file") or suite.get("file") or "", owner, name))
            # Many runners report a file that they could not load as a failing test of that name.
            unloaded = homes.named(name) if result.bad else None
            record(results, test, replace(result, path=unloaded, whole=True) if unloaded else result)


def _result(case: ElementTree.Element, path: str | None) -> Result:
    seconds = 0.0
    with contextlib.suppress(ValueError):
        seconds = min(max(0.0, float(case.get("time", "0"))), 1e6)
    for tag, status in _STATUS.items():
        if (note := case.find(tag)) is not None:
            message = f"{note.get('message', '')}\n{note.text or ''}".strip()
            # pytest's way to report a file that it could not load.
            whole = path is not None and note.get("message") == "collection failure"
            return Result(status, path, message[:MESSAGE_CHARACTERS], seconds, whole=whole)
    return Result("skipped" if case.get("status") in ("notrun", "disabled", "skipped") else "passed", path, "", seconds)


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
