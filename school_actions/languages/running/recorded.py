"""Running a test command with a read-only folder of our tools and a writable folder for its results."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.languages.running.base import Plan, RunFault, cut_short
from school_actions.languages.running.watch import ProgressWatch
from school_actions.sandbox.base import Mount
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace


@dataclass
class RecordedCommand:
    workspace: Workspace
    project: Project
    plan: Plan
    folder: Path
    out: Path
    _watch: ProgressWatch | None = None  # of the latest command
    _spent: float = 0

    @property
    def inside(self) -> str:
        return self.workspace.ctx.sandbox.place(self.folder, "/opt/kit")

    @property
    def out_inside(self) -> str:
        return self.workspace.ctx.sandbox.place(self.out, "/opt/out")

    def add_program(self, name: str, script: str) -> None:
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(script)
        file.chmod(0o755)

    def run(self, script: str) -> Finished:
        """All the runs of a kit share the project's time limit."""
        self._watch = ProgressWatch(self.out, self.plan)
        finished = self.workspace.run(
            ["sh", "-c", script],
            seconds=max(1, self.project.seconds - self._spent),
            project=self.project,
            mounts=[Mount(self.folder, self.inside), Mount(self.out, self.out_inside, writable=True)],
            stop=self._watch,
        )
        self._spent += finished.seconds
        return finished

    def cut_short(self, finished: Finished) -> RunFault | None:
        return (self._watch.fault if self._watch else None) or cut_short(finished)


@contextlib.contextmanager
def open_kit(workspace: Workspace, project: Project, plan: Plan) -> Iterator[RecordedCommand]:
    with places.scratch(workspace.ctx.scratch) as folder:
        for name in ("kit", "out"):
            (folder / name).mkdir()
        yield RecordedCommand(workspace, project, plan, folder / "kit", folder / "out")
