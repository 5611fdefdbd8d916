"""Setting a Python project up: its own layer first, since only a build tells what a package needs, then those needs."""

from dataclasses import replace

from packaging.utils import canonicalize_name

from school_actions.core.records.gate import Reason
from school_actions.languages import ci, variables
from school_actions.languages.python.setup.command import test_command
from school_actions.languages.python.setup.layout import import_roots
from school_actions.languages.python.setup.needs import Needs, Uses, choose, read_uses
from school_actions.languages.python.setup.own import needs_building, own_layers
from school_actions.languages.python.setup.packages import learn_indexes, name_in, only, packages
from school_actions.languages.python.setup.reports import declared_by, settings_report
from school_actions.languages.python.setup.tools import PythonTools, find_tools
from school_actions.languages.python.setup.venv import assemble
from school_actions.repo.source import Source, dig
from school_actions.workspace.command_env import Activate, CommandEnv, Copy
from school_actions.workspace.layers import Layer
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.recipe import Layered
from school_actions.workspace.setup import SetUp


def refine(setup: SetUp) -> Project:
    """The project, with the test command and the variables that tox or Hatch would use."""
    if setup.project.configured or setup.project.setup or (tools := find_tools(setup)).complete:
        return setup.project
    commands = ci.commands_in(setup.base, "\n".join(settings_report(setup, tools, setup.base).commands))
    command = test_command(setup.base, commands) if commands else None
    stated = variables.needed_by(setup.base, commands) | dict(setup.project.variables)
    return replace(setup.project, test=command or setup.project.test, variables=stated)


def install(setup: SetUp) -> Activate:
    tools = find_tools(setup)
    _check_syntax(setup)
    learn_indexes(setup, tools)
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
    of_base: list[Layer] = []
    of_candidate = of_base
    added = None  # what the candidate's tests need on the base's code
    if own and setup.project.setup:
        if not tools.complete and "pytest" not in own.base.facts["modules"]:
            of_base.append(_apart_from(names, setup, tools, replace(only(), wanted=["pytest"])))
        if own.newest.key != own.base.key:
            added = replace(own.newest, inside=setup.ctx.sandbox.place(own.newest.folder, "/school/env/added"))
    elif not tools.complete:
        of_base.append(_apart_from(names, setup, tools, before))
        if added := _candidates_packages(setup, tools, before, after, names, of_base[0]):
            of_candidate = [added]

    def activate(copy: Copy) -> CommandEnv:
        roots = import_roots(setup.source(copy.tree))
        layers, command_env = of_candidate if copy.dependencies == "candidate" else of_base, CommandEnv()
        if own:
            layer, command_env = own.restore(copy)
            layers = [layer, *layers]
        last = added if copy.dependencies == "both" else None
        return command_env + assemble(copy, setup.project.path, tools, layers, roots, last)

    return activate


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


def _candidates_packages(
    setup: SetUp, tools: PythonTools, before: Needs, after: Needs, names: set[str], base: Layer
) -> Layer | None:
    """Install what the candidate needs, if that differs: on top of the base's layer if it only adds, else afresh."""
    known = {*before.required, *before.wanted}
    added = [text for text in (*after.required, *after.wanted) if text not in known]
    same = after.pins == before.pins and after.archives == before.archives
    only_adds = (
        same and before.declared.items() <= after.declared.items() and set(before.required) <= set(after.required)
    )
    if not setup.candidate or (only_adds and not added):
        return None
    stated = [text for text in added if text in after.declared.values() and text not in before.declared.values()]
    required = sorted({*after.required, *stated})
    guessed = {text for text in before.wanted if name_in(text) not in {*before.declared, *after.declared}}
    removed = before.declared.keys() - after.declared.keys() - {"pytest"}
    unwanted = {*required, *base.facts["missing"]}
    wanted = sorted(text for text in {*after.wanted, *guessed} - unwanted if name_in(text) not in removed)
    # Which indexes to trust is policy, so the base says.
    needs = replace(after, required=required, wanted=wanted, options=before.options)
    return packages(setup, tools, needs, setup.candidate, on=base if only_adds else None, without=sorted(names))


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
