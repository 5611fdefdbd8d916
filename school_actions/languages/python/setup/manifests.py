"""The many places where a Python project declares what it and its tests need."""

import ast
import configparser
import contextlib
import fnmatch
import itertools
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from school_actions.languages.python.setup.layout import is_package
from school_actions.languages.python.setup.requirements import Declared, Tier, tier_of
from school_actions.repo.source import Source, dig, strings, table

REQUIREMENT_FILES = (
    r"(?i)^((tests?|testing|ci|\.ci|\.github|dev|tools)/)?"
    r"[\w.-]*(requirements?|reqs)[\w.-]*(/[\w.-]+)?\.(txt|in|pip|lock)$"
)
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
_MOST_CHOICES = 256  # of one tox condition, whose braces multiply


def read_declared(source: Source, markers: Mapping[str, str]) -> Declared:
    """Where two places name one package, the first read here wins."""
    declared = Declared(source, markers)
    manifest = source.toml("pyproject.toml")
    _standard(declared, manifest)
    _tox(declared, manifest)
    _files(declared)
    _tools(declared, manifest)
    _setuptools(declared)
    _locks(declared)
    return declared


def _standard(declared: Declared, manifest: dict[str, Any]) -> None:
    declared.add("core", strings(manifest, "project", "dependencies"))
    groups = table(manifest, "dependency-groups")
    for name in groups:
        declared.add(tier_of(name), _group(groups, name))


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


def _tox(declared: Declared, manifest: dict[str, Any]) -> None:
    source, groups = declared.source, table(manifest, "dependency-groups")
    legacy = str(dig(manifest, "tool", "tox", "legacy_tox_ini") or "")
    ini = _ini(source.text("setup.cfg")) | _ini(legacy) | _ini(source.text("tox.ini"))
    toml = source.toml("tox.toml") or table(manifest, "tool", "tox")
    environments: dict[str, Any] = {name[8:]: keys for name, keys in ini.items() if name.startswith("testenv")}
    environments |= table(toml, "env") | ({"": toml["env_run_base"]} if "env_run_base" in toml else {})
    factors = {"py", "py3", "py" + declared.markers["python_version"].replace(".", ""), "test", "tests", "unit"}
    for name, keys in sorted(environments.items()):
        usual = not name or _holds(name, factors) or tier_of(name) == "test"
        for key in ("deps", "extras", "dependency_groups"):
            text = re.sub(
                r"\{\[(.+?)\](\w+)\}", lambda to: ini.get(to[1], {}).get(to[2], ""), "\n".join(strings(keys, key))
            )
            for line in re.sub(r"\{(toxinidir|tox_root)\}", ".", text).replace("{/}", "/").splitlines():
                condition = re.match(r"([\w!{},.-]+):\s+(.*)", line.strip())
                tier: Tier = "test" if usual and (not condition or _holds(condition[1], factors)) else "other"
                value = condition[2] if condition else line
                if key == "deps":
                    declared.add(tier, [value])
                elif key == "extras":
                    declared.ask_extras(tier, value.split(","))
                else:
                    declared.add(tier, (item for group in value.split(",") for item in _group(groups, group.strip())))


def _holds(condition: str, factors: set[str]) -> bool:
    """Whether a tox condition such as `py{310,311}-!old` is met."""
    parts = [part.split(",") if at % 2 else [part] for at, part in enumerate(re.split(r"\{([^{}]*)\}", condition))]
    return any(
        all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in choice.split("-"))
        for spelling in itertools.islice(itertools.product(*parts), _MOST_CHOICES)
        for choice in "".join(spelling).split(",")
    )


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
    hatch = table(tool, "hatch", "envs") | table(source.toml("hatch.toml"), "envs")
    for name, keys in hatch.items():
        declared.add(tier_of(name), strings(keys, "dependencies") + strings(keys, "extra-dependencies"))
        declared.ask_extras(tier_of(name), strings(keys, "features"))
    for name, lines in table(tool, "pdm", "dev-dependencies").items():
        declared.add(tier_of(name), strings(lines))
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
    declared.add("core", _keyed(table(tool, "poetry", "dependencies") | table(pipfile, "packages")))
    declared.add("dev", _keyed(table(tool, "poetry", "dev-dependencies") | table(pipfile, "dev-packages")))
    for name, keys in table(tool, "poetry", "group").items():
        declared.add(tier_of(name), _keyed(table(keys, "dependencies")))


def _is_folder(folder: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").rstrip("/")
    return fnmatch.fnmatch(folder, pattern) and ("**" in pattern or folder.count("/") == pattern.count("/"))


def _keyed(dependencies: dict[str, Any]) -> Iterator[str]:
    """Poetry's and Pipenv's tables, as requirements."""
    for name, given in dependencies.items():
        for one in given if isinstance(given, list) else [given]:
            keys = one if isinstance(one, dict) else {"version": one}
            if name == "python" or keys.get("optional"):
                continue
            pythons = re.findall(r"([<>=!~]+)([\d.*]+)", poetry_range(str(keys.get("python", ""))))
            markers = [f"python_version {op} '{version}'" for op, version in pythons]
            markers += [f"({keys['markers']})"] if "markers" in keys else []
            extras = f"[{','.join(strings(keys, 'extras'))}]"
            if "path" in keys:
                yield f"./{keys['path']}"
            elif "git" in keys:
                revision = next((f"@{keys[key]}" for key in ("rev", "ref", "tag", "branch") if key in keys), "")
                yield f"{name}{extras} @ git+{keys['git']}{revision}"
            else:
                wanted = f"{name}{extras}{poetry_range(str(keys.get('version', '')))}"
                yield f"{wanted}; {' and '.join(markers)}" if markers else wanted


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


def _locks(declared: Declared) -> None:
    source = declared.source
    for lock in LOCKS:
        packages = dig(source.toml(lock), "package")
        locked = [p for p in packages if isinstance(p, dict)] if isinstance(packages, list) else []
        versions = Counter(str(package.get("name")) for package in locked)  # several: one for each range of Pythons
        indexed = [p for p in locked if set(table(p, "source")) <= {"registry"} and versions[str(p.get("name"))] == 1]
        declared.add("pin", (f"{package.get('name')}=={package.get('version')}" for package in indexed))
    for section in ("default", "develop"):
        pinned = table(source.json("Pipfile.lock"), section)
        declared.add("pin", (f"{name}{dig(keys, 'version')}" for name, keys in pinned.items() if dig(keys, "version")))
