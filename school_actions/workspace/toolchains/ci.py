"""The versions of a tool on which a project's own workflows run its tests."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from school_actions.core import limits
from school_actions.repo.source import Source, dig, table
from school_actions.workspace.toolchains.model import Pin, Tool

_TESTS = re.compile(r"test|\b(?:tox|nox|verify|mvnw?|gradlew?)\b")
_EXPRESSION = re.compile(r"\$\{\{\s*(matrix|env)\.([\w.-]+)\s*\}\}")
_NUMBER = re.compile(r"v?\d+(?:\.\d+)*(?:\.x)*")
_MOVING = re.compile(r"stable|latest|current|node|lts/\*|\d?\.?x|\*")


def tested(source: Source, tool: Tool) -> list[Pin]:
    """List them, newest first. Previews are left out, and a moving name such as `stable` leaves the choice open."""
    root, pins = source.at(""), {}
    for name, text in root.texts(root.named(r"^\.github/workflows/[^/]+\.ya?ml$")):
        for word in _words(text, tool):
            version = tool.read(word)[: tool.line]
            if _MOVING.fullmatch(word) and len(version) < tool.line:
                return []
            if version and (_NUMBER.fullmatch(word) or _MOVING.fullmatch(word)):
                pins[version] = Pin(name, word, version, binding=False)
    return [pins[version] for version in sorted(pins, reverse=True)]


def _words(text: str, tool: Tool) -> Iterator[str]:
    if not tool.ci_input or len(text) > limits.CONFIG_BYTES:
        return
    try:
        workflow = yaml.load(text, yaml.BaseLoader)  # every value stays text, so that 3.10 is not 3.1
    except (yaml.YAMLError, RecursionError):  # GitHub does not run such a workflow either
        return
    for job in table(workflow, "jobs").values():
        steps = _listed(dig(job, "steps"))
        if not any(isinstance(run := dig(step, "run"), str) and _TESTS.search(run) for step in steps):
            continue
        for step in steps:
            given, uses = dig(step, "with", tool.ci_input), dig(step, "uses")
            if given is None and tool.ci_action and isinstance(uses, str):
                given = uses.partition(f"{tool.ci_action}@")[2]
            for line in given.splitlines() if isinstance(given, str) else ():
                yield from _values(line.strip(), job, workflow)


def _values(word: str, job: Any, workflow: Any) -> list[str]:
    """Return what a word stands for: itself, a variable's value, or each value of a matrix."""
    expression = _EXPRESSION.fullmatch(word)
    if not expression:
        return [word]
    key, *inner = expression[2].split(".")
    if expression[1] == "env":
        found = [dig(job, "env", key) or dig(workflow, "env", key)]
    else:
        matrix = table(job, "strategy", "matrix")
        added = [row for row in _listed(matrix.get("include")) if dig(row, "experimental") != "true"]
        found = [*_listed(matrix.get(key)), *(dig(row, key) for row in added)]
    return [value for each in found if isinstance(value := dig(each, *inner), str)]


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
