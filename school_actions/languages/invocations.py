"""How a project's CI, Makefile and tox settings call a tool."""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator

from school_actions.languages import ci
from school_actions.repo.source import Source, dig, strings, table

_TARGETS = "make lint check typecheck type-check types format-check fmt-check format fmt vet clippy ci"
_LAUNCHERS = {"run", "exec", "-m", "uvx", "--", ci.UNKNOWN}
_TAKES_A_NAME = {"--with", "--from", "--group", "--only-group", "--extra", "-e"}


class Invocations:
    def __init__(self, source: Source) -> None:
        tox = re.findall(r"(?m)^commands *=(.*(?:\n[ \t]+.*)*)", source.text("tox.ini"))
        scripts = [_TARGETS, *(re.sub(r"\{posargs:?([^}]*)\}", r"\1", each) for each in tox)]
        scripts += _tox_in_toml(source)
        commands = [command for job in ci.jobs(source) for command in job]
        commands += [command for script in scripts for command in ci.commands_in(source, script)]
        self.commands = [command.words for command in commands]

    def of(self, tool: str, *, without: Collection[str] = ()) -> list[str] | None:
        """Return the distinct arguments with which a tool such as `ruff check` is called, or None if it never is.

        Arguments that cannot be known without running CI are left out, and so are the flags in `without`.
        """
        program, *first = tool.split()
        calls = []
        for words in self.commands:
            at = next((at for at, word in enumerate(words) if posixpath.basename(word) == program), None)
            if at is not None and _starts_at(words, at):
                rest = [word for word in words[at + 1 :] if not word.startswith("+")]  # `cargo +nightly fmt`
                if rest[: len(first)] == first and not {"--version", "--help"}.intersection(rest):
                    calls.append([word for word in rest[len(first) :] if word not in without])
        plain = [shlex.join(words) for words in calls if not re.search(r"[${`*]", " ".join(words))]
        return list(dict.fromkeys(plain))[:3] if calls else None


def _tox_in_toml(source: Source) -> Iterator[str]:
    """Yield the commands of tox's environments, without the words that tox fills in."""
    settings = source.toml("tox.toml") or table(source.toml("pyproject.toml"), "tool", "tox")
    for commands in (dig(each, "commands") for each in table(settings, "env").values()):
        for words in commands if isinstance(commands, list) else ():
            yield shlex.join(word for word in strings(words) if "{" not in word)


def _starts_at(words: list[str], at: int) -> bool:
    """Whether the word is the program that the command starts, and not something that it installs."""
    before = words[:at]
    if not before:
        return True
    return bool(_LAUNCHERS.intersection(before)) and "install" not in before and before[-1] not in _TAKES_A_NAME
