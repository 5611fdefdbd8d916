"""Python: pytest, unittest and doctest; any build back end; requirements wherever projects declare them."""

import re
from collections.abc import Collection
from pathlib import PurePosixPath

from school_actions.languages.profile import Profile, Role, module_of

_TEST = re.compile(r"(?:(?:tests?|unittest)_.*|.*_tests?|tests?)\.py")
SETTINGS = (
    "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "conftest.py", "sitecustomize.py", "usercustomize.py",
)  # fmt: skip
_IMPORT = re.compile(r"(?m)^[ \t]*+(?:from +([\w.]++) *+)?import\b *+(\([^()]*+\)|(?:\\\n|[^\n#;])*+)")


def _role(path: PurePosixPath, general: Role, paths: Collection[str]) -> Role:
    if path.name in SETTINGS or path.suffix in (".pth", ".pyc"):
        return "support"
    if any(part.endswith((".dist-info", ".egg-info")) for part in path.parts):  # pytest loads plugins named there
        return "support" if path.name == "entry_points.txt" else "docs"
    if _TEST.fullmatch(path.name):
        return "test"
    return role_by_folder(path, paths) if general == "test" else _unless_shipped(general, path, paths)


def role_by_folder(path: PurePosixPath, paths: Collection[str]) -> Role:
    """The role of a file that has a test's name and holds no test."""
    among_tests = {"test", "tests", "testing"}.intersection(path.parts[:-1])
    return _unless_shipped("support", path, paths) if among_tests else "code"


def _unless_shipped(role: Role, path: PurePosixPath, paths: Collection[str]) -> Role:
    """`code` in a folder such as `django/test/`, which is a part of the package: it is there, and holds no test."""
    found = re.match(r"(.+)/tests?/", str(path))
    if role != "support" or not found or f"{found[1]}/__init__.py" not in paths:
        return role
    names = [other.rpartition("/")[2] for other in paths if other.startswith(found[0])]
    return "code" if len(names) > 1 and not any(map(_TEST.fullmatch, names)) else role


def _imports(importer: str, text: str, target: str, paths: Collection[str]) -> bool:
    module = module_of(target)
    for source, listed in _IMPORT.findall(text) if target.endswith(".py") else ():
        dots = len(source) - len(source.lstrip("."))
        base = [*(importer.split("/")[:-dots] if dots else ()), *filter(None, source.split("."))]
        names = re.findall(r"(?:^|[,(])[\s\\]*+([\w.]+)", re.sub(r"#.*", "", listed))
        for parts in filter(None, [tuple(base), *((*base, *name.split(".")) for name in names)]):
            # `import json` does not mean our `serializers/json.py`.
            top = not dots and "/".join([*module[: -len(parts)], "__init__.py"]) not in paths
            if parts == module or (top and module[-len(parts) :] == parts):
                return True
    return False


PROFILE = Profile(
    name="python",
    title="Python",
    grammars={".py": "python"},
    markers=("pyproject.toml", "setup.py", "setup.cfg", "requirements.txt", "tox.ini", "pytest.ini", "Pipfile"),
    programs=r"python[\d.]*|py\.?test|pip3?|uv|tox|nox|poetry|pdm|hatch|pipenv|coverage",
    chance=r"secrets|perf_counter|monotonic|\btime_ns\(",
    collected=r"(.*/)?(test_[^/]*|[^/]*_test|tests)\.py",
    new_test=lambda model, mark: f"test_{mark}.py",
    switched_off=r"@(?:[\w.]+\.)?skip\b",
    role=_role,
    imports=_imports,
    runs_anywhere=True,
    server=("python_jedi", "jedi-language-server"),
)
