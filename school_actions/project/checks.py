"""Giving a project its checks and its coverage tool."""

from dataclasses import replace

from school_actions.languages.registry import language_of
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check, Project, SetupFailed
from school_actions.workspace.setup import SetUp


def with_checks(setup: SetUp) -> tuple[Project, CommandEnv]:
    """Return the project with its checks, and what its copies need to run them. A tool that is missing is a note."""
    project, language, own = setup.project, language_of(setup.project), setup.configured_checks
    configured = None if own is None else [Check(name, command) for name, command in own.items()]
    checks, around = language.checks(setup, configured) if own != {} else ([], CommandEnv())
    project = replace(project, checks=tuple(checks))
    try:
        layer = language.coverage_tool(setup) if setup.candidate else None
    except SetupFailed as error:
        setup.note("tool-missing", "The coverage tool could not be installed.", error.reason.detail)
        return project, around
    if layer is None:
        return project, around
    return replace(project, coverage_tool=layer.inside), around + CommandEnv(mounts=[layer.mount()])
