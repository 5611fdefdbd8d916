"""Runs inside the sandbox, offline, in a checkout, on Python 3.8 or newer and beside the tool: `ask_tool.py TOOL`.

It prints, as JSON, what the tool makes of the project's settings. See `Report` for the keys.
"""

from __future__ import annotations

import contextlib
import importlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

PYTHON_FACTOR = re.compile(r"(?:^|-)(?:py)?3\.?(\d+)(?=-|$)")
# Environments that try other versions than the project's own, or that do something else than test it.
ASIDE = re.compile(
    r"(?<![a-z])(latest|\w*main|\w*master|dev(el)?|pre|min\w*|low\w*|old\w*|lint|mypy|pyright|typ\w+|docs?|no\w+)(?![a-z])"
)


def from_tox() -> dict[str, Any]:
    """The newest of the listed environments for this Python. The command line would first fetch tox's plugins."""
    setup_state = importlib.import_module("tox.run").setup_state

    def rank(name: str) -> tuple[bool, list[int], int]:
        python = PYTHON_FACTOR.search(name)
        ours = bool(python and int(python[1]) == sys.version_info[1])
        return ours, [int(number) for number in re.findall(r"\d+", name)], -len(name)

    listed = setup_state(["config"]).conf.core["env_list"].envs
    usual = [name for name in listed if PYTHON_FACTOR.search(name) or re.match(r"(py3?|tests?|unit)(-|$)", name)]
    name = max((name for name in usual if not ASIDE.search(name)), key=rank, default="py")
    settings = setup_state(["config", "-e", name]).envs[name].conf
    report = {"needs": settings["deps"].lines() if "deps" in settings else []}
    for key, theirs in (("extras", "extras"), ("groups", "dependency_groups")):
        report[key] = sorted(settings[theirs]) if theirs in settings else []
    with contextlib.suppress(Exception):  # a command may name an interpreter that is not here
        if Path(settings["change_dir"]) == Path.cwd():
            variables = settings["set_env"]
            assigned = [f"{key}={variables.load(key)}" for key in variables if not key.startswith("TOX_")]
            report["commands"] = [shlex.join([*assigned, *command.args]) for command in settings["commands"]]
    return report


def from_hatch() -> dict[str, Any]:
    """The environment that is named for tests, else the default one."""
    said = subprocess.run([sys.executable, "-m", "hatch", "env", "show", "--json"], stdout=subprocess.PIPE, check=True)
    environments = {name.partition(".")[0]: keys for name, keys in json.loads(said.stdout).items()}
    files = [Path(name) for name in ("pyproject.toml", "hatch.toml")]
    if not any("hatch-test" in file.read_text(encoding="utf-8") for file in files if file.exists()):
        environments.pop("hatch-test", None)  # Hatch has one whether the project uses it or not
    keys = next(environments[name] for name in ("hatch-test", "test", "tests", "default") if name in environments)
    scripts = keys.get("scripts", {})
    return {
        "needs": [*keys.get("dependencies", ()), *keys.get("extra-dependencies", ())],
        "extras": keys.get("features", []),
        "groups": keys.get("dependency-groups", []),
        "commands": scripts.get("test") or scripts.get("run") or [],
    }


def from_poetry() -> dict[str, Any]:
    package = importlib.import_module("poetry.core.factory").Factory().create_poetry(Path.cwd()).package
    groups = {}
    for name in package.dependency_group_names(include_optional=True):
        wanted = [one for one in package.dependency_group(name).dependencies if one.in_extras or not one.is_optional()]
        groups[name] = list(map(requirement, wanted))
    return {"metadata": groups.pop("main", []), "defined": groups}


def requirement(dependency: Any) -> str:
    """A dependency of Poetry's in the standard form, which has no alternatives: the newest range stands for them."""
    if dependency.is_directory() or dependency.is_file():
        return f"./{os.path.relpath(dependency.full_path)}"
    if " || " in dependency.base_pep_508_name:
        dependency = dependency.with_constraint(dependency.constraint.ranges[-1])
    return str(dependency.to_pep_508())


if __name__ == "__main__":
    answer = {"tox": from_tox, "hatch": from_hatch, "poetry": from_poetry}[sys.argv[1]]()
    print("\n" + json.dumps(answer).replace(os.getcwd(), "."))
