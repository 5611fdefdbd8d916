"""What a student is told about its copy, the project's tests and the status protocol."""

import shlex
from collections.abc import Sequence

from school_actions.agents.protocol import SUBMIT
from school_actions.core.config.crew import Student
from school_actions.languages.registry import language_of
from school_actions.repo.source import Source
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

CHECKS = 6  # runs of `school-check` in one attempt
_SHELL = """\
You are in a throwaway copy of the repository. The project's tools are on PATH, so you can run its tests.
{network} Leave your work in the files: commits are not needed. Keep notes and scratch files in /tmp.
A new file that git ignores is left out of your work, {forced}.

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
_DEPENDENCIES = """\
To add or change a dependency, edit the manifest and leave the lock file alone, even one with conflict markers: it is
renewed for you. The new package is not installed in your copy, but it is wherever your work is checked."""
_CHECK = f"""\
Before you finish, run `school-check`. It prints what the gate and the project's own checks would say of your files,
and exits 0 if they would pass. You can run it {CHECKS} times."""
_SCOUT = """\
You are a scout: investigate and report. Changes to the repository are thrown away. {where}
Say what you checked and what you only suppose. Giving up honestly with `blocked:` scores better than guessing."""


def test_commands(environment: Environment) -> list[str]:
    """How to run each project's tests, from the root."""
    ctx, commands = environment.ctx, []
    for project in environment.projects:
        command = language_of(project).offline_test_command(Source(ctx.trees, ctx.base, project.path), project)
        commands.append(f"cd {shlex.quote(project.path)} && {command}" if project.path else command)
    return commands


def about_tests(student: Student, commands: Sequence[str]) -> str:
    """Follows the instructions, once set-up has found the commands. aider runs them by itself."""
    if not commands or student.program == "aider":
        return ""
    return "\nThe project's tests run with " + " and ".join(f"`{command}`" for command in commands) + ".\n"


def about_checks(projects: Sequence[Project]) -> str:
    """Name the project's own checks, which the gate runs too."""
    commands = [f"`{check.command}`" + (f" in {p.path}" if p.path else "") for p in projects for check in p.checks]
    return f"\nThese checks must go on passing: {', '.join(commands)}.\n" if commands else ""


def instructions(student: Student, *, scout: bool) -> str:
    """The brief's last section: how to run tests, finish, or decline."""
    shell = student.program != "aider"
    where = "Write your report, in Markdown, to the file that $SCHOOL_REPORT names." if shell else "Reply with it."
    hosts = ", ".join(student.network)
    network = f"The only hosts that you can reach are {hosts}." if hosts else "There is no network."
    parts = [_SCOUT.format(where=where) if scout else _SHIP]
    parts += [] if scout else [_DEPENDENCIES]
    parts += [_CHECK] if shell and not scout else []
    forced = "even if you add it by force" if student.agent == "firstmate" else "unless you `git add --force` it"
    how = _SHELL.format(network=network, forced=forced) if shell else _NO_SHELL
    parts.append(
        how + _ENDINGS.format(done="what you found" if scout else "what you changed, as the subject line of its commit")
    )
    if student.program == "mini-swe-agent":
        parts.append(f"After that line, end the run with the command `echo {SUBMIT}`, on its own.")
    return "\n\n".join(parts) + "\n"
