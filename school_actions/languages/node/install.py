"""Node: npm, pnpm, Yarn or Bun by the lock file; and `npm test`, else what CI runs, else a runner that it needs."""

import contextlib
import functools
import re
import shlex
from collections import Counter
from pathlib import Path

from school_actions.core.text import lenient
from school_actions.languages import ci
from school_actions.languages.node import managers, npm_builds, npm_scripts, npm_workspaces
from school_actions.repo.source import Source, table
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate
from school_actions.workspace.locking import Locking
from school_actions.workspace.model import Project, SetupFailed
from school_actions.workspace.network import hide_logins
from school_actions.workspace.setup import SetUp

_MANIFESTS = ("package.json", *managers.LOCKS, "pnpm-workspace.yaml", "bunfig.toml", ".npmrc", ".yarnrc*", "*.patch")
_RUNNERS = {
    "vitest": "vitest run", "jest": "jest", "mocha": "mocha", "ava": "ava", "jasmine": "jasmine", "tap": "tap",
    "tape": "tape 'test/**/*.js'",
}  # fmt: skip
_PACKAGE = re.compile(r"""['"]((?:@[\w.-]+/)?[\w.-]+)[/'"]""")
_TARBALL = re.compile(r"""(https?://[^\s"@]+?/)(?:@[\w.-]+/)?[\w.-]+/-/""")  # its registry, as a lock file has it
_YARNS_INDEX = "; echo '{}' > package.json; yarn add ms"  # by default, it has another name than npm's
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
    if stated := _run_by_ci(source):
        return stated
    in_members = npm_scripts.steps(_TEST_MEMBERS, {}, members) if (members := npm_workspaces.members(source)) else []
    if any(map(npm_scripts.runs_tests, in_members)):
        return _TEST_MEMBERS
    for name, command in _RUNNERS.items():
        if name in npm_workspaces.needs(manifest):
            return f"npx {command}" if "__metadata:" not in source.text("yarn.lock") else command
    if in_members:
        return _TEST_MEMBERS
    files = source.named(r"(?:^|[/._-])test(?:s?/.*|[._-].*)?\.[cm]?js$")
    manager = managers.manager_of(source)
    if manager and manager.program == "bun" and source.named(r"[._](?:test|spec)\.[cm]?[jt]sx?$"):
        return "bun test"
    if "package.json" in source or any("node:test" in text for _, text in source.texts(files[:50])):
        return "node --test" if files else None
    return None


def offline_test_command(source: Source, project: Project) -> str:
    """The steps that the gate runs. The script as a whole may install or audit, which no copy can."""
    steps = npm_scripts.steps(project.test, source.json("package.json"), npm_workspaces.members(source))
    if not project.build and not project.configured:
        steps = list(dict.fromkeys([*npm_builds.needed(source, source, steps), *steps]))
    command = " && ".join(steps) or project.test
    return f"yarn exec sh -c {shlex.quote(command)}" if "__metadata:" in source.text("yarn.lock") else command


def _run_by_ci(source: Source) -> str | None:
    """The scripts of the first CI job that runs tests through some."""
    manifest = source.json("package.json")
    for job in ci.jobs(source) if manifest else ():
        scripts = []
        for command in job:
            call = re.match(r"(?:npm|pnpm|yarn|bun run) (?:run(?:-script)? )?(\S+)", " ".join(command.words))
            steps = npm_scripts.steps(f"npm run {call[1]}", manifest) if call else []
            if call and call[1] in table(manifest, "scripts") and any(map(npm_scripts.runs_tests, steps)):
                scripts.append(f"npm run {call[1]}")
        if scripts:
            return "; ".join(dict.fromkeys(scripts))
    return None


def _dependencies(source: Source) -> dict[str, str]:
    manifests = {"": source.json("package.json"), **npm_workspaces.members(source)}
    return {
        f"{folder}/{name}": f"{name} {version}"
        for folder, manifest in manifests.items()
        for name, version in npm_workspaces.needs(manifest).items()
    }


