"""Bringing a patch's lock files up to date with its manifests, which a student cannot do offline."""

import posixpath

from school_actions.core import globs
from school_actions.core.errors import SchoolError
from school_actions.core.reasons import listing
from school_actions.languages.registry import PROFILES, language_of
from school_actions.project.discovery import discover
from school_actions.project.toolchains import equip
from school_actions.repo.source import Source
from school_actions.workspace import locking, nix
from school_actions.workspace.context import RunContext
from school_actions.workspace.hosts import SetUpHosts
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains import packages


def with_fresh_locks(ctx: RunContext, tree: str) -> tuple[str, list[str]]:
    """Return the tree with its lock files renewed, and notes on that. Where a tool fails, the gate says the rest."""
    markers = [marker for profile in PROFILES for marker in profile.markers]
    if not any(posixpath.basename(change.path) in markers for change in ctx.trees.changes(ctx.base, tree)):
        return tree, []
    base, candidate = Source(ctx.trees, ctx.trees.tree_of(ctx.base)), Source(ctx.trees, tree)
    hosts, notes = SetUpHosts(markers), []
    renewed: dict[str, bytes] = {}
    try:
        shell = nix.shell_for(ctx) + packages.provide(ctx)
        for project in discover(ctx, base):
            setup, _ = equip(SetUp(ctx, project, base.at(project.path), candidate.at(project.path), shell, hosts=hosts))
            how = language_of(project).locking(setup)
            if how and not any(globs.matches(setup.base.from_root(n), ctx.config.sensitive.paths) for n in how.files):
                renewed |= locking.renew(setup, how)
    except SchoolError as error:
        notes.append(f"No lock file could be renewed. {error}")
    if renewed:
        notes.append(f"Renewed by the project's own tool: {listing(list(renewed))}.")
    return ctx.trees.compose(tree, renewed), notes
