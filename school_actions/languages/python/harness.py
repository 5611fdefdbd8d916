"""Which parts of a Python project are its harness."""

import ast
import configparser
import re
import tomllib
from collections.abc import Collection
from pathlib import PurePosixPath
from typing import Any

from school_actions.core.text import lenient
from school_actions.languages.base import Edit
from school_actions.languages.profile import Role
from school_actions.languages.python import SETTINGS, role_by_folder, syntax
from school_actions.languages.python.doctests import examples
from school_actions.languages.roles import is_named_a_test

_DOCUMENTS = (".md", ".rst", ".txt", ".doctest")
_HELPER = re.compile(r"_?(?:test(?:ing|utils?|lib|helpers?|support)|helpers?|support|checks|assertions)")
_EXPECTATIONS = re.compile(r"(?:expect(?:ed|ations)|golden)\w*|test_?(?:cases|data|vectors)")
_CHECKS = re.compile(rb"(?m)^\s+(?:assert |self\.assert)")


def role_of(edit: Edit, path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    """`path` is from the project's folder, and `general` is what the path alone makes of it."""
    if path.name in ("pyproject.toml", "setup.cfg", "tox.ini") and general == "code":
        return "support" if _runner_keys(path.name, edit.old) != _runner_keys(path.name, edit.new) else "code"
    if path.suffix in _DOCUMENTS and general != "support" and examples(edit.old) != examples(edit.new):
        return "test"
    if path.suffix != ".py" or path.name in SETTINGS:
        return general
    sources = (edit.old or b"", edit.new or b"")
    if (
        _HELPER.fullmatch(path.stem)
        and _CHECKS.search(edit.old or b"")
        and (not path.parent.name or _edits_a_check(edit))
    ):
        return "support"
    if general == "code" and _EXPECTATIONS.fullmatch(path.stem) and not re.search(rb"(?m)^(?:def|class) ", sources[0]):
        return "support" if edit.old is not None else general
    if general == "test" or is_named_a_test(path):
        return "test" if not any(sources) or any(map(_holds_tests, sources)) else role_by_folder(path, paths)
    # What the base has as code stays code, whatever the patch writes into it.
    if any(map(_has_tests, sources)) and (general == "support" or _asserts(sources[0] or sources[1])):
        return "test"  # collected through `python_files`, or a mixin
    return general


def _edits_a_check(edit: Edit) -> bool:
    """Whether a function that asserts on the tests' behalf has changed."""
    old, new = syntax.parse(edit.old), syntax.parse(edit.new)
    now = {name: ast.dump(function) for name, function in syntax.functions(new).items()} if new else {}
    return any(
        re.match(r"assert|expect|check|verify", function.name) and now.get(name) != ast.dump(function)
        for name, function in (syntax.functions(old) if old else {}).items()
        if any(isinstance(node, ast.Assert) for node in function.body) and not _returns(function)
    )


def _returns(function: syntax.Function) -> bool:
    return any(isinstance(node, ast.Return) and node.value for node in ast.walk(function))


def _holds_tests(source: bytes) -> bool:
    uses_a_runner = rb"(?:import|from) .*(?:unittest|pytest|doctest)"
    return bool(re.search(rb"(?m)def test|class \w*Test|^assert |" + uses_a_runner, source))


def _has_tests(source: bytes) -> bool:
    return bool(re.search(rb"(?m)^(?:async )?def test_|^class .*\(unittest\.TestCase\)", source))


def _asserts(source: bytes) -> bool:
    return bool(re.search(rb"(?m)^def test_.*\n(?:[ \t].*\n|\n)*?[ \t]+assert |\n\s+def test.*\n", source))


def _runner_keys(name: str, data: bytes | None) -> Any:
    """What a manifest says to pytest. A version bump or a new dependency leaves this as it was."""
    text = lenient(data or b"")
    try:
        if name == "pyproject.toml":
            manifest = tomllib.loads(text)
            plugins = manifest.get("project", {}).get("entry-points", {}).get("pytest11")
            return manifest.get("tool", {}).get("pytest"), plugins
        parser = configparser.RawConfigParser(strict=False)
        parser.read_string(text)
        return {section: dict(parser[section]) for section in parser.sections() if "pytest" in section}
    except (tomllib.TOMLDecodeError, configparser.Error, AttributeError, RecursionError):
        return text
