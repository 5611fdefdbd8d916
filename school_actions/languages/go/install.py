"""Go: modules are downloaded at set-up, and each copy starts with a build cache that holds their compiled form."""

import posixpath
import re
import shlex
from pathlib import Path

from school_actions.repo.source import Source
from school_actions.workspace import recipe
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.layers import Facts, Layer
from school_actions.workspace.setup import SetUp

_MANIFESTS = ("go.mod", "go.sum", "go.work", "go.work.sum")
_REGISTRY = ("GOPROXY", "GOPRIVATE", "GONOSUMDB", "GOSUMDB")
# Compiles, and runs nothing. What does not compile is for the tests to report.
_COMMAND = "[ -d vendor ] || go mod download\ngo list -e -deps -test -export ./... > /dev/null || true"


def test_command(source: Source) -> str | None:
    if "go.work" in source:
        text = re.sub(r"//.*", "", source.text("go.work"))
        listed = " ".join(block or line for block, line in re.findall(r"(?m)^\s*use\s*(?:\(([^)]*)\)|(\S+))", text))
        folders = [posixpath.normpath(folder.strip('"`')) for folder in listed.split()] or ["."]
        return "go test " + shlex.join("./..." if folder == "." else f"./{folder}/..." for folder in folders)
    return "go test ./..." if "go.mod" in source else None


def _dependencies(source: Source) -> dict[str, str]:
    found = re.findall(r"(?m)^(?:require)?\s+(\S+)\s+(v\d\S*)", source.text("go.mod"))
    return {name: f"{name} {version}" for name, version in found}


def _standard_library(setup: SetUp) -> Path:
    """What every test binary links, compiled once for all repositories: it is most of a small project's set-up."""

    def fill(layer: Layer) -> Facts:
        around = CommandEnv({"GOCACHE": layer.inside}, mounts=[layer.mount(True)])
        setup.run(["go", "build", "testing", "testing/internal/testdeps"], around, online=False)
        return {}

    return setup.layer("go", fill).folder


def install(setup: SetUp) -> Activate:
    environ = setup.ctx.environ
    tools = [_standard_library(setup)] if "Go" in setup.toolchains and setup.ctx.sandbox.native else []
    made = recipe.Recipe(
        _COMMAND,
        _MANIFESTS,
        env={"GOMODCACHE": "{layer}/modules", "GOPATH": "{side}/go", "GOFLAGS": "-modcacherw -buildvcs=false"},
        setup_env={"GOCACHE": "{layer}/cache"} | {name: environ[name] for name in _REGISTRY if environ.get(name)},
        test_env={"GOCACHE": "{side}/cache", "GOPROXY": "off"},
        tools=tools,
        folders=(),
        seeds=("cache",),
        follow_reads=False,
        index_probe="go mod download github.com/google/uuid@v1.6.0",
        before=f'[ -d "$GOCACHE" ] || cp -R {shlex.quote(str(tools[0]))} "$GOCACHE"' if tools else "",
    )
    return recipe.install(setup, lambda source: made, _dependencies)
