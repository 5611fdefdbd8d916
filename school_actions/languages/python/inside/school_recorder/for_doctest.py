"""Recording doctest used by itself. The gate starts this module in place of `python -m doctest`."""

from __future__ import annotations

import atexit
import doctest
import os
from typing import Any

from .journal import Journal, wanted


def attach() -> None:
    real_run = doctest.DocTestRunner.run
    journals: list[Journal] = []
    busy: list[Any] = []

    def finish(journal: Journal) -> None:
        if busy:  # an example ended the process
            return
        if not journal.plan["list_only"]:
            name = journal.plan["planted"]
            test = doctest.DocTestParser().get_doctest(">>> 1\n2\n", {}, name, name, 0)
            failed = real_run(doctest.DocTestRunner(verbose=False), test, out=lambda text: None).failed
            journal.result(name, "failed" if failed else "passed", None)
        journal.close()

    def run(runner: Any, test: Any, compileflags: Any = None, out: Any = None, clear_globs: bool = True) -> Any:
        if not journals and wanted():
            journals.append(Journal())
            journals[0].take_over()
            atexit.register(finish, journals[0])
        if not journals or busy or not test.examples:
            return real_run(runner, test, compileflags, out, clear_globs)
        journal = journals[0]
        path = journal.relative(test.filename or os.curdir)
        name = f"{path}::{test.name}"
        if journal.plan["list_only"]:
            journal.result(name, "skipped", path)
        elif journal.selects(name, path, test.name):
            said: list[str] = []
            busy.append(test)
            journal.starting(name, path)
            outcome = real_run(runner, test, compileflags, said.append, clear_globs)
            status = "failed" if outcome.failed else "passed" if outcome.attempted else "skipped"
            journal.result(name, status, path, "".join(said).lstrip("*\n") if outcome.failed else "")
            busy.pop()
            runner.failures = 0  # doctest would stop at the first file with a failure
        return doctest.TestResults(0, 0)

    doctest.DocTestRunner.run = run  # type: ignore[method-assign,assignment]


if __name__ == "__main__":
    doctest._test()  # type: ignore[attr-defined]
