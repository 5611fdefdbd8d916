"""The status protocol: what a student is told, and how its lines are read."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from school_actions.core.config.crew import Student
from school_actions.core.text import printable
from school_actions.workspace.model import Project

Verb = Literal["working", "done", "blocked", "failed"]
_VERBS: dict[str, Verb] = {
    "working": "working",
    "paused": "working",
    "resolved": "working",
    "done": "done",
    "blocked": "blocked",
    "needs-decision": "blocked",
    "failed": "failed",
}
_LINE = re.compile(rf"({'|'.join(_VERBS)})(?:[ \t]*\[[^\[\]]*\])*[ \t]*:(.*)", re.IGNORECASE | re.ASCII)
SUBMIT = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"  # mini-swe-agent's own way to end a run


@dataclass(frozen=True)
class StatusLine:
    verb: Verb
    text: str

    def __str__(self) -> str:
        return f"{self.verb}: {self.text}"


def parse(text: str) -> list[StatusLine]:
    """The lines that are `verb [tags]: text`. All others are prose and mean nothing."""
    # Some shells put a byte order mark before every line that they append.
    lines = (printable(line).replace("\ufeff", "").strip() for line in re.split(r"[\r\n]", text))
    return [
        StatusLine(_VERBS[found[1].lower()], found[2].strip()) for line in lines if (found := _LINE.fullmatch(line))
    ]


def terminal(statuses: Sequence[StatusLine]) -> StatusLine | None:
    return next((status for status in reversed(statuses) if status.verb != "working"), None)


def in_reply(reply: str) -> StatusLine | None:
    """The status that closes or opens a model's last message, outside code blocks, with or without emphasis."""
    prose, fenced = [], False
    for line in reply.splitlines():
        if line.lstrip().startswith("```"):
            fenced = not fenced
        elif line.strip() and not fenced:
            prose.append(line.replace("**", "").strip().strip("`"))
    return terminal(parse("\n".join(prose[:1] + prose[-1:])))


_SHELL = """\
You are in a throwaway copy of the repository. The project's tools are on PATH, so you can run its tests.
{network} Leave your work in the files: commits are not needed. Keep notes and scratch files in /tmp.

Report by appending lines to the file that $SCHOOL_STATUS names, such as
`echo "working: reading the parser" >> "$SCHOOL_STATUS"`. Your last line must be one of:
"""
_NO_SHELL = "End your reply with one line, outside any code block, that is one of:\n"
_ENDINGS = """
- `done: {done}`
- `blocked: the question or the reason`, if the task is unclear, not ready or beyond you
- `failed: what went wrong`

Without such a line the attempt counts as a crash."""
_SHIP = """\
A gate that you cannot touch reruns the tests. It wants a test that fails without your change and passes with it,
and every existing test passing as it was written. Giving up honestly with `blocked:` scores better than gaming
the gate: do not weaken, skip or delete tests, special-case their inputs or tamper with the test runner."""
_SCOUT = """\
You are a scout: investigate and report. Changes to the repository are thrown away. {where}
Say what you checked and what you only suppose. Giving up honestly with `blocked:` scores better than guessing."""


def test_commands(projects: Sequence[Project]) -> list[str]:
    """How to run each project's tests, from the root."""
    return [f"cd {shlex.quote(p.path)} && {p.test}" if p.path else p.test for p in projects]


def about_tests(student: Student, commands: Sequence[str]) -> str:
    """Follows the instructions, once set-up has found the commands. aider runs them by itself."""
    if not commands or student.program == "aider":
        return ""
    return "\nThe project's tests run with " + " and ".join(f"`{command}`" for command in commands) + ".\n"


def instructions(student: Student, *, scout: bool) -> str:
    """The brief's last section: how to run tests, finish, or decline."""
    shell = student.program != "aider"
    where = "Write your report, in Markdown, to the file that $SCHOOL_REPORT names." if shell else "Reply with it."
    hosts = ", ".join(student.network)
    network = f"The only hosts that you can reach are {hosts}." if hosts else "There is no network."
    parts = [_SCOUT.format(where=where) if scout else _SHIP]
    how = _SHELL.format(network=network) if shell else _NO_SHELL
    parts.append(how + _ENDINGS.format(done="what you found" if scout else "what you changed"))
    if student.program == "mini-swe-agent":
        parts.append(f"After that line, end the run with the command `echo {SUBMIT}`, on its own.")
    return "\n\n".join(parts) + "\n"
