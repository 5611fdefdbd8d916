"""Orca's command line, and a worktree made with it alone."""

import json
import shlex
from pathlib import Path
from typing import Any

from school_actions.agents.adapters.stream import dig, words
from school_actions.agents.exchange import REPORT, STATUS
from school_actions.core.text import one_line
from school_actions.crew.firstmate.tools import HostTools, LaunchUnavailable, cause


class Orca:
    def __init__(self, tools: HostTools) -> None:
        self._tools = tools

    def call(self, *args: str) -> Any:
        """The reply's `result`. Orca can report an error and still exit 0."""
        done = self._tools.attempt(["orca", *args, "--json"])
        try:
            reply = json.JSONDecoder().raw_decode(done.stdout[max(done.stdout.find("{"), 0) :])[0]
        except (ValueError, RecursionError):
            reply = None
        if not done.ok or dig(reply, "ok") is not True:
            said = one_line(words(dig(reply, "error", "message")), 400) or cause(done)
            raise LaunchUnavailable(f"`orca {args[0]}` failed: {said}")
        return reply.get("result")

    def check(self) -> None:
        runtime = dig(self.call("status"), "runtime")
        if dig(runtime, "reachable") is not True or dig(runtime, "state") != "ready":
            raise LaunchUnavailable(
                f"Orca is not ready (its state is {one_line(str(dig(runtime, 'state')))}); start it"
            )

    def remove(self, worktree: str) -> None:
        self.call("worktree", "rm", "--worktree", f"id:{worktree}", "--force")


class OrcaTerminal:
    name = "Orca"

    def __init__(self, orca: Orca, task: str, exchange: Path) -> None:
        self._orca, self._task = orca, task
        self.status, self.report = exchange / STATUS, exchange / REPORT
        self._worktree: str | None = None

    def spawn(self, project: Path, harness: Path, brief: Path) -> Path:
        call = self._orca.call
        self._orca.check()
        try:
            known = call("repo", "show", "--repo", f"path:{project}")
        except LaunchUnavailable:
            known = call("repo", "add", "--path", str(project))
        repo = f"id:{_field(known, 'repo', 'id')}"
        alone = ("--no-parent", "--setup", "skip", "--base-branch", "main")
        made = call("worktree", "create", "--repo", repo, "--name", self._task, *alone)
        self._worktree = _field(made, "worktree", "id")
        folder = Path(_field(made, "worktree", "path"))
        command = shlex.join(["sh", str(harness)])
        call("terminal", "create", "--worktree", f"id:{self._worktree}", "--title", self._task, "--command", command)
        return folder

    def teardown(self) -> None:
        if self._worktree:
            self._orca.remove(self._worktree)


def _field(result: Any, *keys: str) -> str:
    if not (value := words(dig(result, *keys))):
        raise LaunchUnavailable(f"Orca's reply has no {'.'.join(keys)}")
    return value
