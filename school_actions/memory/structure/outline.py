"""The definitions of one file.

tree-sitter runs in a process of its own, because on some ambiguous code it runs for minutes and cannot be interrupted.
"""

import contextlib
import json
import subprocess
from dataclasses import dataclass
from typing import Any

from school_actions.host.process import own_module
from school_actions.languages.parsed.syntax import Grammar

_FAILURES = 3  # after which no more is parsed


@dataclass(frozen=True)
class Symbol:
    name: str
    owner: str  # the class, type or module round it
    line: int  # from 1
    last_line: int
    start: int  # in bytes
    end: int
    signature: str  # empty for a value, which may be a secret
    scope: bool  # it holds other symbols

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name


class Outliner:
    """What a broken file still defines is found too. One that defeats the parser gives nothing. Close it after use."""

    def __init__(self) -> None:
        self._failures = 0
        self._worker: subprocess.Popen[bytes] | None = _start()  # now, so that it loads while files are scanned

    @property
    def gave_up(self) -> bool:
        return self._failures >= _FAILURES

    def symbols(self, language: Grammar, data: bytes) -> list[Symbol]:
        return [Symbol(**fields) for fields in self._ask(language, data)]

    def close(self) -> None:
        if self._worker:
            self._worker.kill()
            with contextlib.suppress(BrokenPipeError), self._worker:
                self._worker = None

    def _ask(self, language: Grammar, data: bytes) -> list[Any]:
        if self.gave_up:
            return []
        worker = self._worker = self._worker or _start()
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(f"{language} {len(data)}\n".encode() + data)
            worker.stdin.flush()
            return list(json.loads(worker.stdout.readline()))
        except (BrokenPipeError, ValueError):
            self._failures += 1
            self.close()
            return []


def _start() -> "subprocess.Popen[bytes]":
    program, env = own_module("school_actions.memory.structure.parsing")
    return subprocess.Popen(program, env=env, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
