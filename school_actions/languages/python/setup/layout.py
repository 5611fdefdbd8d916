"""Where a Python project keeps its code and its tests."""

import re

from school_actions.repo.source import Source, dig, strings, table

_SETTINGS = ("pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml", "tox.ini", "setup.cfg")


def pytest_settings(source: Source) -> str:
    """The text of pytest's own settings, wherever they are."""
    found = [str(table(source.toml("pyproject.toml"), "tool", "pytest") or "")]
    for name in _SETTINGS[1:]:
        found += re.findall(r"(?ms)^\[(?:tool:)?pytest\]\s*$(.*?)(?=^\[|\Z)", source.text(name))
    return "\n".join(found)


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
