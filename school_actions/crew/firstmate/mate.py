"""FirstMate's scripts: brief, spawn, meta and teardown."""

import contextlib
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from school_actions.core import limits
from school_actions.core.text import lenient
from school_actions.crew.firstmate.orca import Orca
from school_actions.crew.firstmate.tools import HostTools, LaunchUnavailable
from school_actions.host import places

_SCRIPTS = ("fm-brief.sh", "fm-spawn.sh", "fm-teardown.sh")
# The issue stays out of FirstMate's own brief: spawn reads that for placeholders and a delivery contract.
_TASK = "The task follows this brief, and is also in {brief}."
_SPEC = "Do not push or open a pull request: the school takes your files from this worktree and runs its own gate."


class FirstMateTerminal:
    name = "FirstMate"

    def __init__(self, tools: HostTools, task: str, *, scout: bool, stop: Callable[[], object]) -> None:
        """Raises Unavailable unless FirstMate is installed."""
        if not (given := tools.env.get("FM_HOME")):
            raise LaunchUnavailable("FM_HOME is not set")
        home = Path(given).expanduser().resolve()
        search = f"{home / 'bin'}:{tools.env.get('PATH', '')}"
        self._scripts = {name: found for name in _SCRIPTS if (found := shutil.which(name, path=search))}
        if missing := [name for name in _SCRIPTS if name not in self._scripts]:
            raise LaunchUnavailable(f"{missing[0]} is neither in $FM_HOME/bin nor on PATH")
        self._tools = replace(tools, env={**tools.env, "FM_HOME": str(home)})
        self._task, self._scout, self._stop = task, scout, stop
        self._state = Path(tools.env.get("FM_STATE_OVERRIDE") or home / "state")
        self._data = Path(tools.env.get("FM_DATA_OVERRIDE") or home / "data") / task
        self.status, self.report = self._state / f"{task}.status", self._data / "report.md"

    def spawn(self, project: Path, harness: Path, brief: Path) -> Path:
        backend = self._backend()
        # Always local-only, whatever the school's own mode: nothing may be pushed before the gate.
        kind = ["--scout"] if self._scout else ["--mode", "local-only"]
        self._run("fm-brief.sh", self._task, project.name, *kind)
        self._fill(self._data / "brief.md", brief)
        command = f"sh {shlex.quote(str(harness))} __BRIEF__"
        flags = [*kind, *([] if self._scout else ["--yolo", "on"]), "--harness", command, "--backend", backend]
        said = self._run("fm-spawn.sh", self._task, str(project), *flags)
        announced = re.search(r"^spawned .*? worktree=(.+)$", said, re.MULTILINE)
        if not (worktree := self._meta().get("worktree") or (announced[1] if announced else None)):
            raise LaunchUnavailable("fm-spawn.sh named no worktree")
        return Path(worktree)

    def teardown(self) -> None:
        meta = self._meta()
        if not meta:
            return
        try:
            self._tools.run([self._scripts["fm-teardown.sh"], self._task, "--force"])
        except LaunchUnavailable:
            if "orca_worktree_id" not in meta:
                raise
            Orca(self._tools).remove(meta["orca_worktree_id"])  # some releases reject Orca's ids

    def _backend(self) -> str:
        """Return Orca where it is ready, and else tmux: FirstMate's Orca back end is for macOS alone."""
        if sys.platform == "darwin":
            with contextlib.suppress(LaunchUnavailable):
                Orca(self._tools).check()
                return "orca"
        return "tmux"

    def _run(self, script: str, *args: str) -> str:
        return self._tools.run([self._scripts[script], *args], self._stop)

    def _fill(self, scaffold: Path, brief: Path) -> None:
        try:
            text = lenient(scaffold.read_bytes()).replace("{FIRSTMATE_SPEC}", _SPEC)
            scaffold.write_text(text.replace("{TASK}", _TASK.format(brief=brief)), encoding="utf-8")
        except OSError as error:
            raise LaunchUnavailable(f"fm-brief.sh left no brief to fill in: {error.strerror}") from error

    def _meta(self) -> dict[str, str]:
        text = lenient(places.read_untrusted(self._state / f"{self._task}.meta", limits.STATUS_BYTES) or b"")
        return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)
