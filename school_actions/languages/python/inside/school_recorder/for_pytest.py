"""The pytest plugin, for pytest 5.4 and newer. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import contextlib
import os
import sys
import unittest
from typing import Any

import pytest

from . import for_unittest, guard
from .journal import Journal, wanted

_stat = os.fstat  # bound before a test can mock it
_MAJOR = int(pytest.__version__.partition(".")[0])


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: Any) -> None:
    """The earliest hook: a conftest that fails to import ends pytest before any later one."""
    if wanted():
        if "SCHOOL_LINES" in os.environ:  # pytest-cov would take the measuring over
            early_config.known_args_namespace.no_cov = True
        early_config.pluginmanager.register(Recorder(early_config), "school-recorder")


class Recorder:
    def __init__(self, config: Any) -> None:
        self.config = config
        # An xdist worker selects and plants; its results reach the journal through the controller.
        self.journal = Journal(silent="PYTEST_XDIST_WORKER" in os.environ)
        self.plan = self.journal.plan
        self.folders = {path[:at] for path in self.journal.files or () for at, c in enumerate(path) if c == "/"}
        self.interrupted = False
        self.paths: dict[str, str] = {}
        self.open: dict[str, dict[str, Any]] = {}

    @pytest.hookimpl(tryfirst=True)
    def pytest_configure(self, config: Any) -> None:
        config.option.maxfail = 0
        config.option.continue_on_collection_errors = True
        config.option.stepwise = False
        config.option.tbstyle = "short"  # the long style parses a file's source for every failure
        if self.plan["list_only"]:
            config.option.collectonly = True
        if self.plan["disguise"]:  # pytest sets PYTEST_CURRENT_TEST after the last hook before a test
            vars(sys.modules["_pytest.runner"])["_update_current_test_var"] = lambda *_: None

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self) -> None:
        self.journal.take_over()

    def _ignores(self, path: Any) -> bool | None:
        if self.journal.files is None or self.plan["collect_all"]:
            return None
        name = self.journal.relative(path)
        kept = not name or name in self.journal.files or name in self.folders or name.endswith("__init__.py")
        return None if kept else True

    if _MAJOR >= 7:

        def pytest_ignore_collect(self, collection_path: Any) -> bool | None:
            return self._ignores(collection_path)

    else:

        def pytest_ignore_collect(self, path: Any) -> bool | None:  # type: ignore[misc]
            return self._ignores(path)

    def _path_of(self, test: str) -> str:
        root = self.config.rootpath if hasattr(self.config, "rootpath") else self.config.rootdir
        return self.paths.get(test) or self.journal.relative(os.path.join(str(root), test.partition("::")[0]))

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed or report.skipped:
            status, path = "error" if report.failed else "skipped", self._path_of(report.nodeid)
            self.journal.result(report.nodeid or ".", status, path, _message(report), whole=True)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> Any:
        if self.plan["load_tests"]:
            items.extend(self._loaded_doctests(items))
        yield
        items[:] = [item for item in items if self._selects(item)]
        if items and not self.plan["list_only"]:
            modules = (item.getparent(pytest.Module) for item in reversed(items))
            parent = next((module for module in modules if type(module) is pytest.Module), items[-1].parent)
            items.append(pytest.Function.from_parent(parent, name=self.plan["planted"], callobj=guard.must_fail))

    def _selects(self, item: Any) -> bool:
        function = getattr(item, "originalname", None) or item.name.partition("[")[0]
        return self.journal.selects(item.nodeid, self._path_of(item.nodeid), function)

    def _loaded_doctests(self, items: list[Any]) -> Any:
        """The doctests that a module's `load_tests` adds, which pytest would miss."""
        for module in dict.fromkeys(item.getparent(pytest.Module) for item in list(items)):
            if type(module) is not pytest.Module or not hasattr(module.obj, "load_tests"):
                continue
            cases = []
            with contextlib.suppress(Exception):  # written for unittest's loader, so it may not work here
                cases = for_unittest.flatten(module.obj.load_tests(unittest.TestLoader(), unittest.TestSuite(), None))
            for case in cases:
                if hasattr(case, "_dt_test"):
                    item = pytest.Function.from_parent(module, name=case.id(), callobj=_doctest_of(case))
                    self.paths[item.nodeid] = self.journal.relative(case._dt_test.filename)
                    yield item

    def pytest_collection_finish(self, session: Any) -> None:
        if self.plan["list_only"]:
            for item in session.items:
                self.journal.result(item.nodeid, "skipped", self._path_of(item.nodeid))
            del session.items[:]  # nobody reads the listing that pytest would print

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        self.journal.starting(nodeid, self._path_of(nodeid))

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_call(self) -> Any:
        """What pytest captures never reaches the gate, and pytest would read it all into memory."""
        yield
        with contextlib.suppress(OSError):
            if _stat(1).st_size + _stat(2).st_size > self.plan["flood_bytes"]:
                self.journal.flooded()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Any:
        raised = call.excinfo is not None
        report = (yield).get_result()
        if raised and report.passed:
            self.journal.write("forged", test=item.nodeid)

    def pytest_runtest_logreport(self, report: Any) -> None:
        if report.outcome == "rerun":
            self.open[report.nodeid] = {"status": None, "seconds": 0.0, "retried": True}
            return
        facts = self.open.setdefault(report.nodeid, {"status": None, "seconds": 0.0})
        facts["seconds"] += getattr(report, "duration", 0)
        subtest = hasattr(report, "context")
        if facts["status"] not in ("failed", "error"):
            if report.failed:
                facts.update(status="failed" if report.when == "call" else "error", message=_message(report))
            elif report.skipped and not subtest:
                facts.update(status="skipped", message=_message(report), expected_failure=hasattr(report, "wasxfail"))
            elif report.when == "call" and not subtest:
                facts["status"] = "passed"
        if report.when not in ("setup", "call"):
            del self.open[report.nodeid]
            line = report.location[1] if report.location else None
            status = facts.pop("status") or "skipped"
            path = self._path_of(report.nodeid)
            self.journal.result(report.nodeid, status, path, line=None if line is None else line + 1, **facts)

    def pytest_keyboard_interrupt(self) -> None:
        """Also called for `pytest.exit`, which may name any exit code."""
        self.interrupted = True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: Any, exitstatus: int) -> Any:
        yield
        if not self.interrupted and int(exitstatus) in (0, 1, 5):
            self.journal.close()
            session.exitstatus = 0  # so that a script goes on to its next command


def _doctest_of(case: Any) -> Any:
    def run() -> None:
        case.setUp()
        try:
            case.runTest()
        finally:
            case.tearDown()

    return run


def _message(report: Any) -> str:
    if isinstance(report.longrepr, tuple):
        return str(report.longrepr[-1])
    crash = getattr(report.longrepr, "reprcrash", None)
    text = str(report.longrepr)
    last = [line[1:].strip() for line in text.splitlines() if line.startswith("E ")]
    head = crash.message if crash else (last or text.strip().splitlines() or [""])[-1]
    return head.strip().partition("\n")[0] + "\n" + text
