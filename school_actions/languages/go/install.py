"""Go: modules are downloaded at set-up, and each copy starts with a build cache that holds their compiled form."""

import posixpath
import re
import shlex
from dataclasses import replace
from pathlib import Path

from school_actions.languages import ci
from school_actions.languages.go.checks import vetting
from school_actions.repo.source import Source
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.locking import Locking, changes_any
from school_actions.workspace.setup import SetUp

_MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum")
_REGISTRY = ("GOPROXY", "GOPRIVATE", "GONOSUMDB", "GOSUMDB")
# Compiles, and runs nothing. What does not compile is for the tests to report.
_COMMAND = "[ -d vendor ] || go mod download\ngo list -e -deps -test -export {}./... > /dev/null || true"

_FLAG = re.compile(r"(?<= )-(?:race|short|tags[ =][\w.,]+)(?= |$)")
_IN_EVERY_TEST = (("testing", "testing/internal/testdeps"), ("runtime/coverage",))  # the last since Go 1.20


def test_command(source: Source) -> str | None:
    if "go.work" in source:
        text = re.sub(r"//.*", "", source.text("go.work"))
        listed = " ".join(block or line for block, line in re.findall(r"(?m)^\s*use\s*(?:\(([^)]*)\)|(\S+))", text))
        folders = [posixpath.normpath(folder.strip('"`')) for folder in listed.split()] or ["."]
        packages = shlex.join("./..." if folder == "." else f"./{folder}/..." for folder in folders)
        return f"go test {_flags(source)}{packages}"
    return f"go test {_flags(source)}./..." if "go.mod" in source else None


def _flags(source: Source) -> str:
    """Return the flags that decide which tests run and what fails them, where all of CI's runs agree on them."""
    calls = [" ".join(each.words) for job in ci.jobs(source) for each in job if each.words[:2] == ["go", "test"]]
    given = [{flag.replace(" ", "=") for flag in _FLAG.findall(call)} for call in calls if " -bench" not in call]
    return "".join(f"{flag} " for flag in sorted(set.intersection(*given))) if given else ""


def _dependencies(source: Source) -> dict[str, str]:
    found = re.findall(r"(?m)^(?:require)?\s+(\S+)\s+(v\d\S*)", source.text("go.mod"))
    return {name: f"{name} {version}" for name, version in found}


def _standard_library(setup: SetUp) -> Path:
    """What every test binary links, compiled once for all repositories: it is most of a small project's set-up."""

    def fill(layer: Layer) -> Facts:
        around = CommandEnv({"GOCACHE": layer.inside}, mounts=[layer.mount(True)])
        for packages in _IN_EVERY_TEST:
            setup.run(["go", "build", *packages], around, online=False)
        return {}

    return setup.layer(_IN_EVERY_TEST, fill).folder


def install(setup: SetUp) -> Activate:
    made = _recipe(setup)
    return recipe.install(setup, lambda source: made, _dependencies)


def locking(setup: SetUp) -> Locking | None:
    """Add what the code needs and no more: `go mod tidy` would also rewrite what the patch did not touch."""
    if "go.work" in setup.base or "vendor/modules.txt" in setup.base or not changes_any(setup, "/go.mod"):
        return None
    command = "go list -mod=mod -deps -test ./... > /dev/null"
    return Locking(("go.mod", "go.sum"), replace(_recipe(setup), command=command))


def _recipe(setup: SetUp) -> recipe.Recipe:
    environ = setup.ctx.environ
    tools = [_standard_library(setup)] if "Go" in setup.toolchains and setup.ctx.sandbox.native else []
    # Vet first studies every package that the code imports, and keeps what it learns in the build cache.
    vets = vetting(setup) if setup.configured_checks != {} else []
    warming = [f"{check.command} > /dev/null 2>&1 || true" for check in vets]
    return recipe.Recipe(
        "\n".join([_COMMAND.format(_flags(setup.base).replace("-short ", "")), *warming]),
        _MANIFESTS,
        env={"GOMODCACHE": "{layer}/modules", "GOPATH": "{side}/go", "GOFLAGS": "-modcacherw -buildvcs=false"},
        setup_env={"GOCACHE": "{layer}/cache"} | {name: environ[name] for name in _REGISTRY if environ.get(name)},
        test_env={"GOCACHE": "{side}/cache", "GOPROXY": "off"},
        tools=tools,
        folders=(),
        shown="go mod download",
        seeds=("cache",),
        immutable="-d",  # named by their content. Go rewrites the other entries
        follow_reads=False,
        index_probe="go mod download github.com/google/uuid@v1.6.0",
        before=f'[ -d "$GOCACHE" ] || cp -R {shlex.quote(str(tools[0]))} "$GOCACHE"' if tools else "",
    )
