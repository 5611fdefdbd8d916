"""The many places where a Python project declares what it and its tests need."""

import ast
import configparser
import contextlib
import fnmatch
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from packaging.utils import canonicalize_name

from school_actions.languages.python.setup import stated
from school_actions.languages.python.setup.layout import is_package
from school_actions.languages.python.setup.requirements import Declared, is_aside, tier_of
from school_actions.repo.source import Source, dig, strings, table

REQUIREMENT_FILES = (
    r"(?i)^((tests?|testing|ci|\.ci|\.github|dev|tools)/)?"
    r"[\w.-]*(requirements?|reqs)[\w.-]*(/[\w.-]+)?\.(txt|in|pip|lock)$"
)
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")


@dataclass
class Report:
    """What tox, Hatch and Poetry make of the project's settings."""

    needs: list[str] = field(default_factory=list)  # of the test environment, as lines of a requirements file
    extras: list[str] = field(default_factory=list)  # the project's own, that it installs
    groups: list[str] = field(default_factory=list)
    commands: list[str] = field(default_factory=list)
    metadata: list[str] = field(default_factory=list)  # what the package requires
    defined: dict[str, list[str]] = field(default_factory=dict)  # Poetry's groups

    def take(self, said: Any) -> None:
        """Add an answer of `ask_tool.py`. The project's own plugins ran beside it, so it may have any shape."""
        for key in ("needs", "extras", "groups", "commands", "metadata"):
            getattr(self, key).extend(strings(said, key))
        self.defined |= {name: strings(lines) for name, lines in table(said, "defined").items()}


def read_declared(source: Source, markers: Mapping[str, str], report: Report | None = None) -> Declared:
    """Where two places name one package, the first read here wins."""
    declared, report = Declared(source, markers), report or Report()
    manifest = source.toml("pyproject.toml")
    declared.add("core", strings(manifest, "project", "dependencies"))
    declared.add("core", (line for line in report.metadata if line.startswith("./")))
    declared.metadata = [line for line in report.metadata if not line.startswith("./")]
    standard = table(manifest, "dependency-groups")
    groups = {name: strings(lines) for name, lines in table(manifest, "tool", "pdm", "dev-dependencies").items()}
    groups |= {name: list(_group(standard, name)) for name in standard} | report.defined
    for name, lines in groups.items():
        declared.add(tier_of(name), lines)
    _as_stated(declared, report, groups)
    _files(declared)
    _tools(declared, manifest)
    _setuptools(declared)
    return declared


def _as_stated(declared: Declared, report: Report, groups: Mapping[str, list[str]]) -> None:
    """Take what the project's test environment and its CI install."""
    declared.add("stated", report.needs)
    declared.ask_extras("stated", report.extras)
    names = list(report.groups)
    default = strings(declared.source.toml("pyproject.toml"), "tool", "uv", "default-groups") or ["dev"]
    for kind, value in stated.installed(declared.source):
        if kind == "line":
            declared.add("stated", [value])
        elif kind == "extra":
            declared.ask_extras("stated", [value])
        elif value in (stated.ALL, stated.DEFAULT):
            several = groups if value == stated.ALL or default == ["all"] else default
            names += [name for name in several if not is_aside(name)]
        else:
            names.append(value)
    for name, lines in groups.items():
        if canonicalize_name(name) in map(canonicalize_name, names):
            declared.groups.add(name)
            declared.add("stated", lines)


def _group(groups: dict[str, Any], name: str) -> Iterator[str]:
    """A dependency group's requirements, with those of the groups that it includes."""
    waiting, seen = [name], set()
    while waiting:
        if (name := waiting.pop()) not in seen and isinstance(items := groups.get(name), list):
            seen.add(name)
            yield from strings(items)
            waiting += [str(dig(item, "include-group")) for item in reversed(items)]


def _ini(text: str) -> dict[str, dict[str, str]]:
    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(text)
    return {section: {key: str(value) for key, value in parser.items(section)} for section in parser.sections()}


def _files(declared: Declared) -> None:
    source = declared.source
    names = [
        name for name in source.named(REQUIREMENT_FILES) if not (name.endswith(".in") and f"{name[:-2]}txt" in source)
    ]
    for name in sorted(names, key=len):
        if re.fullmatch(r"requirements(/(base|common|main|prod\w*))?\.\w+", name):
            # A package states its needs in its metadata, and often keeps a developer's tools in this file.
            manifest = source.toml("pyproject.toml")
            packaged = "setup.py" in source or "build-system" in manifest or dig(manifest, "project", "dependencies")
            declared.add_file("dev" if packaged and is_package(source) else "core", name)
        else:
            declared.add_file(tier_of(name), name)


