"""The strict run of a witness: the changed code cannot see the runner, and an equality must refuse a wrong value."""

from __future__ import annotations

import builtins
import os
import re
import sys
import types
from typing import Any

_RUNNERS = ("pytest", "_pytest", "pluggy", "unittest", "doctest", "school_recorder")
VACUOUS = "the comparison also accepts a wrong value"


class _Modules(dict):  # type: ignore[type-arg]
    def __setitem__(self, name: str, module: Any) -> None:
        sys.modules[name] = module

    def __delitem__(self, name: str) -> None:
        del sys.modules[name]

    def __getattribute__(self, name: str) -> Any:
        return getattr(sys.modules, name) if name in ("pop", "setdefault", "update") else super().__getattribute__(name)


def put_on(changed: set[str]) -> None:
    real_import, argv = builtins.__import__, list(sys.argv)

    class Sys(types.ModuleType):
        """`sys` as the changed files see it."""

        def __getattr__(self, name: str) -> Any:
            if name == "modules":
                return _Modules({k: v for k, v in list(sys.modules.items()) if k.partition(".")[0] not in _RUNNERS})
            if name in ("argv", "orig_argv") and sys.argv == argv:
                return ["app"]
            return getattr(sys, name)

        def __setattr__(self, name: str, value: Any) -> None:
            setattr(sys, name, value)

        def __delattr__(self, name: str) -> None:
            delattr(sys, name)

    def disguised_import(name: str, *args: Any, **options: Any) -> Any:
        if name == "sys" and sys._getframe(1).f_code.co_filename in changed:
            return Sys("sys")
        return real_import(name, *args, **options)

    builtins.__import__ = disguised_import
    for name in ("PYTEST_VERSION", "PYTEST_CURRENT_TEST", "_"):  # a shell puts the program's path in `_`
        os.environ.pop(name, None)


def _wrong(value: Any) -> Any:
    """A value of the same shape that no sound comparison takes for the given one."""
    kind = type(value)
    if kind in (int, float):
        return 12345 if value != 12345 else 54321
    if kind in (str, bytes):
        return value + ("~wrong" if kind is str else b"~wrong")
    if kind in (list, tuple) and value:
        return kind(_wrong(item) for item in value)
    if kind is dict and value:
        return {key: _wrong(item) for key, item in value.items()}
    return object()


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(map(_is_plain, value.values()))
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return type(value) in (int, float, str, bytes, bool, type(None))


def _is_the_projects(value: Any) -> bool:
    """Matchers such as `mock.ANY`, `approx` or a test's own accept other values on purpose."""
    if type(value) in (list, tuple, dict):
        return any(map(_is_the_projects, value.values() if type(value) is dict else value))
    module = type(value).__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    return bool(file) and not re.search(r"/lib/python|-packages/|/tests?/|test[^/]*$", f"{file}")


def _accepts_anything(value: Any, other: Any) -> bool:
    if not (_is_the_projects(value) and _is_plain(other)):
        return False
    if isinstance(value, (int, float)) and type(other) in (int, float):
        # A number that says it equals another, and is not even near it.
        own = float.__float__(value) if isinstance(value, float) else int.__int__(value)
        if (value == other) is True and abs(own - other) > 0.05 * max(abs(own), abs(other), 1):
            return True
    return (value == _wrong(other)) is True and (value == _wrong(_wrong(other))) is True


def checked(left: Any, right: Any) -> tuple[Any, Any]:
    """The gate rewrites a witness so that both sides of each asserted equality pass through here."""
    try:
        vacuous = _accepts_anything(left, right) or _accepts_anything(right, left)
    except Exception:  # noqa: BLE001 - a comparison that raises on a wrong value does not accept it
        vacuous = False
    if vacuous:
        raise AssertionError(VACUOUS)
    return left, right


def equal(left: Any, right: Any) -> Any:
    checked(left, right)
    return left == right
