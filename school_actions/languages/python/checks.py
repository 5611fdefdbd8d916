"""Python's linters, formatters, type checkers and lock files, as the base declares them and its CI runs them."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from school_actions.core import globs
from school_actions.core.text import lenient
from school_actions.languages.base import Edit
from school_actions.languages.invocations import Invocations
from school_actions.languages.python import pre_commit
from school_actions.languages.python.programs import install_programs, requirement
from school_actions.repo.source import Source, dig
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check, SetupFailed
from school_actions.workspace.setup import SetUp


class _Tool(NamedTuple):
    name: str  # the words by which it is called
    flags: str = ""  # that make it check, and not rewrite
    section: str | None = None  # of pyproject.toml, under `tool`
    files: tuple[str, ...] = ()
    hooks: tuple[str, ...] = ()  # of pre-commit


_TOOLS = (
    _Tool("ruff check", "--no-fix", "ruff", ("ruff.toml", ".ruff.toml"), ("ruff", "ruff-check")),
    _Tool("ruff format", "--diff", "ruff.format", hooks=("ruff-format",)),
    _Tool("black", "--check --diff", "black", hooks=("black",)),
    _Tool("isort", "--check --diff", hooks=("isort",)),
    _Tool("flake8", "", None, (".flake8",), ("flake8",)),
    _Tool("mypy", "", "mypy", ("mypy.ini", ".mypy.ini"), ("mypy",)),
    _Tool("pyright", "", "pyright", ("pyrightconfig.json",), ("pyright",)),
)
_LOCKS = {"uv": "uv lock --check --offline", "poetry": "poetry check --lock", "pdm": "pdm lock --check"}
_PROGRAMS = ("ruff", "black", "isort", "flake8", "mypy", "pyright", "pre-commit", *_LOCKS)
_REWRITES = ("--fix", "--check", "--check-only", "--diff", "--no-fix", "--exit-non-zero-on-fix", "--install-types")
_SETTINGS = (*(name for tool in _TOOLS for name in tool.files), ".isort.cfg", pre_commit.CONFIG)
_TARGET = re.compile(
    rb"""(python_version|pythonVersion|target[-_]version|requires-python)"? *[=:] *("[^"\n]*"|\[[^]\n]*\]|3\.\d+)"""
)


def checks(setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
    base, calls, around = setup.base, Invocations(setup.base), CommandEnv()
    hooks = pre_commit.hooks_of(base)
    hooks_run = False
    if hooks and (configured is None or any("pre-commit" in check.command for check in configured)):
        try:
            around, hooks_run = pre_commit.install(setup, requirement(base, "pre-commit", calls)), True
        except SetupFailed as error:
            message = "pre-commit's hooks could not be installed, so only the linters among them are run."
            setup.note("tool-missing", message, error.reason.detail)
    found = configured
    if found is None:
        found = [*_declared(base, calls, hooks, hooks_run=hooks_run), *_locks(setup)]
        found += [Check(f"pre-commit {hook}", f"pre-commit run --all-files {hook}") for hook in hooks if hooks_run]
    for program in _programs_of(found):
        try:
            around += install_programs(setup, program, requirement(base, program, calls))
        except SetupFailed as error:  # the project's own environment may have it all the same
            setup.note("tool-missing", f"{program} could not be installed for the checks.", error.reason.detail)
    return found, around


def updated_tools(setup: SetUp) -> CommandEnv:
    """Install each tool whose version the candidate changes. Which packages come with it is still the base's choice."""
    around, base, candidate = CommandEnv(), setup.base, setup.candidate
    if candidate is None or not (programs := _programs_of(setup.project.checks)):
        return around
    old_calls, new_calls = Invocations(base), Invocations(candidate)
    for program in programs:
        old, new = requirement(base, program, old_calls), requirement(candidate, program, new_calls)
        if old[0] != new[0]:
            try:
                around += install_programs(setup, program, [new[0], *old[1:]])
            except SetupFailed as error:
                setup.note("tool-missing", f"{new[0]} could not be installed, so the base's ran.", error.reason.detail)
    return around


def _programs_of(checks: Iterable[Check]) -> list[str]:
    named = set(re.findall(r"[\w-]+", " ".join(check.command for check in checks)))
    return [program for program in _PROGRAMS if program in named and program != "pre-commit"]


def _declared(base: Source, calls: Invocations, hooks: list[str], *, hooks_run: bool) -> Iterator[Check]:
    manifest, sections = base.toml("pyproject.toml"), base.text("setup.cfg") + base.text("tox.ini")
    for tool in _TOOLS:
        called = calls.of(tool.name, without=_REWRITES)
        is_hook = any(hook in hooks for hook in tool.hooks)
        has_section = tool.section is not None and dig(manifest, "tool", *tool.section.split(".")) is not None
        declared = has_section or any(name in base for name in tool.files) or f"[{tool.name}]" in sections
        if called is None and (hooks_run if is_hook else not declared):
            continue
        for arguments in called or [""]:
            paths = "" if re.search(r"(?:^| )[^- ]", arguments) else _default_paths(base, tool)
            yield Check(
                f"{tool.name} {arguments}".strip(), " ".join(f"{tool.name} {tool.flags} {arguments} {paths}".split())
            )


def _default_paths(base: Source, tool: _Tool) -> str:
    if tool.name != "mypy":
        return "." if tool.name in ("black", "isort") else ""
    settings = dig(base.toml("pyproject.toml"), "tool", "mypy") or {}
    in_ini = re.search(r"(?m)^(?:files|modules) *=", "".join(map(base.text, (*tool.files, "setup.cfg"))))
    if in_ini or any(key in settings for key in ("files", "packages", "modules")):
        return ""
    packages = [name.partition("/")[0] for name in base.named(r"^(?!tests?/)\w+/__init__\.py$")]
    return "src" if base.named(r"^src/.*\.py$") else " ".join(packages) or "."


def _locks(setup: SetUp) -> Iterator[Check]:
    """Yield the check of each lock file that the candidate may have made stale. Its tool is installed only then."""
    for tool, command in _LOCKS.items():
        files = ("pyproject.toml", f"{tool}.lock")
        changed = setup.candidate and any(
            setup.base.files.get(name) != setup.candidate.files.get(name) for name in setup.candidate.matching(*files)
        )
        if files[1] in setup.base and changed:
            yield Check(files[1], command, files)


def with_base_settings(edit: Edit) -> bytes | None:
    """Which Pythons the project supports is no strictness, so that follows the patch."""
    name, targets = edit.path.rpartition("/")[2], {found[1]: found[0] for found in _TARGET.finditer(edit.new or b"")}
    old = edit.old and _TARGET.sub(lambda found: targets.get(found[1], found[0]), edit.old)
    if name in ("pyproject.toml", "setup.cfg", "tox.ini"):
        return edit.new if _settings(name, old) == _settings(name, edit.new) else old
    return old if globs.matches(edit.path, _SETTINGS) else edit.new


def _settings(name: str, data: bytes | None) -> object:
    """Return what a file that serves many tools says to the checks."""
    text = lenient(data or b"")
    if name != "pyproject.toml":
        return re.findall(r"(?m)^\[(?:flake8|mypy|isort|pycodestyle).*(?:\n(?!\[).*)*", text)
    try:
        manifest = tomllib.loads(text)
    except (ValueError, RecursionError):
        return None
    return [dig(manifest, "tool", program) for program in ("ruff", "black", "isort", "flake8", "mypy", "pyright")]
