"""Installing a tool from the package index, apart from the project's own environment, at the project's version."""

import contextlib
import re

from school_actions.languages.invocations import Invocations
from school_actions.languages.python.setup.tools import find_tools
from school_actions.repo.source import Source, dig, strings, table
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.model import SetupFailed
from school_actions.workspace.setup import SetUp

# It runs on the project's Python, so that a type checker sees the project's packages.
_LAUNCHER = '#!/bin/sh\nPYTHONPATH="${{0%/*/*}}${{PYTHONPATH:+:$PYTHONPATH}}" exec python -m {} "$@"\n'
# The Python module of an older release cannot find its program outside a virtual environment.
_BINARIES = ("ruff", "uv")
_BINARY = '#!/bin/sh\nexec "${{0%/*/*}}/bin/{}" "$@"\n'
_REQUIREMENTS = r"^(.*[/_-])?(requirements|constraints)[^/]*(/[^/]*)?\.txt$"
_DECLARATIONS = rf"^(pyproject\.toml|setup\.(cfg|py)|tox\.ini)$|{_REQUIREMENTS}"
_NAME = re.compile(r"[A-Za-z0-9][\w.-]*(?=[\[ <>=~!]|$)")
_COMPANIONS = {"mypy": r"(?:types-[\w-]+|[\w-]+-stubs)(?:\[[\w,-]+\])?", "flake8": r"flake8-[\w-]+|pep8-naming"}
_VERSIONS = r"(?:\[[\w,]+\])? *((?:[=<>~!]=|[<>]) *\d[\w.*]*(?: *, *(?:[=<>~!]=|[<>]) *\d[\w.*]*)*)"


def requirement(source: Source, program: str, calls: Invocations) -> list[str]:
    """Return what to install for a program: itself, and the plugins and stubs that the project lists."""
    declared = [text for _, text in source.texts(source.named(_DECLARATIONS))]
    text = re.sub(r"(?m)(?:^|\s)#.*", "", "\n".join([*declared, *map(" ".join, calls.commands)]))
    names = [program]
    if program in _COMPANIONS:
        names += sorted(set(re.findall(rf"""(?m)(?:^\s*|["'])({_COMPANIONS[program]})(?=["'=<>~\s]|$)""", text)))
    return [
        name.replace("pyright", "pyright[nodejs]") + _version(source, name.partition("[")[0], text) for name in names
    ]


def typing_group(source: Source, program: str) -> list[str]:
    """Return what the project installs beside a type checker, which fails on an import that it cannot find."""
    manifest = source.toml("pyproject.toml")
    groups = table(manifest, "project", "optional-dependencies") | table(manifest, "dependency-groups")
    lists = {name: strings(lines) for name, lines in groups.items()}
    lists |= {name: text.splitlines() for name, text in source.texts(source.named(_REQUIREMENTS))}
    others = {"mypy", "pyright", dig(manifest, "project", "name")}
    for lines in (lines for name, lines in lists.items() if re.search(r"typ(?:e|ing)|mypy|pyright", name)):
        names = [found[0].lower() for line in lines if ";" not in line and (found := _NAME.match(line))]
        if program in names:
            return [name + _version(source, name, "\n".join(lines)) for name in names if name not in others]
    return []


def _version(source: Source, name: str, declared: str) -> str:
    """Return the version in a lock file, else an exact one that is declared, else pre-commit's, else any range."""
    for lock in ("uv.lock", "poetry.lock", "pdm.lock"):
        packages = source.toml(lock).get("package")
        for package in reversed(packages) if isinstance(packages, list) else ():
            if dig(package, "name") == name and dig(package, "version"):
                return f"=={package['version']}"
    ranges = [found.replace(" ", "") for found in re.findall(rf"(?i)(?<![\w-]){name}{_VERSIONS}", declared)]
    hook = rf"""repo:\s*\S*/(?:mirrors-)?{name}(?:-pre-commit\S*|-python|\.git)?["']?\s(?:\s*#.*\n)*\s*rev:"""
    # A revision that is frozen to a commit has its version in the comment behind it.
    revision = re.search(rf"{hook}.*?(?<![\w.])v?(\d+(?:\.\d+)+)", source.text(".pre-commit-config.yaml"))
    pinned = [each for each in ranges if each.startswith("==")] or ([f"=={revision[1]}"] if revision else [])
    return next(iter([*pinned, *ranges]), "")


def install_packages(setup: SetUp, program: str, requirements: list[str]) -> Layer:
    """Return a folder with these packages, and a launcher of the program in `programs/`. Raises SetupFailed."""
    tools = find_tools(setup)
    script = _BINARY.format(program) if program in _BINARIES else _LAUNCHER.format(program.replace("-", "_"))

    def fill(layer: Layer) -> Facts:
        (layer.folder / "programs").mkdir()
        launcher = layer.folder / "programs" / program
        launcher.write_text(script)
        launcher.chmod(0o755)
        argv = ["uv", "pip", "install", "--quiet", "--only-binary=:all:", "--compile-bytecode"]
        argv += ["--python", tools.python, "--target", layer.inside, "--", *requirements]
        done = setup.run(argv, tools.command_env + CommandEnv(mounts=[layer.mount(True)]), credentials=True)
        if not done.ok:
            raise setup.failure(f"installing {program}", done)
        return {}

    return setup.layer([script, tools.python, tools.version, requirements], fill)


def install_programs(setup: SetUp, program: str, requirements: list[str]) -> CommandEnv:
    layer = None
    if program in ("mypy", "pyright") and (group := typing_group(setup.base, program)):
        with contextlib.suppress(SetupFailed):  # one of them has no wheel, and the checker may do without
            layer = install_packages(setup, program, list(dict.fromkeys([*requirements, *group])))
    layer = layer or install_packages(setup, program, requirements)
    return CommandEnv(path=[f"{layer.inside}/programs"], mounts=[layer.mount()])
