"""From a repository to copies of it that are ready to run."""

from dataclasses import replace

from school_actions.core.reasons import listing
from school_actions.core.records.gate import Reason
from school_actions.core.text import clip
from school_actions.languages.registry import OTHER, PROFILES, language_of
from school_actions.languages.roles import role_of_path
from school_actions.project import causes
from school_actions.project.checks import with_checks
from school_actions.project.discovery import discover
from school_actions.project.toolchains import equip
from school_actions.repo.source import Source
from school_actions.workspace import disk, nix, submodules
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.fetch import fetch
from school_actions.workspace.hosts import SetUpHosts
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains import packages
from school_actions.workspace.workspace import SERVICE_SECONDS


def prepare(ctx: RunContext, candidate: str | None = None) -> Environment:
    """Set the base up, and then whatever a candidate tree adds. Raises SetupFailed."""
    hosts = SetUpHosts([marker for profile in PROFILES for marker in profile.markers])
    try:
        with disk.checked(ctx):
            environment = _prepare(ctx, candidate, hosts)
    except SetupFailed as error:
        why = error.reason
        if why.code in ("setup-failed", "setup-broken", "service-failed"):
            why = causes.explained(why) if why.code == "setup-failed" else causes.with_first_error(why)
        raise hosts.explain(SetupFailed(why, error.blame)) from error
    if hosts.refused:
        environment.notes.append(Reason(code="host-refused", message=hosts.refusal))
    return environment


def _prepare(ctx: RunContext, candidate: str | None, hosts: SetUpHosts) -> Environment:
    base = Source(ctx.trees, ctx.trees.tree_of(ctx.base))
    shell = nix.shell_for(ctx) + packages.provide(ctx)
    projects = discover(ctx, base)
    changed = Source(ctx.trees, candidate) if candidate and ctx.trees.tree_of(candidate) != base.tree else None
    whole = SetUp(ctx, Project("", OTHER, ""), base, changed, shell, hosts=hosts, is_test_or_doc=_is_test_or_doc)
    for source in filter(None, (base, changed)):
        submodules.provide(whole, source)
        if paths := ctx.trees.missing_from_lfs(source.tree):
            remedy = "Install git-lfs, and run `git lfs pull`."
            whole.note("lfs-missing", f"Git LFS has no content here for {listing(paths)}. {remedy}")
    fetched = fetch(whole, ctx.config.verify.fetch, hosts.manifests) if ctx.config.verify.fetch else None
    installed = [
        _install(
            replace(
                whole, project=one, base=base.at(one.path), candidate=changed and changed.at(one.path), fetched=fetched
            )
        )
        for one in projects
    ]
    if fetched:
        shell += CommandEnv({"SCHOOL_FETCHED": fetched.inside}, mounts=[fetched.mount()])
    projects, activations = [one for one, _ in installed], [activate for _, activate in installed]
    changes = ctx.trees.changes(base.tree, changed.tree) if changed else []
    environment = Environment(ctx, projects, whole.notes, shell, activations, changes)
    _try_services(environment)
    return environment


def _install(setup: SetUp) -> tuple[Project, Activate]:
    setup, toolchains = equip(setup)
    language = language_of(setup.project)
    setup = replace(setup, project=language.refine(setup))
    activate = language.install(setup)
    project, tools = with_checks(setup)
    updated = tools + language.updated_tools(replace(setup, project=project))
    return project, lambda copy: toolchains + (updated if copy.dependencies == "candidate" else tools) + activate(copy)


def _is_test_or_doc(path: str) -> bool:
    return role_of_path(path) in ("test", "docs")


def _try_services(environment: Environment) -> None:
    """A service that cannot start on the base must not read as a patch that fails its tests."""
    for project in (project for project in environment.projects if project.services):
        with environment.workspace(environment.ctx.base) as workspace:
            done = workspace.run(["true"], seconds=min(project.seconds, SERVICE_SECONDS), project=project)
        if not done.ok:
            message = "A service did not start." if done.ended == "exit" else "A service's command did not return."
            remedy = "Each of verify.services must start its server in the background, and return once it is ready."
            raise SetupFailed(
                Reason(code="service-failed", message=message, remedy=remedy, detail=clip(done.output, 6000))
            )
