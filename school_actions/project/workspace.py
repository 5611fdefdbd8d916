"""A writable copy of a tree, and running commands in it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import limits
from school_actions.host.process import Finished, never
from school_actions.project.fittings import Copy, Fittings
from school_actions.project.model import Project
from school_actions.project.services import starting
from school_actions.project.site import Site
from school_actions.sandbox.base import Job, Mount


@dataclass(frozen=True)
class Workspace:
    site: Site
    copy: Copy
    shell: Fittings
    fitted: Sequence[tuple[Project, Fittings]]

    @property
    def folder(self) -> Path:
        """The copy, on the host. Jobs write here, so read it with `places.read_untrusted`."""
        return self.copy.folder

    @property
    def inside(self) -> str:
        return self.copy.inside

    def run(
        self,
        argv: Sequence[str],
        *,
        seconds: float,
        project: Project | None = None,
        env: Mapping[str, str] | None = None,
        mounts: Sequence[Mount] = (),
        stdin: bytes = b"",
        gateway: Path | None = None,
        stop: Callable[[], object] = never,
        keep: int = limits.OUTPUT_BYTES,
        services: bool = True,
    ) -> Finished:
        """Run offline in the project's folder, or at the root with the programs of every project."""
        around = self.shell + Fittings(mounts=self.copy.mounts)
        wanted: dict[str, None] = {}
        for each, fittings in reversed(self.fitted):
            if project is None or each.path == project.path:
                around += fittings + Fittings(each.variables)
                wanted |= dict.fromkeys(each.services if services else ())
            else:
                around += Fittings(mounts=fittings.mounts)
        around += Fittings(env or {}, mounts=mounts)
        job = Job(
            around.wrap(argv, starting(list(wanted))),
            f"{self.inside}/{project.path if project else ''}".rstrip("/"),
            seconds,
            around.mounts,
            around.env,
            stdin,
            gateway=gateway,
            stop=stop,
            keep=keep,
            memory=self.site.config.verify.memory_mb * limits.MIB,
        )
        return self.site.sandbox.run(job)

    def capture(self) -> str:
        """The tree that the copy holds now, without what set-up generated."""
        return self.site.trees.capture(self.folder, self.copy.tree, self.copy.generated)
