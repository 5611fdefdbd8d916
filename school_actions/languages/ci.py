"""The commands by which a project says how it is set up and tested: its CI workflows, or else its Makefile.

Nothing is run here. Calls of `make` and of the repository's shell scripts are replaced by the commands in them.
"""

import contextlib
import functools
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from school_actions.core.errors import InputError
from school_actions.core.yaml_input import parse_yaml
from school_actions.repo.source import Source, dig, strings, table

UNKNOWN = "$UNKNOWN"  # stands for an expression of the workflow
_ON_CHANGES = {"push", "pull_request", "merge_group", "workflow_call"}
_OTHER_SYSTEM = re.compile(r"(?i)windows|macos")
# Jobs that try other versions than the project's own, or that do something else than test it.
_ASIDE = re.compile(
    r"(?i)(?<![a-z])(min(imum|imal)?|lowest|oldest|old|nightly|upstream|downstream|third|canary|pre|e2e|integration"
    r"|bench\w*|codspeed|fuzz\w*|docs?|release|publish|deploy|wheels?|pyodide|examples?)(?![a-z])"
)
_MAIN_JOBS = ("test", "tests", "unit", "unit-tests", "build", "ci", "main")
_KEYWORDS = {"then", "else", "do", "if", "time", "exec", "env", "xvfb-run", "{"}
_USUAL_TARGETS = ("install", "install-dev", "init", "setup", "deps", "dev", "develop", "test", "tests")
_DEEPEST = 4
_MOST_COMMANDS = 300  # of one job: scripts that each call another several times multiply
_LONGEST_SCRIPT = 20_000  # characters


@dataclass(frozen=True)
class ShellCommand:
    words: list[str]
    env: Mapping[str, str] = field(default_factory=dict)
    has_services: bool = False  # its job starts servers beside it


def jobs(source: Source) -> list[list[ShellCommand]]:
    """What each job runs in the project's folder, on Linux, when the code changes. The main job is first."""
    root, found = source.at(""), []
    for name, text in list(root.texts(root.named(r"^\.github/workflows/[^/]+\.ya?ml$"))):
        workflow = _parsed(text)
        if _ON_CHANGES.isdisjoint([*table(workflow, "on"), *strings(workflow, "on")]) or _ASIDE.search(name):
            continue
        for title, job in table(workflow, "jobs").items():
            elsewhere = _OTHER_SYSTEM.search("".join(strings(job, "runs-on"))) or _is_on_nightly(job)
            if not _ASIDE.search(str(title)) and not elsewhere:
                found.append((str(title).lower() not in _MAIN_JOBS, _job(source, workflow, job)))
    return [commands for _, commands in sorted(found, key=lambda job: job[0]) if commands]


def commands_in(source: Source, script: str) -> list[ShellCommand]:
    reader = _Reader(source)
    reader.read(script, {})
    return reader.commands


def usual_targets(source: Source) -> list[ShellCommand]:
    """The commands of the Makefile's targets that install and test."""
    return commands_in(source, f"make {' '.join(_USUAL_TARGETS)}")


@functools.lru_cache(maxsize=64)
def _parsed(text: str) -> dict[str, Any]:
    with contextlib.suppress(InputError):  # GitHub does not run such a file either
        return table(parse_yaml(text.encode(), "the workflow"))
    return {}


def _job(source: Source, workflow: Any, job: Any) -> list[ShellCommand]:
    reader = _Reader(source)
    folder = dig(job, "defaults", "run", "working-directory") or dig(workflow, "defaults", "run", "working-directory")
    for step in _steps(source, dig(job, "steps")):
        # A step for some cells of the matrix tries another system, or other versions.
        if re.search(r"matrix\.[\w.-]+\s*==|(?i:==\s*'(windows|macos))|\(matrix\.", str(dig(step, "if"))):
            continue
        env = table(workflow, "env") | table(job, "env") | table(step, "env")
        script = re.sub(r"\$\{\{.*?\}\}", UNKNOWN, "\n".join(strings(step, "run")))
        reader.folder = posixpath.normpath(str(dig(step, "working-directory") or folder or "."))
        reader.read(script, {str(name): _as_text(value) for name, value in env.items()})
    return [replace(command, has_services=bool(dig(job, "services"))) for command in reader.commands]


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else "" if value is None else str(value)


