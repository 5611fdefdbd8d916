"""What `npm test` comes to, as a list of plain commands without those that lint, audit or publish."""

import fnmatch
import itertools
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from school_actions.languages.node.npm_workspaces import Members, call_in
from school_actions.repo.source import table

TEST_FILE = re.compile(r"(?i)(?:^|[/._-])(?:tests?|specs?)(?:[/._-].*)?\.[cm]?[jt]sx?$")
_STEP = re.compile(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\([^()]*\)|`[^`]*`|(?<!&)&(?!&)|[^;&\n])+""")
_COMPOUND = re.compile(r"(?:^|[;&|]\s*)(?:if|for|while|case|\{)\s")
_VARIABLES = r"""(?P<variables>(?:\w+=(?:'[^']*'|"[^"]*"|\S)*\s+)*)"""
_START = rf"(?:cross-env\s+|env\s+)?{_VARIABLES}"
_CALL = re.compile(
    rf"{_START}(?:(?:nyc|c8)\s+(?:-\S+\s+(?:[\w.]+\s+)??)*)?(?!bun\s+(?:test|build)\b)(?:(?:npm|pnpm|yarn|bun)\s+(?:(?:-s|--silent)\s+)?"
    r"(?:run(?:-script)?\s+)?|node\s+--run[ =])(?:(?:-s|--silent)\s+)?(?P<name>\w[\w:.-]*)"
    r"(?:\s+(?:-s|--silent|--if-present))*(?:\s+--(?:\s+(?P<more>.*))?|(?P<pipe>\s*\|.*))?"
)
_SEVERAL = re.compile(r"(?:npm-run-all2?|run-s|run-p)\s+(.*)")
_BY_REGEX = re.compile(r"""pnpm\s+(?:-\S+\s+)*run\s+(?:-\S+\s+)*["']?/([\w^$.*+?:|()!\\\[\]-]{1,100})/["']?""")
_PROGRAM = (
    rf"{_START}(?:(?:npx|bunx)\s+(?:-\S+\s+)*|(?:pnpm|yarn|bun)\s+(?:(?:exec|run)\s+)?)?(?:\S*node_modules/\.bin/)?"
)
_TSC = re.compile(rf"{_PROGRAM}tsc(?:[\s)]|$)")
_OWN_PROGRAMS = 'PATH="$PWD/node_modules/.bin:$PATH"; '
_IN_MEMBER = re.compile(rf"(?s)\(cd (.*?) \|\| exit; {re.escape(_OWN_PROGRAMS)}(.*)\)")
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
    r"|(?:react-scripts|npm|pnpm|yarn|bun|turbo|lerna|make)\b.*\btest)(?![\w-])"
)
_DEEPEST = 8
_MOST_CHOICES = 4
_MOST_CALLS = 500  # scripts that each call another several times multiply


@dataclass(frozen=True)
class _Scope:
    """Where a command runs, and the scripts that led to it."""

    scripts: Mapping[str, str]
    members: Members
    above: tuple[str, ...] = ()
    calls: Iterator[int] = field(default_factory=itertools.count)


def steps(command: str, manifest: Mapping[str, Any], members: Members | None = None) -> list[str]:
    """With a workspace's `members`, a command for several of them becomes the steps of each."""
    return list(_expand(command, _Scope(_scripts(manifest), members or {})))


def in_member(step: str) -> tuple[str, str]:
    """The folder of the workspace's package in which a step runs, or "", and the command itself."""
    found = _IN_MEMBER.fullmatch(step)
    return (shlex.split(found[1])[0], found[2]) if found else ("", step)


def runs_tests(step: str) -> bool:
    bare = in_member(step)[1]
    return bool(_RUNS_TESTS.search(bare)) and not bare.startswith("echo")


def is_tsc(step: str) -> bool:
    return bool(_TSC.match(in_member(step)[1]))


def _scripts(manifest: Mapping[str, Any]) -> dict[str, str]:
    return {name: text for name, text in table(manifest, "scripts").items() if isinstance(text, str)}


def _expand(command: str, scope: _Scope) -> Iterator[str]:
    parts = [command] if _COMPOUND.search(command) else _STEP.findall(command)
    for step in filter(None, map(str.strip, parts)):
        call = _CALL.fullmatch(step)
        if scope.members and (shared := call_in(step, scope.members)):
            yield from _in_members(shared[0], replace(scope, members=shared[1]))
        elif call and (name := {"t": "test"}.get(call["name"], call["name"])) in scope.scripts:
            yield from (_given(call["variables"], each) for each in _script(name, call["more"] or "", scope))
        elif several := _SEVERAL.fullmatch(step):
            for pattern in (word.strip("\"'") for word in several[1].split() if not word.startswith("-")):
                for name in fnmatch.filter(scope.scripts, pattern):
                    yield from _script(name, "", scope)
        elif regex := _BY_REGEX.fullmatch(step):
            for name in _matching(regex[1], scope.scripts):
                yield from _script(name, "", scope)
        elif step.startswith("cd "):
            scope = replace(scope, scripts={}, members={})  # those of another folder are not known
            yield step
        elif not _CHECKER.match(step) and not re.fullmatch(r"exit(\s+\d+)?", step):
            yield step


def _matching(regex: str, names: Iterable[str]) -> list[str]:
    """The scripts that `pnpm run /REGEX/` runs. A patch may write the regex, so one that could stall matches none."""
    if re.search(r"\)[*+]", regex) or len(re.findall(r"[*+?|]", regex)) > _MOST_CHOICES:
        return []
    try:
        return [name for name in names if re.search(regex, name[:60])]
    except re.error:
        return []


def _given(variables: str, step: str) -> str:
    """The shell takes no variables in front of a bracket."""
    return f"(export {variables.strip()}; {step[1:]}" if variables and step.startswith("(") else variables + step


def _script(name: str, more: str, scope: _Scope) -> Iterator[str]:
    above, scripts = scope.above, scope.scripts
    if name in above or len(above) > _DEEPEST or (above and _NOT_TESTS.search(name)):
        return
    if next(scope.calls) >= _MOST_CALLS:
        return
    scope = replace(scope, above=(*above, name))
    for text in (scripts.get(f"pre{name}", ""), f"{scripts[name]} {more}"):
        found = list(_expand(text, scope))
        yield from [f"({'; '.join(found)})"] if any(step.startswith("cd ") for step in found) else found
    after = _expand(scripts.get(f"post{name}", ""), scope)
    yield from (step for step in after if runs_tests(step) and not step.startswith(("(", "npm")))


def _in_members(name: str, scope: _Scope) -> Iterator[str]:
    """The package managers stop at the first package that fails, and Turborepo hides variables and caches results."""
    for folder, manifest in scope.members.items():
        if name in (scripts := _scripts(manifest)) and not (scope.above and _NOT_TESTS.search(name)):
            found = list(_script(name, "", _Scope(scripts, {})))
            for step in ["; ".join(found)] if any(each.startswith("export ") for each in found) else found:
                yield f"(cd {shlex.quote(f'./{folder}')} || exit; {_OWN_PROGRAMS}{step})"
