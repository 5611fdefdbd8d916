"""Running set-up: the only jobs that have the network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from school_actions.core import limits
from school_actions.core.records.gate import Reason
from school_actions.core.text import clip
from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.repo.source import Source
from school_actions.sandbox.base import Job
from school_actions.workspace import layers, network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.toolchains.model import Toolchain

SETUP_SECONDS = 1800
_ENDINGS = {
    "timeout": f"it ran for more than {SETUP_SECONDS // 60} minutes",
    "memory": "it used more memory than verify.memory_mb allows",
    "flood": "it wrote without end",
    "stopped": "it was stopped",
}


@dataclass(frozen=True)
class SetUp:
    """One project's set-up, for the base and perhaps a candidate."""

    ctx: RunContext
    project: Project
    base: Source
    candidate: Source | None = None
    shell: CommandEnv = field(default_factory=CommandEnv)  # Nix, toolchains and verify.packages
    fetched: Layer | None = None
    toolchains: Mapping[str, Toolchain] = field(default_factory=dict)  # by title; `shell` has them on PATH
    notes: list[Reason] = field(default_factory=list)

    def source(self, tree: str) -> Source:
        known = (source for source in (self.base, self.candidate) if source and source.tree == tree)
        return next(known, None) or Source(self.ctx.trees, tree, self.project.path)

    @cached_property
    def settings(self) -> dict[str, str]:
        found = network.settings(self.ctx.environ)
        if self.fetched:
            found["SCHOOL_FETCHED"] = self.fetched.inside
            for name, separator in (("PIP_FIND_LINKS", " "), ("UV_FIND_LINKS", ",")):
                found[name] = separator.join(filter(None, (found.get(name), self.fetched.inside)))
        return found

    @property
    def has_credentials(self) -> bool:
        return network.public(self.settings) != self.settings

    @cached_property
    def _base_is_policy(self) -> bool:
        """Whether the base is on the default branch, so that its code is the owner's."""
        ctx = self.ctx
        return ctx.base == ctx.policy or (
            ctx.trees.git.maybe("merge-base", "--is-ancestor", ctx.base, ctx.policy) is not None
        )

    def trusts(self, source: Source) -> bool:
        return source is self.base and self._base_is_policy

    def layer(
        self, key: object, fill: Callable[[Layer], Facts], *, ran: Source | None = None, slot: str | None = None
    ) -> Layer:
        """A cached folder. `ran` is the tree whose code fills it, which decides who else may be given it.

        None: any repository. The base: this repository. Any other tree: this command, for this candidate.
        """
        ctx, root = self.ctx, places.cache(self.ctx.environ) / "environments"
        scope: list[object] = [
            ctx.sandbox.name,
            ctx.sandbox.native or ctx.environ.get("SCHOOL_IMAGE"),
            self.shell.env,
            network.public(self.settings),
        ]
        if self.fetched:
            scope.append(self.fetched.key)
        if self.project.variables:
            scope.append(dict(self.project.variables))
        if ran is not None or self.project.variables:
            scope += [ctx.trees.user_git_dir, self.project.path, self._base_is_policy or ctx.base]
        if ran is not None and ran is not self.base:
            root = ctx.scratch / "environments"
            scope.append((self.candidate or ran).tree)
        return layers.obtain(root, layers.digest(scope, key), ctx.sandbox, fill, slot)

    def run(
        self,
        argv: Sequence[str],
        command_env: CommandEnv,
        *,
        cwd: str = "/tmp",
        online: bool = True,
        credentials: bool = False,
        stdin: bytes = b"",
    ) -> Finished:
        """`credentials` are for jobs that run no code but the owner's and that of the owner's dependencies."""
        around = self.shell + CommandEnv(mounts=[self.fetched.mount()] if self.fetched else ())
        if online:
            around += network.command_env(self.settings if credentials else network.public(self.settings))
        around += command_env + CommandEnv(self.project.variables)
        job = Job(
            around.wrap(argv),
            cwd,
            SETUP_SECONDS,
            around.mounts,
            around.env,
            stdin,
            network=online,
            stop=self.ctx.stop,
            keep=8 * limits.MIB,
            memory=self.ctx.config.verify.memory_mb * limits.MIB,
        )
        return self.ctx.sandbox.run(job)

    def failure(self, what: str, done: Finished, source: Source | None = None) -> SetupFailed:
        """The error for a step that failed while `source` (default: the base) was being set up."""
        how = _ENDINGS.get(done.ended, f"it exited with {done.code}")
        where = f" in {self.project.path}" if self.project.path else ""
        detail = self.redact(done.output)
        if source is None or source is self.base or done.ended == "stopped":
            message = f"Set-up failed on the base{where}, while {what}: {how}."
            remedy = "Repair the set-up on the default branch, or set verify.setup in .github/school.yml."
            return SetupFailed(Reason(code="setup-failed", message=message, remedy=remedy, detail=detail))
        message = f"Set-up works on the base but not with the patch{where}, while {what}: {how}."
        remedy = "Correct the patch's dependencies or packaging files."
        if self.has_credentials:
            remedy += " A patch's code gets no index credentials; verify.fetch can download for it."
        return SetupFailed(Reason(code="setup-broken", message=message, remedy=remedy, detail=detail), "patch")

    def redact(self, output: str) -> str:
        return network.redact(output, self.ctx.environ)

    def note(self, code: str, message: str, detail: str = "") -> None:
        if all(note.message != message for note in self.notes):
            self.notes.append(Reason(code=code, message=message, detail=detail))

    def note_dependencies(self, before: Mapping[str, str], after: Mapping[str, str]) -> None:
        """Say what the candidate adds or changes, given each side's requirements by name."""
        changed = [text for name, text in sorted(after.items()) if before.get(name) != text]
        if changed:
            listed = clip(network.hide_logins(", ".join(changed)), 600)
            self.note("dependency-added", f"The patch adds or changes a dependency: {listed}.")
