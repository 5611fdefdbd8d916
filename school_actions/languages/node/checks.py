"""The lint, format and type scripts of `package.json`, and the steps of the test script that run no tests."""

import json
import re
import shlex
from collections.abc import Iterator

from school_actions.core import globs
from school_actions.languages.base import Edit
from school_actions.languages.node import npm_scripts
from school_actions.repo.source import Source, table
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check
from school_actions.workspace.setup import SetUp

_NAMED_A_CHECK = re.compile(
    r"(?i)(?:(?:test|tests|check|ci)[:-])?(?:(?:es|style)?lint|format|fmt|prettier|types?|type-?check|typescript|tsc|tsd)"
    r"(?:[:-](?!fix|write|watch|staged|build|gen)[\w-]+)?|check"
)
_CHECKER = re.compile(
    r"(?:npx |pnpm (?:exec )?|yarn )?"
    r"(?:\w*lint[\w-]*|(?:semi|ts-)?standard|xo|jshint|prettier|biome|tsd|tstyche|knip|flow|tsc\b.*--noEmit)(?: |$)"
)
_NEVER_ENDS_OR_REWRITES = re.compile(r"--watch|--fix\b|--write\b|--apply\b|prettier.* -w\b|lint-staged")
_SETTINGS = (
    ".eslintrc*", ".eslintignore", "eslint.config.*", ".prettierrc*", ".prettierignore", "prettier.config.*",
    "biome.json*", "tsconfig*.json", "jsconfig.json", ".oxlintrc.json", "xo.config.*", ".xo-config*", ".stylelintrc*",
)  # fmt: skip
_SETTINGS_KEYS = ("scripts", "eslintConfig", "eslintIgnore", "prettier", "xo", "standard", "tsd")


def checks(setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
    return list(_declared(setup.base, setup.project.test)) if configured is None else configured, CommandEnv()


def _declared(base: Source, test: str) -> Iterator[Check]:
    scripts = {
        name: text for name, text in table(base.json("package.json"), "scripts").items() if isinstance(text, str)
    }
    manager = "yarn" if ".yarnrc.yml" in base else "bun" if base.named(r"^bun\.lockb?$") else "npm"
    names = [name for name in scripts if _NAMED_A_CHECK.fullmatch(name) and not npm_scripts.runs_tests(scripts[name])]
    reading = [name for name in names if not _rewrites(name, scripts, set())]
    for name in reading:
        if not any(name in _calls(scripts[other], scripts) for other in reading if other != name):
            yield Check(name, f"{manager} run {shlex.quote(name)}")
    # A formatter that only has a script to rewrite files is asked whether it would.
    for name in names if not any("prettier" in scripts[name] for name in reading) else ():
        if re.fullmatch(r"prettier [^&|;]*", scripts[name]) and name not in reading:
            yield Check(name, re.sub(r" (?:--write|-w)\b", " --check", scripts[name]))
    texts = [test, *(scripts.get(name, "") for name in ("pretest", "test", "posttest"))]
    for step in dict.fromkeys(step.strip() for text in texts for step in re.split(r"&&|;", text)):
        if _CHECKER.match(step) and step not in map(scripts.get, reading):
            yield Check(step.split()[0], step)


def _calls(text: str, scripts: dict[str, str]) -> list[str]:
    """Return the scripts that a script starts."""
    return [name for name in re.findall(r"\b(?:run|yarn|pnpm) +(?:-\S+ +)*([\w:-]+)", text) if name in scripts]


def _rewrites(name: str, scripts: dict[str, str], seen: set[str]) -> bool:
    seen.add(name)
    inner = [other for other in _calls(scripts[name], scripts) if other not in seen]
    return bool(_NEVER_ENDS_OR_REWRITES.search(scripts[name])) or any(_rewrites(each, scripts, seen) for each in inner)


def with_base_settings(edit: Edit) -> bytes | None:
    if edit.path.rpartition("/")[2] != "package.json" or not (edit.old and edit.new):
        return edit.old if globs.matches(edit.path, _SETTINGS) else edit.new
    try:
        old, new = table(json.loads(edit.old)), table(json.loads(edit.new))
    except (ValueError, RecursionError):
        return edit.new
    if all(old.get(key) == new.get(key) for key in _SETTINGS_KEYS):
        return edit.new
    # In the base's order and indentation, since a formatter reads this file too.
    merged = {key: (old if key in _SETTINGS_KEYS else new).get(key) for key in {**old, **new}}
    indent = re.search(rb"\n([ \t]+)", edit.old)
    kept = {key: value for key, value in merged.items() if value is not None}
    return json.dumps(kept, indent=indent[1].decode() if indent else None, ensure_ascii=False).encode() + b"\n"
