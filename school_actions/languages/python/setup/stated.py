"""What the project's own commands, in its CI or its Makefile, say of how it is installed and tested."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from school_actions.languages import ci
from school_actions.languages.ci import ShellCommand
from school_actions.repo.source import Source

ALL = ":all"  # every extra, or every group
DEFAULT = ":default"  # the groups that uv installs unasked
_MANAGERS = ("uv", "poetry", "pdm", "pipenv", "hatch", "rye")
_STARTS_TESTS = ("pytest", "py.test", "unittest", "tox", "nox", "test")
# The options that take a value, of the programs that start another.
_WITH_VALUE = {
    "--group", "--only-group", "--no-group", "--extra", "--no-extra", "--with", "--with-requirements", "--python", "-p",
    "--package", "--resolution", "--source", "--include", "--omit", "--rcfile", "--data-file", "--context", "-W", "-X",
}  # fmt: skip
_PIP_WITH_VALUE = {"--python", "-p", "--no-binary", "--only-binary", "--upgrade-strategy", "--group", "--extra"}
_IN_A_FILE = {"-r", "--requirement", "-c", "--constraint"}


def jobs_that_test(source: Source) -> list[list[ShellCommand]]:
    """The CI jobs that run Python's tests, the main one first. If there is none, the Makefile stands for one."""

    def tests(command: ShellCommand) -> bool:
        words = program_of(command.words)
        return bool(words) and (words[0] in _STARTS_TESTS or is_django(source, words))

    return [job for job in ci.jobs(source) if any(map(tests, job))] or [ci.usual_targets(source)]


def program_of(words: Sequence[str]) -> list[str]:
    """A command without what only starts it: `uv run coverage run -m pytest -q` is `pytest -q`."""
    rest = list(words)
    while rest:
        name = posixpath.basename(rest[0])
        if name in (*_MANAGERS, "coverage") and rest[1:2] == ["run"]:
            del rest[:2]
        elif re.fullmatch(r"python[\d.]*|uvx", name) or rest[:2] == ["hatch", "test"]:
            del rest[0]
        else:
            return rest if name.endswith(".py") else [name, *rest[1:]]
        while rest and rest[0].startswith("-"):
            del rest[: 2 if rest[0] in _WITH_VALUE else 1]
    return []


def is_django(source: Source, words: Sequence[str]) -> bool:
    """Whether a command starts Django's own test runner."""
    if words[0] in ("django", "django-admin") or words[0].endswith("manage.py"):
        return list(words[1:2]) == ["test"]
    script = source.text(words[0]) if words[0].endswith(".py") else ""
    starts = re.search(r"get_runner|DiscoverRunner|(execute_from_command_line|call_command)", script)
    return bool(starts and "pytest" not in script and (not starts[1] or re.search(r"""['"]test['"]""", script)))


def installed(source: Source) -> Iterator[tuple[str, str]]:
    """What the main job installs: each a `line` of a requirements file, an `extra` or a `group`."""
    for words in (command.words for command in jobs_that_test(source)[0]):
        program = program_of(words)
        pip = program[1:] if program[:1] == ["uv"] else program
        if pip[:1] in (["pip"], ["pip3"]) and pip[1:2] in (["install"], ["sync"]):
            yield from _flags(pip)
            yield from _pip_lines(pip[2:] if pip[1] == "install" else [f"-r{name}" for name in pip[2:]])
        elif words[:2] in (["uv", "sync"], ["uv", "run"]):
            own = words[: len(words) - len(program) + 1] if words[1] == "run" else words
            if not {"--no-dev", "--no-default-groups", "--only-group"}.intersection(own):
                yield "group", DEFAULT
            yield from _flags(own)
        elif program[:1] in (["poetry"], ["pdm"]) and program[1:2] in (["install"], ["sync"]):
            yield "group", ALL
            yield from _flags(program)


def _flags(words: Sequence[str]) -> Iterator[tuple[str, str]]:
    """PDM's `-G` names an extra or a group, and `--with` a group for Poetry but a package for uv."""
    spelled = [part for word in words for part in re.sub(r"^(--[\w-]+)=|^(-G)(?=.)", r"\1\2\n", word).split("\n")]
    for flag, value in zip(spelled, [*spelled[1:], ""], strict=True):
        names = re.split(r"[,\s]+", value)
        if flag in ("--all-extras", "--all-groups"):
            yield flag[6:-1], ALL
        elif flag == "--with" and words[0] == "uv":
            yield "line", value
        if flag in ("--extra", "--extras", "-E", "-G", "-dG"):
            yield from (("extra", name) for name in names)
        if flag in ("--group", "--only-group", "--with", "-G", "-dG"):
            yield from (("group", name) for name in names)


def _pip_lines(arguments: Sequence[str]) -> Iterator[tuple[str, str]]:
    """An address is left out: CI installs from one to try what is not yet released."""
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before in _IN_A_FILE:
            yield "line", f"{before} {word}"
        elif "://" not in word and before not in _PIP_WITH_VALUE and not re.fullmatch(r"-[rce]|-[^rc].*", word):
            yield "line", word
