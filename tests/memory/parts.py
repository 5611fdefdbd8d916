"""Attempts to remember, and a state to remember them in."""

from datetime import UTC, datetime, timedelta

from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.memory import Episode
from school_actions.core.records.review import Finding
from school_actions.core.sanitise import Sanitiser
from school_actions.memory import browse
from school_actions.memory.sleep import sleep
from tests.support.repos import CALC

PROJECT = {**CALC, "greet.py": "def greeting(name):\n    return f'Hello {name}'\n"}
WITNESS = "tests/test_mean.py::test_fraction"
OLD_TEST = "tests/test_calc.py::test_add"


class State:
    """A Draft in a dictionary."""

    def __init__(self):
        self.files = {}

    def read(self, path):
        return self.files.get(path)

    def names(self, folder):
        return sorted(path for path in self.files if path.startswith(folder + "/"))

    def write(self, path, text):
        self.files[path] = Sanitiser().text(text).encode()

    def put(self, path, record):
        self.files[path] = Sanitiser().record(record).model_dump_json(indent=1).encode()

    def delete(self, path):
        del self.files[path]

    def sleep(self, *episodes, existing=PROJECT):
        return [note for each in episodes for note in sleep(self, each, existing)]

    def lessons(self, kind=None):
        return [lesson for lesson in browse.lessons(self) if kind in (None, lesson.kind)]


def gate(verdict="verified", **more):
    return Gate(verdict=verdict, base="b" * 40, tree="c" * 40, **more)


def fixed(number=1, **changes):
    return Episode(
        task=f"issue-{number}",
        attempt=1,
        cycle=f"loop-{number}",
        at=datetime(2026, 1, 1, tzinfo=UTC) + timedelta(hours=number),
        title="mean() rounds down",
        student="ada",
        outcome="accepted",
        paths=["calc.py", "tests/test_mean.py"],
        gate=gate(fail_to_pass=[WITNESS]),
    ).but(**changes)


def broke(number=1, **changes):
    failed = gate("failed", regressions=[OLD_TEST], reasons=[Reason(code="regression", message="1 test broke")])
    return fixed(number, outcome="rejected", paths=["calc.py"], gate=failed).but(**changes)


def vetoed(number=1, **finding):
    said = {"judge": "cto", "severity": "HIGH", "summary": "mean([]) divides by zero", "path": "calc.py"}
    return fixed(number, outcome="rejected", findings=[Finding(**{**said, "kind": "empty input", **finding})])


def texts(context, layer):
    return "\n".join(item.text for item in context.layers.of(layer))
