"""Can the loop run here? Each check has a remedy, and what cannot be read is unknown, not fine."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from school_actions.adopt.files import CALLERS
from school_actions.adopt.github import LABELS, PULL_SETTING
from school_actions.core.config.load import parse_config
from school_actions.core.config.root import PATH
from school_actions.core.errors import InputError, SchoolError
from school_actions.core.prose.pull import REVIEW, VERIFY
from school_actions.crew.agents.table import AGENTS
from school_actions.crew.install import NotInstalled, install
from school_actions.forge.choose import github_from
from school_actions.forge.settings import Settings
from school_actions.gate.preflight import preflight
from school_actions.gateway.keys import Key, NoKey
from school_actions.project import nix
from school_actions.project.environment import SetupFailed, prepare
from school_actions.project.site import Site
from school_actions.sandbox.base import NoSandbox
from school_actions.stages import door
from school_actions.stages.school import School
from school_actions.state import controls, ledger


@dataclass(frozen=True)
class Check:
    """`problem` means that the loop could not run here; a `warning` is worth mending but does not stop it."""

    id: str
    status: Literal["ok", "problem", "warning", "unknown"]
    detail: str
    remedy: str = ""


def examine(school: School) -> Iterator[Check]:
    yield working_copy(school)
    yield from _keys(school)
    try:
        site = school.site(school.policy)
    except NoSandbox as error:
        yield Check("sandbox", "problem", "There is no sandbox.", str(error))
        for name in ("nix", "tests", "agents"):
            yield Check(name, "unknown", "It needs the sandbox.", "Mend that first.")
    else:
        if site.sandbox.name == "none":
            yield Check("sandbox", "warning", "`sandbox: none`: students run as you.", f"Remove that key from {PATH}.")
        else:
            yield Check("sandbox", "ok", f"{site.sandbox.name} passed its self-test.")
        yield from _project(site)
        yield from _agents(site)
    yield _state(school)
    yield from _github(school)


def working_copy(school: School) -> Check:
    path, committed = school.user.folder / PATH, school.trees.read(school.policy, PATH)
    try:
        working = parse_config(path.read_bytes() if path.is_file() else b"", f"The working copy of {PATH}")
    except InputError as error:
        return Check("config", "problem", str(error), "Correct it before you commit it.")
    if working != parse_config(committed or b""):
        return Check("config", "warning", f"The working copy of {PATH} is valid but not in force.", "Commit it.")
    return Check("config", "ok", f"{PATH} is valid." if committed else "There is none, so the defaults apply.")


def _keys(school: School) -> Iterator[Check]:
    if not school.config.students:
        remedy = f"Export ANTHROPIC_API_KEY or OPENAI_API_KEY, or list `students` in {PATH}."
        yield Check("keys", "problem", "There is no key, and so no student.", remedy)
    elif not school.config.models:
        yield Check("keys", "ok", "No model is configured, so none is needed.")
    for name, model in school.config.models.items():
        key = Key(model, school.environ)
        try:
            key.load()
        except NoKey as error:
            yield Check("keys", "problem", f"The model {name} has no key.", str(error))
        else:
            yield Check(
                "keys", "ok", f"{name}: " + ("there is a key; it was not tried." if key.value else "needs none.")
            )


def _project(site: Site) -> Iterator[Check]:
    try:
        shell = nix.shell_for(site)
    except SetupFailed as error:
        yield Check("nix", "problem", error.reason.message, error.reason.remedy)
        yield Check("tests", "unknown", "They run only in the Nix shell.", "Mend Nix first.")
        return
    yield Check("nix", "ok", "Not needed here." if shell == type(shell)() else "flake.nix#verifyShell works.")
    if problem := preflight(site):
        yield Check("tests", "problem", f"{problem.message}\n{problem.detail[-800:]}".strip(), problem.remedy)
    else:
        commands = "; ".join(f"`{project.test}`" for project in prepare(site).projects)
        yield Check("tests", "ok", f"Set-up works, and {commands} finds its tests.")


def _agents(site: Site) -> Iterator[Check]:
    for program in dict.fromkeys(student.program for student in site.config.students.values()):
        package = AGENTS[program].package
        try:
            if package:
                install(package, site.environ, site.say, sandbox=site.sandbox)
        except NotInstalled as error:
            yield Check("agents", "problem", f"{program} could not be installed.", str(error))
        else:
            yield Check("agents", "ok", f"{program} is installed." if package else "A `command` needs no install.")


def _state(school: School) -> Check:
    state = school.state.read()
    try:
        controls.read_claims(state)
        ledger.summary(state)
    except SchoolError as error:
        return Check("state", "problem", "A control file blocks admission.", str(error))
    if hold := door.current_hold(school, state):
        return Check("state", "problem", f"The school is on hold: {hold.reason}", "`school release` lifts it.")
    return Check("state", "ok", "The state branch can be read." if state.commit else "No task has run yet.")


def _github(school: School) -> Iterator[Check]:
    absent = [name for name in CALLERS if school.trees.read(school.policy, f".github/workflows/{name}") is None]
    yield _judged("workflows", absent, "The caller workflows are committed.", "Run `school init`, and commit.")
    forge = github_from(school.environ, school.user)
    names = ("pull-requests", "required-statuses", "labels", "secrets")
    try:
        branch = (school.config.publish.base_branch or forge.default_branch()) if forge else None
    except SchoolError as error:
        yield from (Check(name, "unknown", "GitHub could not be asked.", str(error)) for name in names)
        return
    if forge is None or branch is None:
        yield from (Check(name, "unknown", "Only GitHub knows.", "Set GITHUB_TOKEN to ask it.") for name in names)
        return
    settings = Settings(forge.api)
    allowed, rules, labels = settings.may_open_pulls(), settings.required_statuses(branch), settings.labels()
    required = None if rules is None else [rule.context for rule in rules]
    secrets, again = settings.secrets(), "Run `school init --github` with an admin's token."
    keys = None if secrets is None else [s for s in secrets if s.endswith("_API_KEY") or s == "SCHOOL_KEYS"]
    lacking = None if allowed is None else [] if allowed else ["the permission to open pull requests"]
    yield _judged(names[0], lacking, "Actions may open pull requests.", f"Switch on {PULL_SETTING}.")
    yield _judged(names[1], _missing([VERIFY, REVIEW], required), f"{branch} requires both statuses.", again)
    yield _judged(names[2], _missing(list(LABELS), labels), "The labels are there.", again)
    keyless = bool(school.config.students) and not school.config.models
    lacking = [] if keyless or keys else None if keys is None else ["a model's key"]
    yield _judged(names[3], lacking, "No key is missing.", "Add one, unless your organisation shares it.")


def _missing(wanted: list[str], present: list[str] | None) -> list[str] | None:
    return None if present is None else [name for name in wanted if name not in map(str.lower, present)]


def _judged(name: str, missing: list[str] | None, fine: str, remedy: str) -> Check:
    if missing is None:
        return Check(name, "unknown", "This token may not read that.", f"Ask an admin. If it is missing: {remedy}")
    return Check(name, "warning", f"Missing: {', '.join(missing)}.", remedy) if missing else Check(name, "ok", fine)