def _is_on_nightly(job: Any) -> bool:
    steps = job["steps"] if isinstance(dig(job, "steps"), list) else ()
    return any("@nightly" in f"{dig(step, 'uses')} @{dig(step, 'with', 'toolchain')}" for step in steps)


def _steps(source: Source, steps: Any) -> Iterator[Any]:
    """A job's steps, with those of the repository's own composite actions."""
    for step in steps if isinstance(steps, list) else ():
        yield step
        if (action := str(dig(step, "uses"))).startswith("./"):
            root = source.at("")
            inner = dig(_parsed(root.text(f"{action}/action.yml") or root.text(f"{action}/action.yaml")), "runs")
            yield from inner["steps"] if isinstance(dig(inner, "steps"), list) else ()


class _Reader:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.folder = source.path or "."  # from the repository's root
        self.commands: list[ShellCommand] = []
        self._seen = 0

    def read(self, script: str, env: Mapping[str, str], depth: int = 0) -> None:
        exported, start = dict(env), self.folder
        for words in _split(script[:_LONGEST_SCRIPT]):
            self._seen += 1
            if self._seen > _MOST_COMMANDS:
                break
            own = exported if words[0] == "export" else dict(exported)
            while words and (words[0] in (*_KEYWORDS, "export") or re.match(r"\w+=", words[0])):
                name, assigns, value = words.pop(0).partition("=")
                if assigns:
                    own[name] = value
            if words[:1] == ["cd"]:
                self.folder = posixpath.normpath(posixpath.join(self.folder, *words[1:2]))
            elif words and self.folder == (self.source.path or "."):
                self._take(words, own, depth)
        self.folder = start

    def _take(self, words: list[str], env: Mapping[str, str], depth: int) -> None:
        called = words[1] if words[0] in ("sh", "bash") and words[1:] else words[0]
        text = self.source.text(called) if "/" in called or called.endswith(".sh") else ""
        if words[0] == "make" and depth < _DEEPEST:
            for line in _recipes(self.source.text("Makefile"), words[1:], set()):
                self.read(line, env, depth + 1)
        elif depth < _DEEPEST and text and (called.endswith(".sh") or re.match(r"#!.*sh\b", text)):
            # Such scripts often put `${PREFIX}` in front of each program, for a virtual environment.
            self.read(re.sub(r"(?m)^\s*\"?\$\{\w+\}\"?(?=\w)", "", text), env, depth + 1)
        else:
            self.commands.append(ShellCommand(words, env))


def _split(script: str) -> Iterator[list[str]]:
    """The words of each simple command, up to any redirection."""
    for line in script.replace("\\\n", " ").splitlines():
        lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
        lexer.whitespace_split = True
        try:
            tokens = [*lexer, ";"]
        except ValueError:  # a quotation that goes on in the next line
            continue
        words: list[str] = []
        for token in tokens:
            if token.strip(";&|()") or not token:
                words.append(token)
                continue
            end = next((at for at, word in enumerate(words) if word.startswith((">", "<"))), len(words))
            if words[:end]:
                yield words[:end]
            words = []


def _recipes(makefile: str, targets: list[str], made: set[str]) -> Iterator[str]:
    """The lines that `make` would run for these targets, with the plain variables filled in."""
    text = makefile[:_LONGEST_SCRIPT].replace("\r\n", "\n").replace("\\\n", " ")
    variables = {"MAKE": "make", **dict(re.findall(r"(?m)^(\w+) *[:?]?= *(.*)", text))}
    for target in targets:
        rule = re.search(rf"(?m)^{re.escape(target)} *:(?!=)([^#\n]*).*\n((?:\t.*\n?|#.*\n|\n)*)", text)
        if target in made or not rule or len(made) > _MOST_COMMANDS:
            continue
        made.add(target)
        yield from _recipes(makefile, rule[1].split(), made)
        for line in re.findall(r"(?m)^\t[@+\s-]*(.*)", rule[2]):
            yield re.sub(r"\$[({](\w+)[)}]", lambda name: variables.get(name[1], UNKNOWN), line)
