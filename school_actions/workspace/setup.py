"""Running set-up: the only jobs that download anything."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from school_actions.core import limits
from school_actions.core.records.gate import Reason
from school_actions.core.text import clip
from school_actions.host import places
from school_actions.host.process import Finished
from school_actions.repo.source import Source
from school_actions.sandbox.base import GATEWAY, Job
from school_actions.workspace import disk, layers, network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.hosts import SetUpHosts
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.toolchains.model import Toolchain

SETUP_SECONDS = 1800
PARTIAL = "partial"  # a file in a layer, by which a job says that it went on after a failure
_PROBE_SECONDS = 60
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
    hosts: SetUpHosts = field(default_factory=SetUpHosts)
    is_test_or_doc: Callable[[str], bool] = lambda path: False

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
    def configured_checks(self) -> Mapping[str, str] | None:
        """The project's checks in the config, or None if they are to be detected."""
        verify, path = self.ctx.config.verify, self.project.path
        own = verify.projects[path].checks if path in verify.projects else None
        return verify.checks if own is None and (not path or verify.checks == {}) else own

    @property
    def has_credentials(self) -> bool:
        return network.public(self.settings) != self.settings

    @cached_property
    def _base_is_policy(self) -> bool:
        """Tell whether the base is on the default branch, so that its code is the owner's."""
        ctx = self.ctx
        return ctx.base == ctx.policy or (
            ctx.trees.git.maybe("merge-base", "--is-ancestor", ctx.base, ctx.policy) is not None
        )

    def trusts(self, source: Source) -> bool:
        return source is self.base and self._base_is_policy

    def layer(
        self,
        key: object,
        fill: Callable[[Layer], Facts],
        *,
        ran: Source | None = None,
        slot: str | None = None,
        suits: Callable[[Facts], bool] = lambda facts: True,
    ) -> Layer:
        """Return a cached folder. `ran` is the tree whose code fills it, which decides who else may be given it.

        None: any repository. The base: this repository. Any other tree: this command, for this candidate.
        One in whose filling a download failed is for this command alone, too.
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

        def watched(layer: Layer) -> Facts:
            used, failures = len(self.hosts.used), self.hosts.failures
            facts = fill(layer)
            partial = self.hosts.failures > failures or os.path.lexists(layer.folder / PARTIAL)
            return facts | {"hosts": sorted(set(self.hosts.used[used:])), "partial": partial}

        layer = layers.obtain(ctx, root, layers.digest(scope, key), watched, slot, suits)
        self.hosts.used += layer.facts["hosts"]
        return layer

    def run(
        self,
        argv: Sequence[str],
        command_env: CommandEnv,
        *,
        cwd: str = "/tmp",
        online: bool = True,
        credentials: bool = False,
        owners: bool | None = None,
        stdin: bytes = b"",
    ) -> Finished:
        """Run one step of set-up.

        `credentials` are for jobs that run no code but the owner's and that of the owner's dependencies. `owners`,
        which is the same unless given, says that no patch chose any part of the job. Only then does it get the
        machine's network; any other gets a proxy to the allowed hosts.
        """
        owners = credentials if owners is None else owners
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
            network=online and owners,
            stop=self.ctx.stop,
            keep=8 * limits.MIB,
            memory=self.ctx.config.verify.memory_mb * limits.MIB,
        )
        return disk.check(job, self._run_online(job) if online else self.ctx.sandbox.run(job))

    def _run_online(self, job: Job) -> Finished:
        """Run a job behind the proxy. The owner's may go around it, and uses it only to show which hosts it needs."""
        from school_actions.workspace import proxy  # a run that finds all in the cache starts faster without it

        hosts, onward = self.hosts, network.machine_proxies({**self.settings, **self.project.variables})
        if job.network and any(address.startswith("socks") for address in onward.values()):
            done = self.ctx.sandbox.run(job)
            hosts.failures += not done.ok
            return done
        if not job.network:
            self._name_hosts()
        env = network.without_proxies(job.env) | network.through(GATEWAY)
        with proxy.serving((lambda host, port: True) if job.network else hosts.allows, onward) as (socket, traffic):
            done = self.ctx.sandbox.run(replace(job, env=env, gateway=socket, forwards=hosts.loopback_ports()))
        hosts.failures += not done.ok or bool(traffic.unreachable)
        if job.network:
            hosts.used += dict.fromkeys(traffic.asked)
        else:
            hosts.refused += traffic.refused
            hosts.unreachable += traffic.unreachable
        return done

    def _name_hosts(self) -> None:
        verify, project = self.ctx.config.verify, self.project
        self.hosts.named.update(verify.hosts)
        self.hosts.name(network.without_proxies({**self.settings, **project.variables}).values())
        self.hosts.name([project.setup or ""])
        self.hosts.name_those_of(Source(self.ctx.trees, self.ctx.policy, project.path))

    def learn_indexes(self, script: str, command_env: Callable[[Layer], CommandEnv]) -> None:
        """Allow patches the hosts that a script reaches, with no repository in sight. It runs only if one is needed."""

        def fill(layer: Layer) -> Facts:
            around = command_env(layer) + CommandEnv(mounts=[layer.mount(True)])
            self.run(["timeout", str(_PROBE_SECONDS), "sh", "-ec", script], around, credentials=True)
            return {}

        settings = network.public(command_env(Layer(Path(), "", {})).env)
        self.hosts.probes.append(lambda: self.layer(["indexes", script, settings], fill))

    def failure(self, what: str, done: Finished, source: Source | None = None) -> SetupFailed:
        """Return the error for a step that failed while `source` (default: the base) was being set up."""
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
