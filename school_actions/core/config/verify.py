"""How the gate sets a project up and tests it."""

import posixpath
import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from school_actions.core.config.section import HostNames, Names, Section, Strings

SandboxName = Literal["auto", "bwrap", "docker", "none"]
DEPENDENCY_BOTS = ("dependabot", "renovate", "forking-renovate", "mend-for-github-com", "pre-commit-ci", "depfu")


def _inside(path: str) -> str:
    clean = posixpath.normpath(path.replace("\\", "/"))
    if clean.startswith("/") or clean.split("/")[0] == ".." or "\0" in clean:
        raise ValueError(f"{path!r} must be a relative path that stays inside the repository")
    return "" if clean == "." else clean


def _as_text(value: Any) -> Any:
    """Turn `true` and `5432`, which YAML reads as other types, into the text that a shell sees."""
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _passable(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def _command(text: str) -> str:
    if not text.strip():
        raise ValueError("must not be empty; leave the key out instead")
    return text


def _variable(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"{name!r} is not a variable's name; use letters, digits and underscores")
    return name


def _package(spec: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_][\w.+-]*(?:=\d[\w.]*)?", spec):
        raise ValueError(f"{spec!r} is not a package of conda-forge; write its name, or name=version")
    return spec.lower()


Folder = Annotated[str, AfterValidator(_inside)]
Text = Annotated[str, BeforeValidator(_as_text, json_schema_input_type=str | bool | float), AfterValidator(_passable)]
Command = Annotated[Text, AfterValidator(_command)]


class Commands(Section):
    setup: Command | None = None
    """Installs the project and what its tests need. Only this step has the network. Default: detected."""
    build: Command | None = None
    """Compiles or generates, offline, in each copy before its tests run."""
    test: Command | None = None
    """Runs the tests. Default: detected."""
    junit: Folder | None = None
    """The JUnit XML files that `test` writes (a path or pattern), for a runner that the gate does not know."""
    checks: dict[Text, Command] | None = None
    """Commands by name, each judged by its exit code. Default: detected. `{}` for none."""
    services: Strings = Field(default_factory=list)
    """Commands that each start a server inside the sandbox before the tests, and return once it is ready."""
    variables: dict[Annotated[str, AfterValidator(_variable)], Text] = Field(default_factory=dict)
    """Environment variables for set-up, services and tests. Never secrets."""


class Verify(Commands):
    projects: dict[Folder, Commands] = Field(default_factory=dict)
    """The projects of a monorepo by folder, each with its own commands. Default: one project, at the root."""
    packages: Annotated[Strings, AfterValidator(lambda specs: list(map(_package, specs)))] = Field(default_factory=list)
    """Programs, servers and C libraries from conda-forge, each as `name` or `name=version`."""
    fetch: Command | None = None
    """Downloads private packages into `$SCHOOL_FETCHED`. It runs on the base, and alone gets `SCHOOL_FETCH_TOKEN`."""
    hosts: HostNames = Field(default_factory=list)
    """Further hosts that a patch's set-up may reach, each as `host`, `host:port` or `*.domain`."""
    env: Literal["auto", "nix", "host"] = "auto"
    """`auto` means Nix, with no fallback, wherever the base has `flake.nix#verifyShell`."""
    proof: Literal["agents", "everyone"] = "agents"
    """Whose pull requests wait for `/approve` when they are unproven."""
    dependency_bots: Names = Field(default_factory=lambda: list(DEPENDENCY_BOTS))
    """The Apps whose pull requests are treated as a person's. Default: Dependabot, Renovate, pre-commit.ci, Depfu."""
    minutes: float = Field(default=20, gt=0)
    """The time limit of one test run."""
    memory_mb: int = Field(default=4096, ge=64)
    """The memory that one sandboxed command may use, all its processes together, in MiB."""
