"""The layer that holds the project itself: its metadata and entry points, and all that a configured set-up installs."""

import re
import shlex
from collections.abc import Sequence

from school_actions.languages.python.setup.layout import is_package
from school_actions.languages.python.setup.manifests import LOCKS
from school_actions.languages.python.setup.packages import only, packages
from school_actions.languages.python.setup.reports import declared_by
from school_actions.languages.python.setup.requirements import parse
from school_actions.languages.python.setup.tools import PythonTools
from school_actions.repo.source import Source, dig, strings, table
from school_actions.workspace import network
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import digest
from school_actions.workspace.recipe import Layered, Recipe, RecipeStep, manifests_of
from school_actions.workspace.setup import SetUp

_PACKAGING = ("setup.py", "MANIFEST.in", "hatch.toml", "hatch_build.py", "pdm_build.py", "/build.py", "/PKG-INFO")
_LISTS = ("*requirements*.txt", "*requirements*.in", "requirements/", "*constraints*.txt", "Pipfile*", *LOCKS)
_VERSION_FILES = r"(?i)^([^/]*/){0,2}(__init__|_*(version|about|meta|metadata|info)_*)(\.py|\.txt)?$"
_NOT_PACKAGING = ("pytest", "coverage", "ruff", "mypy", "black", "isort", "tox", "pyright", "pylint")
_PLAIN_BACK_ENDS = (None, "setuptools.build_meta", "hatchling.build", "flit_core.buildapi")
_FROM_GIT = re.compile(r"(?i)scm|vcs|versioneer|versioningit|dunamai|dynamic.versioning|git.versioning|\bpbr\b")
# The interpreter's own pip is lent, behind whatever the set-up installs, since installing one takes seconds.
_LEND_PIP = """
lent=$({python} -I -c 'import pip; print(pip.__path__[0])' 2>/dev/null) || true
if [ -n "$lent" ]; then
    mkdir -p "$VIRTUAL_ENV/lent"; ln -sfn "$lent" "$VIRTUAL_ENV/lent/pip"
    echo "$VIRTUAL_ENV/lent" > "$VIRTUAL_ENV/{site}/lent.pth"
    for name in pip pip3; do
        printf '#!/bin/sh\\nexec python -m pip "$@"\\n' > "$VIRTUAL_ENV/bin/$name"; chmod +x "$VIRTUAL_ENV/bin/$name"
    done
else
    python -m ensurepip --default-pip >/dev/null 2>&1 || uv pip install --quiet --no-config pip
fi
"""


def needs_building(source: Source) -> bool:
    """Whether only the build back end can tell what the package is. Otherwise its files are simply put on the path."""
    manifest = source.toml("pyproject.toml")
    project, tool = table(manifest, "project"), table(manifest, "tool")
    plain = (
        dig(manifest, "build-system", "build-backend") in _PLAIN_BACK_ENDS
        and "name" in project
        and not project.keys() & {"dynamic", "scripts", "gui-scripts", "entry-points"}
        and not any(name in source for name in ("setup.py", "setup.cfg", "hatch.toml"))
        and table(tool, "setuptools").keys() <= {"packages", "py-modules", "package-data"}
        and not table(tool, "hatch", "build")
    )
    return is_package(source) and not plain


def own_layers(setup: SetUp, tools: PythonTools) -> Layered:
    def step_for(source: Source) -> RecipeStep:
        before = f'uv venv --quiet --no-config --allow-existing -p {shlex.quote(tools.python)} "$VIRTUAL_ENV"\n'
        before += _tagging(setup, source)
        if setup.project.setup:
            before += _LEND_PIP.format(python=shlex.quote(tools.python), site=tools.site)
        env = {
            "VIRTUAL_ENV": "{layer}/venv",
            "UV_PROJECT_ENVIRONMENT": "{layer}/venv",
            "PIP_ROOT_USER_ACTION": "ignore",
        }
        env |= {"PIP_DISABLE_PIP_VERSION_CHECK": "1", "PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1"}
        recipe = Recipe("uv pip install -e .", env=env, path=["{layer}/venv/bin"], version=tools.version, before=before)
        command, command_env = (
            (setup.project.setup, CommandEnv()) if setup.project.setup else _build(setup, tools, source)
        )
        return RecipeStep(
            recipe,
            command,
            tools.command_env + command_env,
            lambda layer, around, checkout: tools.finish(setup, layer, around, checkout),
            credentials=bool(setup.project.setup),
            inherit=bool(setup.project.setup),
        )

    sides = [source for source in (setup.base, setup.candidate) if source]
    reads_lists = setup.project.setup or any(
        "requirements" in source.text("setup.py") or declared_by(setup, tools, source).folders for source in sides
    )
    patterns = (*_PACKAGING, *(_LISTS if reads_lists else ("/requirements.*",)))
    return Layered(setup, step_for, lambda source: _manifests(setup, source, patterns))


