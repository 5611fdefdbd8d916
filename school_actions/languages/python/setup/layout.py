"""Where a Python project keeps its code and its tests."""

import re
import shlex

from school_actions.repo.source import Source, dig, strings, table

_PYTEST = "python -m pytest"
_USUAL_TESTS = r"(^|/)(test_[^/]*|[^/]*_test)\.py$"
_NOT_CODE = r"(^|/)(\.[^/]*|docs?|examples?|scripts|tools|benchmarks?|tests?|testing)/|(^|/)(setup|conf|noxfile)\.py$"
_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")


def pytest_settings(source: Source) -> str:
    """The text of pytest's own settings, wherever they are."""
    found = [str(table(source.toml("pyproject.toml"), "tool", "pytest") or "")]
    for name in _SETTINGS[1:]:
        found += re.findall(r"(?ms)^\[(?:tool:)?pytest\]\s*$(.*?)(?=^\[|\Z)", source.text(name))
    return "\n".join(found)


def test_command(source: Source) -> str | None:
    """pytest runs unittest's tests and doctests too, and is told about those that it would not find itself."""
    code = [name for name in source.named(r"\.py$") if not re.search(_NOT_CODE, name)]
    settings = pytest_settings(source)
    if "python_files" in settings or "--doctest" in settings:
        return _PYTEST
    usual = source.named(_USUAL_TESTS)
    odd = source.named(r"(?i)(^|/)(tests?/(.*/)?[^/]*|[^/]*tests?|test[^/]*)\.py$")
    odd = [name for name in odd if not re.search(_USUAL_TESTS + r"|(^|/)(conftest|__main__)\.py$", name)]
    defines = re.compile(r"(?m)^\s*(async )?def test")
    odd = [name for name, text in source.texts(odd) if defines.search(text)]
    if usual:  # beside tests with the usual names, others are more often samples and mix-ins than tests
        odd = [name for name in odd if re.search(r"(^|/)tests\.py$|^test\.py$", name)]
    if odd:
        patterns = ["test_*.py", "*_test.py", *sorted({_pattern(name) for name in odd})]
        return f"{_PYTEST} -o {shlex.quote('python_files=' + ' '.join(patterns))}"
    if usual:
        return _PYTEST
    if examples := [name for name, text in source.texts(code) if re.search(r"(?m)^\s*>>> ", text)]:
        return f"{_PYTEST} --doctest-modules {shlex.join(sorted({name.split('/')[0] for name in examples}))}"
    # With no test yet, a patch can still bring the first one.
    return _PYTEST if code and (settings.strip() or is_package(source) or source.named(r"^tests?/.*\.py$")) else None


def _pattern(name: str) -> str:
    """A pattern that also covers a new test file named in the same manner."""
    folder, _, file = name.rpartition("/")
    if re.search(r"(^|/)tests?$", folder):
        return f"{folder.rpartition('/')[2]}/*.py"
    return "test*.py" if file.startswith("test") else file


def is_package(source: Source) -> bool:
    manifest = source.toml("pyproject.toml")
    if False in (dig(manifest, "tool", "uv", "package"), dig(manifest, "tool", "poetry", "package-mode")):
        return False
    declared = dig(manifest, "project", "name") or dig(manifest, "tool", "poetry", "name") or "build-system" in manifest
    return bool(declared) or "setup(" in source.text("setup.py") or "[metadata]" in source.text("setup.cfg")


def import_roots(source: Source) -> list[str]:
    """The folders from which the project's code is imported, when no build back end says."""
    manifest = source.toml("pyproject.toml")
    named = strings(manifest, "tool", "setuptools", "packages", "find", "where")
    named += strings(manifest, "tool", "setuptools", "package-dir", "")
    folders = [folder for folder in dict.fromkeys([*named, "src", "lib"]) if f"{folder}/__init__.py" not in source]
    return [*(folder for folder in folders if source.named(rf"^{re.escape(folder)}/.*\.py$")), "."]
