"""Node: npm, pnpm or Yarn by the lock file, and `npm test` or else the runner that the project depends on."""

import contextlib
import functools
import re
import shlex
from pathlib import Path

from school_actions.core.text import lenient
from school_actions.languages.node import managers, npm_scripts, npm_workspaces
from school_actions.repo.source import Source, table
from school_actions.workspace import recipe
from school_actions.workspace.setup import SetUp
from school_actions.workspace.toolchain import Fit

_MANIFESTS = (
    "package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml",
    ".npmrc", ".yarnrc*", "*.patch",
)  # fmt: skip
_RUNNERS = {"vitest": "vitest run", "jest": "jest", "mocha": "mocha", "tap": "tap", "tape": "tape 'test/**/*.js'"}
_CHECKERS = re.compile(
    r"lint|prettier|changelog|semantic-release|^(?:(?:semi|neo|ts-)?standard|xo|jshint|jscs|tsd|aud|evalmd|npmignore"
    r"|covert|coveralls|codecov|husky|pre-commit|@fastify/pre-commit|airtap|zuul|karma.*|@arethetypeswrong/cli)$"
)
_PACKAGE = re.compile(r"""['"]((?:@[\w.-]+/)?[\w.-]+)[/'"]""")
_FILES_READ = 2000
_TEST_MEMBERS = "npm test --workspaces --if-present"
# The project's own life-cycle scripts publish, lint or install git hooks. Those of its dependencies compile.
_INSTALL = "npm install --ignore-scripts"


def test_command(source: Source) -> str | None:
    manifest = source.json("package.json")
    if "test" in table(manifest, "scripts"):
        steps = npm_scripts.steps("npm test", manifest)
        if any(not step.startswith(("echo", "true")) for step in steps):
            return "npm test"
    in_members = npm_scripts.steps(_TEST_MEMBERS, {}, members) if (members := npm_workspaces.members(source)) else []
    if any(map(npm_scripts.runs_tests, in_members)):
        return _TEST_MEMBERS
    for name, command in _RUNNERS.items():
        if name in npm_workspaces.needs(manifest):
            return f"npx {command}"
    if in_members:
        return _TEST_MEMBERS
    files = source.named(r"(?:^|[/._-])test(?:s?/.*|[._-].*)?\.[cm]?js$")
    if "package.json" in source or any("node:test" in text for _, text in source.texts(files[:50])):
        return "node --test" if files else None
    return None


def _dependencies(source: Source) -> dict[str, str]:
    manifests = {"": source.json("package.json"), **npm_workspaces.members(source)}
    return {
        f"{folder}/{name}": f"{name} {version}"
        for folder, manifest in manifests.items()
        for name, version in npm_workspaces.needs(manifest).items()
    }


def _command(source: Source) -> str:
    manifest = source.json("package.json")
    if manager := managers.manager_of(source):
        return manager.install
    if not _dependencies(source) and not manifest.get("workspaces"):
        return "true"
    unused = _unused(source)
    # Linters are most of an install, and what most often no longer resolves. A lock file has settled both.
    locked = "package-lock.json" in source or "npm-shrinkwrap.json" in source
    first = _without([] if locked else list(filter(_CHECKERS.search, unused)))
    last = f"{{ {_without(unused)}{_INSTALL} --legacy-peer-deps; }}"
    return f"{first}{_INSTALL} || {_INSTALL} --legacy-peer-deps || {last}\nnpm rebuild {managers.MAY_FAIL}"


def _unused(source: Source) -> list[str]:
    """The development dependencies that neither the code, the tests nor the test command names."""
    manifest = source.json("package.json")
    files = [name for name in source.named(r"\.[cm]?[jt]sx?$") if not re.search(r"lint|prettier|\.test-d\.", name)]
    quoted = {name for _, text in source.texts(files[:_FILES_READ]) for name in _PACKAGE.findall(text)}
    quoted |= set(re.findall(r"[\w@./-]+", " ".join(npm_scripts.steps("npm test", manifest))))
    return [name for name in table(manifest, "devDependencies") if name not in quoted and name != "typescript"]


def _without(names: list[str]) -> str:
    """Only the copy that set-up works in is edited."""
    return f"npm pkg delete {shlex.join(f'devDependencies[{name}]' for name in names)}; " if names else ""


def _registry(setup: SetUp) -> dict[str, str]:
    """The machine's registry and certificates, from the variables or else the user's .npmrc."""
    environ, found = setup.ctx.environ, {}
    with contextlib.suppress(OSError):
        file = Path(environ.get("NPM_CONFIG_USERCONFIG") or Path(environ.get("HOME", "/"), ".npmrc"))
        found = dict(re.findall(r"(?m)^\s*(registry|strict-ssl)\s*=\s*(\S+)", lenient(file.read_bytes())))
    found |= {name.lower()[11:]: value for name, value in environ.items() if name.lower() == "npm_config_registry"}
    return {f"npm_config_{name.replace('-', '_')}": value for name, value in found.items()}


def install(setup: SetUp) -> Fit:
    quiet = {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}

    @functools.cache
    def recipe_for(source: Source) -> recipe.Recipe:
        manager = managers.manager_of(source)
        return recipe.Recipe(
            _command(source),
            _MANIFESTS,
            env=quiet | (managers.VARIABLES if manager else {}),
            setup_env={**_registry(setup), "npm_config_cache": "/tmp/npm"},
            test_env={"npm_config_offline": "true"},
            path=[
                "{project}/node_modules/.bin",
                *([managers.PROGRAMS] if manager else ()),
            ],
            index_probe="npm pack ms",
            before=manager.provide if manager else "",
        )

    return recipe.install(setup, recipe_for, _dependencies)