def _tools(declared: Declared, manifest: dict[str, Any]) -> None:
    source, tool = declared.source, table(manifest, "tool")
    declared.add("dev", strings(tool, "uv", "dev-dependencies") + strings(tool, "rye", "dev-dependencies"))
    declared.add("pin", strings(tool, "uv", "constraint-dependencies"))
    members, left_out = (strings(tool, "uv", "workspace", key) for key in ("members", "exclude"))
    for folder in (name.rpartition("/")[0] for name in source.named(r"/pyproject\.toml$")):
        if any(_is_folder(folder, one) for one in members) and not any(_is_folder(folder, one) for one in left_out):
            declared.add("core", [f"./{folder}"])
    declared.add("core", (f"./{path}" for at in table(tool, "uv", "sources").values() if (path := dig(at, "path"))))
    for indexes in (dig(tool, "uv", "index"), dig(tool, "poetry", "source"), dig(tool, "pdm", "source")):
        urls = [dig(index, "url") for index in indexes] if isinstance(indexes, list) else []
        declared.add("core", (f"--extra-index-url {url}" for url in urls if url))
    pipfile = source.toml("Pipfile")
    declared.add("core", _pipfile(table(pipfile, "packages")))
    declared.add("dev", _pipfile(table(pipfile, "dev-packages")))


def _is_folder(folder: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    return fnmatch.fnmatch(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))


def _pipfile(packages: dict[str, Any]) -> Iterator[str]:
    for name, given in packages.items():
        keys = given if isinstance(given, dict) else {"version": given}
        wanted = f"{name}[{','.join(strings(keys, 'extras'))}]"
        if "path" in keys:
            yield f"./{keys['path']}"
        elif "git" in keys:
            yield f"{wanted} @ git+{keys['git']}{'@' + str(keys['ref']) if 'ref' in keys else ''}"
        else:
            wanted += str(keys.get("version", "")).removeprefix("*")
            yield f"{wanted}; {keys['markers']}" if "markers" in keys else wanted


def poetry_range(text: str) -> str:
    """A Poetry constraint as a version specifier. One with alternatives becomes no constraint."""
    found = []
    for operator, version in [] if "|" in text else re.findall(r"([<>=!~^]*)\s*(\d[\w.*+!]*)", text):
        numbers = [int(part) for part in re.findall(r"(?:^|\.)(\d+)", version)]
        if operator in ("^", "~"):
            significant = next((at for at, number in enumerate(numbers) if number), len(numbers) - 1)
            at = significant if operator == "^" else min(1, len(numbers) - 1)
            found += [f">={version}", "<" + ".".join(map(str, [*numbers[:at], numbers[at] + 1]))]
        else:
            found.append(f"{operator if operator not in ('', '=') else '=='}{version}")
    return ",".join(found)


def _setuptools(declared: Declared) -> None:
    """`tests_require` reaches no metadata, and a nox session's needs are code."""
    source = declared.source
    declared.add("test", strings(_ini(source.text("setup.cfg")), "options", "tests_require"))
    for node in _nodes(source.text("setup.py")):
        names = [getattr(target, "id", "") for target in getattr(node, "targets", ())] or [getattr(node, "arg", "")]
        if isinstance(node, ast.keyword | ast.Assign) and re.fullmatch(r"(?i)tests?_(requi|deps)\w*", names[0] or ""):
            declared.add("test", _literals(node.value) if isinstance(node.value, ast.List | ast.Tuple) else ())
    for node in _nodes(source.text("noxfile.py")):
        if isinstance(node, ast.FunctionDef) and node.name in ("test", "tests", "unit", "pytest"):
            for call in (call for call in ast.walk(node) if isinstance(call, ast.Call)):
                if getattr(call.func, "attr", "") == "install":
                    words = "\n".join(word for argument in call.args for word in _literals(argument))
                    declared.add("dev", re.sub(r"(?m)^(-[rce])\n", r"\1 ", words).splitlines())


def _nodes(code: str) -> list[ast.AST]:
    with (
        contextlib.suppress(SyntaxError, ValueError, RecursionError, MemoryError),
        warnings.catch_warnings(action="ignore"),
    ):
        return list(ast.walk(ast.parse(code)))
    return []


def _literals(node: ast.expr) -> list[str]:
    items = node.elts if isinstance(node, ast.List | ast.Tuple) else [node]
    return [item.value for item in items if isinstance(item, ast.Constant) and isinstance(item.value, str)]
