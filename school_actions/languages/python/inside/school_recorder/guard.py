"""Looking for a runner that no longer tells the truth."""

from __future__ import annotations

import contextlib
import sys
import types
import unittest
from typing import Any

_MACHINERY = ("_pytest", "pytest", "pluggy", "unittest", "doctest", "school_recorder")


def must_fail() -> None:
    """The planted test. It passes only if failures are swallowed, or if a way to assert has lost its teeth."""
    case = unittest.TestCase()
    checks: list[Any] = [
        lambda: case.assertEqual(1, 2),
        lambda: case.assertEqual([1], [2]),
        lambda: case.assertAlmostEqual(1.0, 2.0),
        lambda: case.assertTrue(False),
        lambda: case.assertIn(1, []),
        lambda: case.assertRaises(KeyError, int),
    ]
    pytest = sys.modules.get("pytest")
    if pytest:
        checks += [lambda: case.assertTrue(pytest.approx(2) == 1), lambda: _nothing_in(pytest.raises(KeyError))]
    for check in checks:
        with contextlib.suppress(BaseException):  # pytest's failures are no Exception
            check()
            return
    raise AssertionError("planted by the gate: this test must fail")


def _nothing_in(manager: Any) -> None:
    with manager:
        pass


def replaced_by(changed: set[str]) -> str | None:
    """The name of a part of the runner whose code now comes from a changed file."""
    for name, module in list(sys.modules.items()) if changed else ():
        if name.partition(".")[0] not in _MACHINERY or getattr(module, "__file__", None) in changed:
            continue
        if name == "unittest.mock":
            continue
        for key, value in list(getattr(module, "__dict__", {}).items()):
            members = list(vars(value).items()) if issubclass(type(value), type) else []
            for member, part in [("", value), *members]:
                part = part.__func__ if type(part) in (classmethod, staticmethod) else part
                part = part.fget if type(part) is property else part
                if type(part) is types.FunctionType and part.__code__.co_filename in changed and _theirs(value):
                    return f"{name}.{key}.{member}".rstrip(".")
    return None


def _theirs(value: Any) -> bool:
    """A runner may import the project's own classes, if it depends on the project."""
    return not isinstance(value, type) or str(value.__module__).partition(".")[0] in _MACHINERY


def loaded_elsewhere(modules: dict[str, str], root: str) -> list[str]:
    """The changed files whose module came from an installed copy."""
    files = {path: str(getattr(sys.modules.get(name), "__file__", "")) for name, path in modules.items()}
    return [path for path, file in files.items() if "-packages/" in file and not file.startswith(root + "/")]
