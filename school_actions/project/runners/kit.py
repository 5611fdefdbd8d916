"""Running a test command with a read-only folder of our tools and a writable folder for its results."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.project.environment import Project, Workspace
from school_actions.project.runners.base import Fault, Plan, cut_short
from school_actions.project.runners.watch import Watch
from school_actions.sandbox.base import Mount


@dataclass
class Kit:
    workspace: Workspace
    project: Project
    plan: Plan
    folder: Path
    out: Path
    _watch: Watch | None = None  # of the latest command
    _spent: float = 0

    @property
    def inside(self) -> str:
        return self.workspace.site.sandbox.place(self.folder, "/opt/kit")

    @property
    def out_inside(self) -> str:
        return self.workspace.site.sandbox.place(self.out, "/opt/out")

    def add_program(self, name: str, script: str) -> None:
        file = self.folder / name
        file.parent.mkdir(exist_ok=True)
        file.write_text(script)
        file.chmod(0o755)

    def run(self, script: str) -> Finished:
        """All the runs of a kit share the project's time limit."""
        self._watch = Watch(self.out, self.plan)
        finished = self.workspace.run(
            ["sh", "-c", script],
            seconds=max(1, self.project.seconds - self._spent),
            project=self.project,
            mounts=[Mount(self.folder, self.inside), Mount(self.out, self.out_inside, writable=True)],
            stop=self._watch,
        )
        self._spent += finished.seconds
        return finished

    def cut_short(self, finished: Finished) -> Fault | None:
        return (self._watch.fault if self._watch else None) or cut_short(finished)


@contextlib.contextmanager
def open_kit(workspace: Workspace, project: Project, plan: Plan) -> Iterator[Kit]:
    with places.scratch(workspace.site.scratch) as folder:
        for name in ("kit", "out"):
            (folder / name).mkdir()
        yield Kit(workspace, project, plan, folder / "kit", folder / "out")
