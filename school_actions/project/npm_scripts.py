"""What `npm test` comes to, as a list of plain commands without those that lint, audit or publish."""

import fnmatch
import itertools
import re
from collections.abc import Iterator, Mapping
from typing import Any

from school_actions.project.source import table

_STEP = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\([^()]*\)|`[^`]*`|(?<!&)&(?!&)|[^;&\n])+""")
_COMPOUND = re.compile(r"(?:^|[;&|]\s*)(?:if|for|while|case|\{)\s")
_VARIABLES = r"""(?P<variables>(?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s+)*)"""
_START = rf"(?:cross-env\s+|env\s+)?{_VARIABLES}"
_CALL = re.compile(
    rf"{_START}(?:(?:nyc|c8)\s+(?:-\S+\s+(?:[\w.]+\s+)??)*)?(?:(?:npm|pnpm|yarn)\s+(?:(?:-s|--silent)\s+)?"
    r"(?:run(?:-script)?\s+)?|node\s+--run[ =])(?:(?:-s|--silent)\s+)?(?P<name>\w[\w:.-]*)"
    r"(?:\s+(?:-s|--silent|--if-present))*(?:\s+--(?:\s+(?P<more>.*))?|(?P<pipe>\s*\|.*))?"
)
_SEVERAL = re.compile(r"(?:npm-run-all2?|run-s|run-p)\s+(.*)")
_PROGRAM = rf"{_START}(?:npx\s+(?:-\S+\s+)*)?(?:\S*node_modules/\.bin/)?"
_CHECKER = re.compile(
    rf"{_PROGRAM}(?:\w*lint[\w-]*|(?:semi|ts-)?standard\w*|xo|jshint|jscs|prettier|biome|tsd|tstyche|attw|aud|evalmd"
    r"|editorconfig-\w+|nsp|snyk|codecov|coveralls|covert|knip|depcheck|dependency-check|installed-check|flow|zuul"
    r"|airtap|karma|testling|playwright|es-shim-api|safe-publish-latest|license-checker|licensee|cspell|remark"
    r"|npm(?:@\S+|@'[^']*')?\s+(?:audit|ls|install|i|ci|outdated)|'npm@[^']*'|(?:yarn|pnpm)\s+audit"
    r"|(?:nyc|c8|istanbul)\s+(?:report|check-coverage)|tsc\b.*--noEmit)(?:\s|$)"
)
_NOT_TESTS = re.compile(
    r"(?i)(?:^|[:_-])(?:\w*lint|audit|format|prettier|types?|typescript|typecheck|browsers?)(?:$|:)"
)
_RUNS_TESTS = re.compile(
    r"(?<![\w.-])(?:jest|vitest|_?mocha|tape?|borp|ava|uvu|jasmine|--test|(?:node|tsx|ts-node)\s.*(?:test|spec)\w*"
    r"|(?:react-scripts|npm|pnpm|yarn|turbo|lerna|make)\b.*\btest)(?![\w-])"
)
_DEEPEST = 8
_MOST_CALLS = 500  # scripts that each call another several times multiply


def steps(command: str, manifest: Mapping[str, Any]) -> list[str]:
    scripts = {name: text for name, text in table(manifest, "scripts").items() if isinstance(text, str)}
    return list(_expand(command, scripts, (), itertools.count()))


def runs_tests(step: str) -> bool:
    return bool(_RUNS_TESTS.search(step)) and not step.startswith("echo")


def _expand(command: str, scripts: Mapping[str, str], above: tuple[str, ...], calls: Iterator[int]) -> Iterator[str]:
    parts = [command] if _COMPOUND.search(command) else _STEP.findall(command)
    for step in filter(None, map(str.strip, parts)):
        if (call := _CALL.fullmatch(step)) and (name := {"t": "test"}.get(call["name"], call["name"])) in scripts:
            called = _script(name, call["more"] or "", scripts, above, calls)
            yield from (call["variables"] + each for each in called)
        elif several := _SEVERAL.fullmatch(step):
            for pattern in (word.strip("\"'") for word in several[1].split() if not word.startswith("-")):
                for name in fnmatch.filter(scripts, pattern):
                    yield from _script(name, "", scripts, above, calls)
        elif step.startswith("cd "):
            scripts = {}  # those of another folder are not known
            yield step
        elif not _CHECKER.match(step) and not re.fullmatch(r"exit(\s+\d+)?", step):
            yield step


def _script(
    name: str, more: str, scripts: Mapping[str, str], above: tuple[str, ...], calls: Iterator[int]
) -> Iterator[str]:
    if name in above or len(above) > _DEEPEST or (above and _NOT_TESTS.search(name)) or next(calls) >= _MOST_CALLS:
        return
    above = (*above, name)
    for text in (scripts.get(f"pre{name}", ""), f"{scripts[name]} {more}"):
        found = list(_expand(text, scripts, above, calls))
        yield from [f"({'; '.join(found)})"] if any(step.startswith("cd ") for step in found) else found
    after = _expand(scripts.get(f"post{name}", ""), scripts, above, calls)
    yield from (step for step in after if runs_tests(step) and not step.startswith(("(", "npm")))
