"""From a repository to copies of it that are ready to run."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from school_actions.core.records.gate import Reason
from school_actions.core.text import clip
from school_actions.host import places
from school_actions.project import nix, services, submodules
from school_actions.project.discovery import discover
from school_actions.project.fetch import fetch
from school_actions.project.fittings import Fittings, check_out
from school_actions.project.model import Project, SetupFailed
from school_actions.project.setup import SetUp
from school_actions.project.site import Site
from school_actions.project.source import Source
from school_actions.project.toolchains import recipe
from school_actions.project.toolchains.base import Fit
from school_actions.project.toolchains.registry import TOOLCHAINS
from school_actions.project.workspace import Workspace

__all__ = ["Environment", "Project", "SetupFailed", "Workspace", "bare", "prepare"]


@dataclass(frozen=True)
class Environment:
    site: Site
    projects: list[Project] = field(default_factory=list)
    notes: list[Reason] = field(default_factory=list)
    shell: Fittings = field(default_factory=Fittings)
    fits: Sequence[Fit] = ()

    @contextlib.contextmanager
    def workspace(self, tree: str) -> Iterator[Workspace]:
        """A fresh copy of any tree, whose imports resolve to that copy. Several may be open at once."""
        with places.scratch(self.site.scratch) as folder:
            copy = check_out(self.site, tree, folder)
            fitted = [(project, fit(copy)) for project, fit in zip(self.projects, self.fits, strict=True)]
            yield Workspace(self.site, copy, self.shell, fitted)


def bare(site: Site) -> Environment:
    """No set-up and no projects: only the sandbox."""
    return Environment(site)


def prepare(site: Site, candidate: str | None = None) -> Environment:
    """Set the base up, and then whatever a candidate tree adds. Raises SetupFailed."""
    base = Source(site.trees, site.trees.tree_of(site.base))
    shell = nix.shell_for(site)
    projects = discover(site, base)
    changed = Source(site.trees, candidate) if candidate and site.trees.tree_of(candidate) != base.tree else None
    whole = SetUp(site, Project("", "other", ""), base, changed, shell)
    for source in filter(None, (base, changed)):
        submodules.provide(whole, source)
    fetched = fetch(whole, site.config.verify.fetch) if site.config.verify.fetch else None
    fits = [
        _install(
            replace(
                whole, project=one, base=base.at(one.path), candidate=changed and changed.at(one.path), fetched=fetched
            )
        )
        for one in projects
    ]
    if fetched:
        shell += Fittings({"SCHOOL_FETCHED": fetched.inside}, mounts=[fetched.mount()])
    environment = Environment(site, projects, whole.notes, shell, fits)
    _try_services(environment)
    return environment


def _try_services(environment: Environment) -> None:
    """A service that cannot start on the base must not read as a patch that fails its tests."""
    for project in (project for project in environment.projects if project.services):
        with environment.workspace(environment.site.base) as workspace:
            done = workspace.run(["true"], seconds=min(project.seconds, services.SECONDS), project=project)
        if not done.ok:
            message = "A service did not start." if done.ended == "exit" else "A service's command did not return."
            remedy = "Each of verify.services must start its server in the background, and return once it is ready."
            raise SetupFailed(
                Reason(code="service-failed", message=message, remedy=remedy, detail=clip(done.output, 6000))
            )


def _install(setup: SetUp) -> Fit:
    for toolchain in TOOLCHAINS:
        if toolchain.language == setup.project.language:
            return toolchain.install(setup)
    if setup.project.setup is None:
        return lambda copy: Fittings()
    # Which files an unknown tool reads is not known, so these are the usual ones.
    usual = ("pom.xml", "*.gradle*", "Gemfile*", "composer.*", "*.lock", "*.csproj", "mix.exs", "Makefile", "CMake*")
    return recipe.install(setup, lambda source: recipe.Recipe("true", usual))