def _build(setup: SetUp, tools: PythonTools, source: Source) -> tuple[str, CommandEnv]:
    """The back end comes from a shared layer, so that the project's own code needs no index and no credentials."""
    folders = (["."] if is_package(source) else []) + declared_by(setup, tools, source).folders
    if not folders:
        return "true", CommandEnv()
    wanted = _build_requirements(source, folders, tools)
    asker = setup.base if wanted == _build_requirements(setup.base, folders, tools) else source
    back_end = packages(setup, tools, only(*wanted), asker)
    install = "uv pip install --quiet --no-config --no-sources --no-deps "
    install += "--no-index " * network.no_index(setup.settings)
    install += shlex.join(f"--editable=./{folder}" for folder in folders)
    venv = f"{back_end.inside}/venv"
    log = '"$VIRTUAL_ENV/../build.log"'
    # A back end may ask for more than it declared, and then gets an environment of its own.
    command = (
        f'if PYTHONPATH="$BACK_END/{tools.site}" PATH="$PATH:$BACK_END/bin" {install} --no-build-isolation 2>{log} '
    )
    command += f"|| {install} 2>>{log}; then rm {log}; else cat {log} >&2; test ! -e setup.py; fi"
    return command, CommandEnv({"BACK_END": venv}, mounts=[back_end.mount()])


def _build_requirements(source: Source, folders: Sequence[str], tools: PythonTools) -> set[str]:
    lines = []
    for folder in folders:
        lines += strings(source.toml(f"{folder}/pyproject.toml"), "build-system", "requires") or ["setuptools"]
        if "pkg_resources" in source.text(f"{folder}/setup.py"):
            lines.append("setuptools<81")
    if any("hatchling" in line for line in lines):
        lines.append("editables")
    return {str(one) for line in lines if (one := parse(line, tools.markers))}


def _tagging(setup: SetUp, source: Source) -> str:
    """Return shell that gives a copy a tag, if the version comes from git and the base has no tag."""
    texts = "".join(source.text(name) for name in ("pyproject.toml", "setup.py", "setup.cfg"))
    if not _FROM_GIT.search(texts) or setup.ctx.trees.tags(setup.ctx.base):
        return ""
    released = re.search(r"(?m)^Version: (\S+)", source.text("PKG-INFO"))
    return f"git tag -am base -- {shlex.quote(released[1] if released else '0.1.0')} || true\n"


def _manifests(setup: SetUp, source: Source, patterns: Sequence[str]) -> str:
    """What the build reads, without the settings of other tools that share its files."""
    tables = {}
    for name in source.matching("pyproject.toml"):
        manifest = source.toml(name)
        tool = {key: value for key, value in table(manifest, "tool").items() if key not in _NOT_PACKAGING}
        tables[name] = manifest | {"tool": tool}
    settings = re.sub(r"(?ms)^\[(tool:|flake8|mypy|coverage|tox|testenv).*?(?=^\[|\Z)", "", source.text("setup.cfg"))
    versions = [
        re.findall(r"(?im)^[\W_]*version\w*\W.*", text) if name.endswith(".py") else text
        for name, text in source.texts(name for name in source.named(_VERSION_FILES) if "test" not in name)
    ]
    listed = manifests_of(setup, source, patterns)
    return digest(tables, settings.strip(), [version for version in versions if version], listed)
