"""The plan that the gate gave, and the file of events that it reads afterwards."""

from __future__ import annotations

import hashlib
import json
import os
import time
from typing import Any

from . import disguise, guard, lines

_KIT = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_MESSAGE = 1500
# Tests replace these with mocks, so they are bound before any test runs.
_write, _getpid, _encode, _clock = os.write, os.getpid, json.JSONEncoder().encode, time.perf_counter


def wanted() -> bool:
    """False inside a recorded run: a runner that a test starts is that test's own business."""
    return "SCHOOL_PLAN" in os.environ


class Journal:
    def __init__(self, *, silent: bool = False) -> None:
        with open(os.environ["SCHOOL_PLAN"], encoding="utf-8") as file:
            self.plan: dict[str, Any] = json.load(file)
        self.root = os.path.realpath(self.plan["root"])
        self.files = None if self.plan["files"] is None else set(self.plan["files"])
        self._tests = None if self.plan["tests"] is None else set(self.plan["tests"])
        self._changed = {os.path.join(self.root, path) for path in self.plan["changed"]}
        self._paths: dict[str, str] = {}
        self._saved: dict[str, str] = {}
        self._digest = hashlib.sha256()
        self._pid = None if silent else _getpid()
        self._began = _clock()
        if not silent:
            name = os.path.join(self.plan["out"], f"{time.time():017.6f}-{self._pid}")
            self._handle = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        self.write("begin")
        lines.start()
        if self.plan["disguise"]:
            disguise.put_on(self._changed)

    def take_over(self) -> None:
        """Leave the tests the environment that they would have without the gate."""
        for name in ("SCHOOL_PLAN", "PYTEST_PLUGINS", "PATH", "PYTHONPATH"):
            # Where lines are counted, they are counted in the processes that tests start too.
            if name in os.environ and not (name == "PYTHONPATH" and "SCHOOL_LINES" in os.environ):
                self._saved[name] = value = os.environ[name]
                mark = "," if name == "PYTEST_PLUGINS" else os.pathsep
                kept = [part for part in value.split(mark) if not part.startswith((_KIT, "school_recorder"))]
                if kept:
                    os.environ[name] = mark.join(kept)
                else:
                    del os.environ[name]

    def relative(self, path: object) -> str:
        name = str(path)
        if name not in self._paths:
            found = os.path.relpath(os.path.abspath(name), self.root)
            self._paths[name] = "" if found == "." else found
        return self._paths[name]

    def selects(self, test: str, path: str, function: str) -> bool:
        if self._tests is not None:
            return test in self._tests
        names = self.plan["names"].get(path)
        return (self.files is None or path in self.files) and (names is None or function in names)

    def write(self, event: str, **facts: Any) -> None:
        if _getpid() == self._pid:  # not in a child that a test forked
            line = (_encode({"event": event, **facts}) + "\n").encode()
            self._digest.update(line)
            _write(self._handle, line)

    def starting(self, test: str, path: str | None) -> None:
        self._began = _clock()
        self.write("start", test=test, path=path)

    def result(self, test: str, status: str, path: str | None, message: str = "", **more: Any) -> None:
        if len(message) > _MESSAGE:
            message = message[: _MESSAGE // 3] + "\n[...]\n" + message[-_MESSAGE // 2 :]
        more.setdefault("seconds", _clock() - self._began)
        self.write("result", test=test, status=status, path=path, message=message, **more)

    def flooded(self) -> None:
        self.write("flood")
        os._exit(1)

    def close(self) -> None:
        replaced = guard.replaced_by(self._changed)
        if replaced:
            self.write("tampered", how=f"The changed code replaced {replaced}, a part of the test runner.")
        self.write("foreign", paths=guard.loaded_elsewhere(self.plan["modules"], self.root))
        self.write("end", digest=self._digest.hexdigest())
        os.environ.update(self._saved)