def _command(source: Source, frozen: bool) -> str:
    if manager := managers.manager_of(source, frozen=frozen):
        return manager.install
    if not _dependencies(source) and not source.json("package.json").get("workspaces"):
        return "true"
    if frozen:
        return f"npm ci --ignore-scripts\nnpm rebuild {managers.MAY_FAIL}"
    # Old development tools are what most often no longer resolves. Any other failure may pass, so is not kept.
    lasting = "grep -qE 'ERESOLVE|ETARGET' /tmp/install.log || touch \"$SCHOOL_PARTIAL\""
    legacy = f"{_INSTALL} --legacy-peer-deps"
    again = f"cat /tmp/install.log; {lasting}; {legacy} || {{ {_without(_unused(source))}{legacy}; }}"
    return f"{_INSTALL} > /tmp/install.log 2>&1 || {{ {again}; }}\nnpm rebuild {managers.MAY_FAIL}"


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


def registry_settings(setup: SetUp) -> dict[str, str]:
    """The machine's registry and certificates, from the variables or else the user's .npmrc."""
    environ, found = setup.ctx.environ, {}
    with contextlib.suppress(OSError):
        file = Path(environ.get("NPM_CONFIG_USERCONFIG") or Path(environ.get("HOME", "/"), ".npmrc"))
        found = dict(re.findall(r"(?m)^\s*(registry|strict-ssl)\s*=\s*(\S+)", lenient(file.read_bytes())))
    found |= {name.lower()[11:]: value for name, value in environ.items() if name.lower() == "npm_config_registry"}
    return {f"npm_config_{name.replace('-', '_')}": value for name, value in found.items()}


def install(setup: SetUp) -> Activate:
    """A patch must keep the lock file up to date, if the base's is."""
    if not setup.project.setup and managers.keeps_lock_fresh(setup.base):
        try:
            return _install(setup, frozen=True)
        except SetupFailed as error:
            if error.blame == "patch":
                raise
    return _install(setup, frozen=False)


def _install(setup: SetUp, *, frozen: bool) -> Activate:
    @functools.cache
    def recipe_for(source: Source) -> recipe.Recipe:
        return _recipe(setup, source, _command(source, frozen and managers.has_lock(source)))

    return recipe.install(setup, recipe_for, _dependencies)


def locking(setup: SetUp) -> Locking | None:
    base, candidate = setup.base, setup.candidate
    locks = [name for name in managers.LOCKS if name in base]
    if not (locks and candidate) or _dependencies(base) == _dependencies(candidate):
        return None
    manager = managers.manager_of(base)
    made = _recipe(setup, base, manager.install if manager else f"{_INSTALL} --package-lock-only")
    mirror = hide_logins(made.setup_env.get("npm_config_registry", "")).rstrip("/") + "/"
    known = Counter(_TARBALL.findall("".join(map(base.text, locks))))
    if mirror == "/" or mirror in known or not known:
        return Locking(locks, made)
    usual = known.most_common(1)[0][0]  # this machine's mirror is no address for everyone else
    return Locking(locks, made, tidy=lambda data: data.replace(mirror.encode(), usual.encode()))


def _recipe(setup: SetUp, source: Source, command: str) -> recipe.Recipe:
    quiet = {f"npm_config_{name}": "false" for name in ("audit", "fund", "update_notifier")}
    manager = managers.manager_of(source)
    return recipe.Recipe(
        command,
        _MANIFESTS,
        env=quiet | (managers.VARIABLES if manager else {}),
        setup_env={**registry_settings(setup), "npm_config_cache": "/tmp/npm"},
        test_env={"npm_config_offline": "true"},
        path=["{project}/node_modules/.bin", *([managers.PROGRAMS] if manager else ())],
        index_probe="npm pack ms" + (_YARNS_INDEX if manager and manager.program == "yarn" else ""),
        before=manager.provide if manager else "",
        shown=f"{manager.program} install" if manager else "npm ci" if command.startswith("npm ci") else "npm install",
    )
