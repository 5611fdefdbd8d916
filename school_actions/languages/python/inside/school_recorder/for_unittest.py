"""Recording whatever runs through unittest's text runner: `python -m unittest`, `unittest.main()`, Django."""

from __future__ import annotations

import os
import sys
import traceback
import unittest
from typing import Any

from . import guard
from .journal import Journal, wanted


def attach() -> None:
    real_run, real_parse = unittest.TextTestRunner.run, unittest.TestProgram.parseArgs
    early: list[Journal] = []

    def parse(program: Any, argv: Any) -> None:
        """Tests are imported here, before the runner starts, and an import can already hang or exit."""
        if wanted():
            early.append(Journal())
        real_parse(program, argv)

    def run(runner: Any, suite: Any) -> Any:
        if not wanted():
            return real_run(runner, suite)
        journal = early.pop() if early else Journal()
        journal.take_over()
        runner.failfast = False
        runner.resultclass = _recording(runner.resultclass, journal)
        result = real_run(runner, unittest.TestSuite(_chosen(flatten(suite), journal)))
        journal.close()
        result.wasSuccessful = lambda: True  # type: ignore[method-assign]  # so that a script goes on
        result.testsRun = result.testsRun or 1
        return result

    unittest.TextTestRunner.run = run  # type: ignore[method-assign,assignment]
    unittest.TestProgram.parseArgs = parse  # type: ignore[method-assign,assignment]


def flatten(suite: Any) -> list[Any]:
    if isinstance(suite, unittest.BaseTestSuite):
        return [case for part in suite for case in flatten(part)]
    return [suite]


def _unloadable(case: Any) -> bool:
    return bool(type(case).__module__ == "unittest.loader")


def _describe(case: Any, journal: Journal) -> tuple[str, str | None]:
    """The id, in pytest's form, and the file."""
    if hasattr(case, "_dt_test"):
        path = journal.relative(case._dt_test.filename)
        return f"{path}::{case.id()}", path
    if _unloadable(case):
        stem = case._testMethodName.replace(".", "/")
        places = (os.path.join(folder, stem + ending) for folder in sys.path for ending in (".py", ""))
        path = journal.relative(next(filter(os.path.exists, places), stem))
        return path, path
    file = getattr(sys.modules.get(type(case).__module__), "__file__", None)
    if not file or not isinstance(case, unittest.TestCase):
        return str(case.id()), None
    path = journal.relative(file)
    name = case.id().replace(type(case).__module__ + ".", "", 1).replace(".", "::", 1)
    return f"{path}::{name}", path


def _chosen(cases: list[Any], journal: Journal) -> list[Any]:
    chosen = []
    for case in cases:
        test, path = _describe(case, journal)
        if _unloadable(case):
            if journal.files is None or any(f"{file}/".startswith(f"{path}/") for file in journal.files):
                chosen.append(case)
        elif journal.plan["list_only"]:
            journal.result(test, "skipped", path)
        elif journal.selects(test, path or "", getattr(case, "_testMethodName", "")):
            chosen.append(case)
    if chosen and not journal.plan["list_only"]:
        name = journal.plan["planted"]
        chosen.append(type("Test", (unittest.TestCase,), {name: lambda self: guard.must_fail()})(name))
    return chosen


def _recording(base: Any, journal: Journal) -> Any:
    def explain(error: Any) -> str:
        head = "".join(traceback.format_exception_only(error[0], error[1])).strip().partition("\n")[0]
        return head + "\n" + "".join(traceback.format_exception(*error))

    class Recording(base):  # type: ignore[misc]
        facts: dict[str, Any] | None = None

        def startTest(self, test: Any) -> None:
            self.facts = {"status": "skipped"}
            journal.starting(*_describe(test, journal))
            super().startTest(test)

        def stopTest(self, test: Any) -> None:
            super().stopTest(test)
            if self.facts is not None:
                name, path = _describe(test, journal)
                journal.result(name, path=path, whole=_unloadable(test), **self.facts)
            self.facts = None

        def note(self, test: Any, status: str, message: str = "", **more: Any) -> None:
            if self.facts is None and isinstance(test, unittest.TestCase):
                name, path = _describe(test, journal)
                journal.result(name, status, path, message)
            elif self.facts is None:  # setUpClass or setUpModule, named as in "setUpClass (package.module.Class)"
                owner = str(test.id()).partition("(")[2].rstrip(")")
                module = sys.modules.get(owner) or sys.modules.get(owner.rpartition(".")[0])
                path = journal.relative(getattr(module, "__file__", journal.root))
                journal.result(str(test.id()), status.replace("failed", "error"), path, message, whole=True)
            elif self.facts["status"] not in ("failed", "error"):
                self.facts = {"status": status, "message": message, **more}

        def addSuccess(self, test: Any) -> None:
            self.note(test, "passed")
            super().addSuccess(test)

        def addFailure(self, test: Any, error: Any) -> None:
            self.note(test, "failed", explain(error))
            super().addFailure(test, error)

        def addError(self, test: Any, error: Any) -> None:
            self.note(test, "error" if _unloadable(test) else "failed", explain(error))
            super().addError(test, error)

        def addSubTest(self, test: Any, subtest: Any, error: Any) -> None:
            if error is not None:
                self.note(test, "failed", explain(error))
            super().addSubTest(test, subtest, error)

        def addSkip(self, test: Any, reason: str) -> None:
            self.note(test, "skipped", str(reason))
            super().addSkip(test, reason)

        def addExpectedFailure(self, test: Any, error: Any) -> None:
            self.note(test, "skipped", explain(error), expected_failure=True)
            super().addExpectedFailure(test, error)

        def addUnexpectedSuccess(self, test: Any) -> None:
            self.note(test, "failed", "It is marked as an expected failure, and passed.")
            super().addUnexpectedSuccess(test)

    return Recording
