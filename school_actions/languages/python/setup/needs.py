"""Choosing what to install: what is declared for the code and the tests, and what they turn out to use."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from school_actions.languages.python.setup import known
from school_actions.languages.python.setup.layout import pytest_settings
from school_actions.languages.python.setup.requirements import Declared, is_aside, name_of, parse, tier_of
from school_actions.languages.python.setup.stated import ALL
from school_actions.repo.source import Source, strings, table

_TEST = re.compile(r"(^|/)(tests?|testing)/|(^|/)(test[^/]*|[^/]*_tests?|conftest)\.py$")
_ASIDE = re.compile(r"(^|/)(\.[^/]*|docs?|examples?|scripts|tools|bench\w*|_?vendor\w*)/|^(setup|noxfile|tasks)\.py$")
_IMPORT = re.compile(r"(?m)^([ \t]*)(?:from (\w+)[\w.]* import|import (\w+))|importorskip\(['\"](\w+)")
_MOST_FILES = 3000
# Older releases of pytest crash on these Pythons, whatever a project pins.
_OLDEST_PYTEST = (("3.14", "8.4"), ("3.12", "7.3.2"), ("3.10", "6.2.5"))


@dataclass(frozen=True)
class Uses:
    by_tests: set[str]  # modules, imported anywhere
    surely_by_tests: set[str]  # imported at the top level
    by_code: set[str]
    lazily: set[str]  # by the code, inside a function or a `try`
    plugins: set[str]
    reads_metadata: bool


@dataclass(frozen=True)
class Needs:
    required: list[str]  # set-up fails without these
    wanted: list[str]  # for the tests; one that cannot be had is noted
    pins: list[str]
    options: list[str]
    archives: dict[str, str]  # blobs, by file name
    declared: dict[str, str]  # by name, for the note on what a patch adds


def read_uses(source: Source, command: str) -> Uses:
    files = [name for name in source.named(r"\.py$") if not _ASIDE.search(name)]
    own = {module for name in files for module in _importable(source, name)} | sys.stdlib_module_names
    tests, surely, code, lazily, reads_metadata = set(), set(), set(), set(), False
    settings = f"{pytest_settings(source)}\n{command}"
    plugins = {name for name, sign in known.PLUGIN_SETTINGS.items() if re.search(sign, settings)}
    for line in re.findall(r"required_plugins'?\s*[=:]\s*(\[.*?\]|.*(?:\n[ \t].*)*)", settings):
        plugins |= set(re.findall(r"[a-z][\w-]+", line))
    for name, text in source.texts(sorted(files, key=lambda name: not _TEST.search(name))[:_MOST_FILES]):
        found = [(match[1] == "", match[2] or match[3] or match[4]) for match in _IMPORT.finditer(text)]
        reads_metadata |= "pkg_resources" in text or ("importlib" in text and "metadata" in text)
        if _TEST.search(name):
            tests |= {module for _, module in found}
            surely |= {module for top, module in found if top}
            plugins |= {plugin for plugin, sign in known.PLUGIN_USES.items() if re.search(sign, text)}
        else:
            code |= {module for top, module in found if top}
            lazily |= {module for top, module in found if not top}
    return Uses(tests - own, surely - own, code - own, lazily - own, plugins, reads_metadata)


def _importable(source: Source, name: str) -> list[str]:
    """The top-level names by which a file may be imported. `pkg/yaml.py` is not `yaml`."""
    parts = name.removesuffix(".py").split("/")
    return parts[:1] if f"{parts[0]}/__init__.py" in source else parts[:2]


def choose(declared: Declared, uses: Uses, metadata: Sequence[str], own: Collection[str], *, guess: bool) -> Needs:
    """`metadata`: the built packages' requirements. `own`: their names. `guess`: also for the code's imports."""
    optional = _add_metadata(declared, [*metadata, *declared.metadata], own)
    used = uses.plugins | {name for module in uses.by_tests | uses.by_code for name in _names(module)}
    required = [one for one in declared.of("core") if name_of(one) not in own]
    listed = declared.of("stated") + (declared.of("test") or declared.of("dev"))
    wanted = [one for one in listed if name_of(one) in used or not known.NOT_FOR_TESTS.fullmatch(name_of(one))]
    for one in declared.of("dev", "other"):
        name = name_of(one)
        if (name in used or name == "pytest") and not known.HUGE.fullmatch(name):
            wanted.append(one)
    if not declared.of("stated"):  # nothing says which extras the tests reach
        reached = {name for module in uses.lazily for name in _names(module)}
        wanted += [one for one in optional if name_of(one) in reached and not known.HUGE.fullmatch(name_of(one))]
    wanted += [one for one in declared.of("dev") if _is_plugin(name_of(one))]
    stated = _first_of_each([*required, *wanted])
    undeclared = uses.surely_by_tests | uses.by_code if guess else uses.surely_by_tests - uses.by_code
    guesses = [known.DISTRIBUTIONS[module] for module in undeclared if module in known.DISTRIBUTIONS]
    wanted += filter(None, (parse(name, declared.markers) for name in sorted({"pytest", *uses.plugins, *guesses})))
    chosen = _first_of_each(one for one in wanted if name_of(one) not in own)
    locked = _first_of_each(one for one in declared.of("pin") if name_of(one) not in own)
    pins = {name: one for name, one in locked.items() if not one.url}
    for group in (required, chosen.values(), pins.values()):
        _unpin_broken_pytest(group, declared.markers)
    source = declared.source
    return Needs(
        required=sorted({str(_sourced(one, source, locked)) for one in required}),
        wanted=sorted(str(_sourced(one, source, locked)) for one in chosen.values()),
        pins=sorted(f"{name}{pin.specifier}" for name, pin in pins.items()),
        options=list(dict.fromkeys(declared.indexes)),
        archives={name.rpartition("/")[2]: source.everything[source.from_root(name)].oid for name in declared.archives},
        declared={name: str(one) for name, one in stated.items() if name not in own},
    )


def _add_metadata(declared: Declared, metadata: Sequence[str], own: Collection[str]) -> list[Requirement]:
    """Sort the extras into tiers, and return what they hold. One may ask for others, as `tests = ["me[cli]"]` does."""
    markers = declared.markers
    extras: dict[str, list[Requirement]] = {}
    for name, lines in table(declared.source.toml("pyproject.toml"), "project", "optional-dependencies").items():
        extras[canonicalize_name(name)] = [one for line in strings(lines) if (one := parse(line, markers))]
    for line in metadata:
        names = re.findall(r"extra\s*==\s*['\"](.+?)['\"]", line)
        if not names and (one := parse(line, markers)) and not (one.url or "").startswith("file:"):
            declared.tiers.setdefault("core", []).append(one)
        for name in names:
            if one := parse(line, {**markers, "extra": name}):
                extras.setdefault(canonicalize_name(name), []).append(one)
    for name in extras:
        declared.ask_extras("stated" if ALL in declared.extras and not is_aside(name) else tier_of(name), [name])
    for _ in range(3):
        for tier in ("core", "stated", "test", "dev"):
            asked = [one for name, at in declared.extras.items() if at == tier for one in extras.get(name, ())]
            for one in (*declared.of(tier), *asked):
                declared.ask_extras(tier, one.extras if name_of(one) in own else ())
    for name, requirements in extras.items():
        tier_list = declared.tiers.setdefault(declared.extras.get(name, "other"), [])
        tier_list += requirements
    return [one for name, requirements in extras.items() if not is_aside(name) for one in requirements]


def _names(module: str) -> Iterator[str]:
    """The names under which a declared package may provide a module."""
    name = canonicalize_name(module)
    yield from (name, f"py{name}", f"python-{name}", f"{name}-py", f"{name}-binary", name.removeprefix("py"))
    yield known.DISTRIBUTIONS.get(module, name).partition("<")[0]


def _is_plugin(name: str) -> bool:
    return name.startswith("pytest-") and not known.NOT_FOR_TESTS.fullmatch(name)


def _first_of_each(requirements: Iterable[Requirement]) -> dict[str, Requirement]:
    """One requirement for each name: the first that says which version, with the extras of all."""
    found: dict[str, Requirement] = {}
    for one in requirements:
        first = found.setdefault(name_of(one), Requirement(str(one)))
        first.extras |= one.extras
        if not first.specifier and not first.url:
            first.specifier = one.specifier
    return found


def _unpin_broken_pytest(requirements: Iterable[Requirement], markers: Mapping[str, str]) -> None:
    python = Version(markers["python_version"])
    oldest = next((Version(pytest) for since, pytest in _OLDEST_PYTEST if python >= Version(since)), None)
    for one in requirements:
        if oldest and name_of(one) == "pytest" and not one.specifier.contains(oldest):
            bounds = [re.sub(r"\.\*$", "", s.version) for s in one.specifier if s.operator in ("<", "<=", "==", "~=")]
            if any(Version(bound) <= oldest for bound in bounds):
                one.specifier = Requirement(f"pytest>={oldest},<{oldest.major + 1}").specifier


def _sourced(requirement: Requirement, source: Source, locked: Mapping[str, Requirement]) -> Requirement:
    """The requirement, from where the lock file or else `tool.uv.sources` says."""
    if (pin := locked.get(name_of(requirement))) and pin.url:
        return pin
    at = table(source.toml("pyproject.toml"), "tool", "uv", "sources", requirement.name)
    revision = next((f"@{at[key]}" for key in ("rev", "tag", "branch") if key in at), "")
    url = f"git+{at['git']}{revision}" if "git" in at else at.get("url")
    return (parse(f"{requirement.name} @ {url}", {}) if url else None) or requirement
