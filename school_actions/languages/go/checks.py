"""gofmt, go vet, and whether go.mod and go.sum hold what the code needs."""

from school_actions.languages.invocations import Invocations
from school_actions.repo.source import Source
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check
from school_actions.workspace.setup import SetUp

_FORMAT = 'out=$(gofmt -d $(git ls-files "*.go" ":!:vendor/*" ":!:*testdata/*")); echo "$out"; [ -z "$out" ]'
# The part of vet that `go test` runs by itself, and that the gate's runs switch off so that every test has a result.
_AS_IN_GO_TEST = "-atomic -bools -buildtag -errorsas -ifaceassert -nilfunc -printf -stringintconv"


def checks(setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
    if configured is not None:
        return configured, CommandEnv()
    found = [Check("go.mod", "go list -deps -test ./... > /dev/null", ("go.mod", "go.sum")), *vetting(setup)]
    said = " ".join([_linters(setup.base), *map(" ".join, Invocations(setup.base).commands)])
    if any(word in said for word in ("gofmt", "go fmt", "gofumpt", "goimports")):
        found.append(Check("gofmt", _FORMAT))
    return found, CommandEnv()


def vetting(setup: SetUp) -> list[Check]:
    called = Invocations(setup.base).of("go vet")
    if called is not None or _linters(setup.base):
        return [Check("go vet", f"go vet {arguments}") for arguments in called or ["./..."]]
    return [] if "-vet=off" in setup.project.test else [Check("go vet", f"go vet {_AS_IN_GO_TEST} ./...")]


def _linters(base: Source) -> str:
    return "".join(text for _, text in base.texts(base.named(r"^\.golangci\.")))
