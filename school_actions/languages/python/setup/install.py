"""Setting a Python project up: its own layer first, since only a build tells what a package needs, then those needs."""

from dataclasses import replace

from packaging.utils import canonicalize_name

from school_actions.core.records.gate import Reason
from school_actions.languages import ci
from school_actions.languages.python.setup.command import test_command
from school_actions.languages.python.setup.layout import import_roots
from school_actions.languages.python.setup.needs import Needs, Uses, choose, read_uses
from school_actions.languages.python.setup.own import needs_building, own_layers
from school_actions.languages.python.setup.packages import only, packages
from school_actions.languages.python.setup.reports import declared_by, settings_report
from school_actions.languages.python.setup.tools import PythonTools, find_tools
from school_actions.languages.python.setup.venv import assemble
from school_actions.repo.source import Source, dig
from school_actions.workspace.command_env import CommandEnv, Copy
from school_actions.workspace.layers import Layer
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.recipe import Layered
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchain import Fit


def refine(setup: SetUp) -> Project:
    """The project, with the test command that tox or Hatch would run."""
    if setup.project.configured or setup.project.setup or (tools := find_tools(setup)).complete:
        return setup.project
    commands = ci.commands_in(setup.base, "\n".join(settings_report(setup, tools, setup.base).commands))
    command = test_command(setup.base, commands) if commands else None
    return replace(setup.project, test=command or setup.project.test)


def install(setup: SetUp) -> Fit:
    tools = find_tools(setup)
    _check_syntax(setup)
    uses = {source: read_uses(source, setup.project.test) for source in (setup.base, setup.candidate) if source}
    builds = not tools.complete and any(
        needs_building(source) or used.reads_metadata or declared_by(setup, tools, source).folders
        for source, used in uses.items()
    )
    own = own_layers(setup, tools) if setup.project.setup or builds else None
    if own:
        _check_build(setup, own)
    before = _needs(setup, tools, setup.base, uses[setup.base], own.base if own else None)
    after = before
    if setup.candidate:
        after = _needs(setup, tools, setup.candidate, uses[setup.candidate], own.newest if own else None)
        setup.note_dependencies(before.declared, after.declared)
    names = _own_names(setup.base, own.base if own else None)
    shared = []
    if own and setup.project.setup:
        if not tools.complete and "pytest" not in own.base.facts["modules"]:
            shared.append(_apart_from(names, setup, tools, replace(only(), wanted=["pytest"])))
    elif not tools.complete:
        shared.append(_dependencies(setup, tools, before, after, names))

    def fit(copy: Copy) -> CommandEnv:
        roots = import_roots(setup.source(copy.tree))
        if own is None:
            return assemble(copy, setup.project.path, tools, shared, roots)
        layer, command_env = own.furnish(copy)
        added = None
        if setup.project.setup and own.newest.key not in (layer.key, own.base.key):
            # The candidate's tests also run on the base's code, and need what its set-up added.
            added = replace(own.newest, inside=setup.ctx.sandbox.place(own.newest.folder, "/school/env/added"))
        return command_env + assemble(copy, setup.project.path, tools, [layer, *shared], roots, added)

    return fit


def _needs(setup: SetUp, tools: PythonTools, source: Source, uses: Uses, own: Layer | None) -> Needs:
    metadata = [line for dist in own.facts["dists"] for line in dist["requires"]] if own else []
    declared = declared_by(setup, tools, source)
    return choose(declared, uses, metadata, _own_names(source, own), guess=source is setup.base)


def _own_names(source: Source, own: Layer | None) -> set[str]:
    names = [dist["name"] for dist in own.facts["dists"] if dist["local"]] if own else []
    return {
        canonicalize_name(str(name)) for name in (*names, dig(source.toml("pyproject.toml"), "project", "name")) if name
    }


def _apart_from(names: set[str], setup: SetUp, tools: PythonTools, needs: Needs) -> Layer:
    """A project that pytest itself depends on must not be hidden by its own release."""
    layer = packages(setup, tools, needs, setup.base)
    twins = sorted(names.intersection(canonicalize_name(dist["name"]) for dist in layer.facts["dists"]))
    return packages(setup, tools, needs, setup.base, without=twins) if twins else layer


def _dependencies(setup: SetUp, tools: PythonTools, before: Needs, after: Needs, names: set[str]) -> Layer:
    """One layer for both sides: the base's, with what the candidate adds on top."""
    layer = _apart_from(names, setup, tools, before)
    known = {*before.required, *before.wanted}
    added = [text for text in (*after.required, *after.wanted) if text not in known]
    if not setup.candidate or not (added or after.pins != before.pins or after.archives != before.archives):
        return layer
    stated = [text for text in added if text in after.declared.values() and text not in before.declared.values()]
    required = sorted({*after.required, *stated})
    wanted = [text for text in after.wanted if text not in required and text not in layer.facts["missing"]]
    # Which indexes to trust is policy, so the base says.
    needs = replace(after, required=required, wanted=wanted, options=before.options)
    return packages(setup, tools, needs, setup.candidate, on=layer, without=sorted(names))


def _check_syntax(setup: SetUp) -> None:
    candidate, name = setup.candidate, "pyproject.toml"
    if candidate and (problem := candidate.toml_problem(name)) and not setup.base.toml_problem(name):
        message = f"The patch leaves {name} unreadable: {problem}."
        reason = Reason(code="setup-broken", message=message, remedy="Correct it.", path=candidate.from_root(name))
        raise SetupFailed(reason, "patch")


def _check_build(setup: SetUp, own: Layered) -> None:
    """Many applications have packaging files that were never meant to build; a patch must not break one that did."""
    if failure := own.base.facts["failure"]:
        message = "The project does not build as a package, so its tests run on its files as they lie."
        setup.note("not-installed", message, setup.redact(failure))
    elif failure := own.newest.facts["failure"]:
        message = "The project builds as a package on the base, but not with the patch."
        remedy = "Correct the patch's packaging files."
        raise SetupFailed(
            Reason(code="setup-broken", message=message, remedy=remedy, detail=setup.redact(failure)), "patch"
        )
