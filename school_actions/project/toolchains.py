"""Giving a project the toolchain of its language, and those of the repository's other languages."""

import importlib
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace

from school_actions.languages import registry
from school_actions.languages.roles import is_tooling, role_of_path
from school_actions.project.toolchain_choice import choose
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchains.installed import command_env
from school_actions.workspace.toolchains.model import Tool, dotted

_DEEPEST = 3  # folders down to a manifest that makes its language one of the repository's


def equip(setup: SetUp) -> tuple[SetUp, CommandEnv]:
    """Return the set-up with its toolchains, and what shows them to the tests. Raises SetupFailed.

    A Nix shell is a pin of its own, and brings them all.
    """
    if setup.shell.prelude:
        return setup, CommandEnv()
    around, chosen, names = CommandEnv(), {}, []
    for language, folder in _languages(setup):
        own = language == setup.project.language
        there = replace(setup, base=setup.base.at(folder), candidate=setup.candidate and setup.candidate.at(folder))
        tools: list[Tool] = importlib.import_module(f"{registry.__package__}.{language}.toolchain").tools(there.base)
        # Of another folder's project only the language is needed, which is listed after its build tool.
        for tool in tools if folder == setup.project.path else tools[-1:]:
            try:
                toolchain = choose(there, tool, follow_ci=own)
            except SetupFailed as error:
                if own and not setup.project.setup:  # a configured set-up may be what installs it
                    raise
                setup.note("toolchain-differs", error.reason.message)
                continue
            around += command_env(tool, toolchain)
            chosen[tool.title] = toolchain
            names.append(f"{tool.title} {dotted(toolchain.version)} {toolchain.home or ''}".strip())
    around += CommandEnv({"SCHOOL_TOOLCHAINS": ", ".join(names)})  # and so a part of every cache key
    return replace(setup, shell=setup.shell + around, toolchains=chosen), around


def _languages(setup: SetUp) -> Iterator[tuple[str, str]]:
    """Yield each language that the project may need, with the folder of its manifest. Its own is last, and so wins."""
    project = setup.project
    commands = " ".join([project.test, project.setup or "", project.build or "", *project.services])
    markers = {marker for profile in registry.PROFILES for marker in profile.markers}
    manifests = [path for path in setup.base.everything if path.rpartition("/")[2] in markers and _ships(path)]
    manifests.sort(key=lambda path: (not path.startswith(f"{project.path}/"), path.count("/")))
    for profile in (each for each in registry.PROFILES if each.name != project.language):
        if found := [path for path in manifests if posixpath.basename(path) in profile.markers]:
            yield profile.name, posixpath.dirname(found[0])
        elif re.search(rf"(?<![\w.-])(?:{profile.programs})(?![\w./-])", commands):
            yield profile.name, project.path
    if project.language != registry.OTHER:
        yield project.language, project.path


def _ships(manifest: str) -> bool:
    """Tell whether a manifest is the product's, and not that of the manual, an example or a test's data."""
    return manifest.count("/") <= _DEEPEST and role_of_path(manifest) == "code" and not is_tooling(manifest)
