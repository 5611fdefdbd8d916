"""Which Python a project asks for, and where machines keep theirs."""

import re

from packaging.specifiers import InvalidSpecifier, SpecifierSet

from school_actions.languages.python.setup.manifests import poetry_range
from school_actions.repo.source import Source, dig
from school_actions.sandbox import system
from school_actions.workspace.toolchains import pin_files
from school_actions.workspace.toolchains.model import Pin, Range, Tool

_OLDEST = (3, 8)  # on which the recorder of test results runs
_PROGRAMS = "python3.*[0-9]"


def _pin(source: Source) -> Pin | None:
    found = pin_files.named(source, (".python-version",), "python")
    if found is None:
        return None
    pin = pin_files.numbered(found[0], re.sub(r"^(?:cpython|python)[-@]?", "", found[1]))
    return pin if pin.version == (3,) or pin.version >= _OLDEST else Pin(*found, binding=False)


def _range(source: Source) -> Range:
    manifest = source.toml("pyproject.toml")
    poetry = poetry_range(str(dig(manifest, "tool", "poetry", "dependencies", "python") or ""))
    said = {"pyproject.toml": str(dig(manifest, "project", "requires-python") or poetry)}
    for name in ("setup.cfg", "setup.py"):
        if found := re.search(r"python_requires\s*=\s*['\"]?([<>=!~][^'\"\n]*)", source.text(name)):
            said[name] = found[1]
    for name, text in said.items():
        try:
            if text:
                return Range(source.from_root(name), text, [SpecifierSet(text) & ">=3.8"])
        except InvalidSpecifier:  # the installer names it
            continue
    return Range("The gate", "3.8 or newer", [SpecifierSet(">=3.8")])


PYTHON = Tool(
    title="Python",
    package="python",
    ask=("python3", "--version"),
    default=lambda environ: system.python_program(),
    others=(
        f"$RUNNER_TOOL_CACHE/Python/3.*/*/bin/{_PROGRAMS}",
        f"$PYENV_ROOT/versions/3.*/bin/{_PROGRAMS}",
        f"~/.pyenv/versions/3.*/bin/{_PROGRAMS}",
        f"$UV_PYTHON_INSTALL_DIR/cpython-3.*/bin/{_PROGRAMS}",
        f"~/.local/share/uv/python/cpython-3.*/bin/{_PROGRAMS}",
        f"/usr/local/bin/{_PROGRAMS}",
        f"/usr/bin/{_PROGRAMS}",
    ),
    parts=("bin", "lib", "lib64", "include", "ssl"),
    line=2,
    usual=(3, 12),
    pin=_pin,
    range=_range,
    guard=r"version_info(?:\[:2\])? *(?:<|>=) *\((3), *(\d{1,2})\b",
    ci_input="python-version",
)


def tools(source: Source) -> list[Tool]:
    return [PYTHON]
