"""gofmt, go vet, and whether go.mod and go.sum hold what the code needs."""

from school_actions.languages.invocations import Invocations
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.model import Check
from school_actions.workspace.setup import SetUp

_FORMAT = 'out=$(gofmt -d $(git ls-files "*.go" ":!:vendor/*" ":!:*testdata/*")); echo "$out"; [ -z "$out" ]'
# The part of vet that `go test` runs by itself, and that the gate's runs switch off so that every test has a result.
_AS_IN_GO_TEST = "-atomic -bools -buildtag -errorsas -ifaceassert -nilfunc -printf -stringintconv"


def checks(setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
    if configured is not None:
        return configured, CommandEnv()
    base, calls = setup.base, Invocations(setup.base)
    linters = "".join(text for _, text in base.texts(base.named(r"^\.golangci\.")))
    found = [Check("go.mod", "go list -deps -test ./... > /dev/null", ("go.mod", "go.sum"))]
    called = calls.of("go vet")
    if called is None and not linters and "-vet=off" not in setup.project.test:
        found.append(Check("go vet", f"go vet {_AS_IN_GO_TEST} ./..."))
    elif called is not None or linters:
        found += [Check("go vet", f"go vet {arguments}") for arguments in called or ["./..."]]
    said = " ".join([linters, *map(" ".join, calls.commands)])
    if any(word in said for word in ("gofmt", "go fmt", "gofumpt", "goimports")):
        found.append(Check("gofmt", _FORMAT))
    return found, CommandEnv()
