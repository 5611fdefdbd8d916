"""Can the loop run here? Each check has a remedy, and what cannot be read is unknown, not fine."""

from collections.abc import Iterator

from school_actions.adopt.check import Check
from school_actions.adopt.config_warnings import config_warnings
from school_actions.adopt.readiness import github_checks
from school_actions.adopt.renewal import renewal
from school_actions.agents.adapters.table import AGENTS
from school_actions.agents.install import NotInstalled, install
from school_actions.core.config.load import parse_config
from school_actions.core.config.models import PLAN_TOKEN
from school_actions.core.config.root import PATH
from school_actions.core.errors import InputError, SchoolError
from school_actions.forge.runner import in_actions
from school_actions.gate.preflight import preflight
from school_actions.gateway.keys import Key, NoKey
from school_actions.project.environment import prepare
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.state import controls, ledger
from school_actions.workspace import nix
from school_actions.workspace.command_env import CommandEnv
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed


def diagnose(school: School) -> Iterator[Check]:
    yield working_copy(school)
    yield from _keys(school)
    try:
        ctx = school.context(school.policy)
    except NoSandbox as error:
        yield Check("sandbox", "problem", "There is no sandbox.", str(error))
        for name in ("nix", "tests", "agents"):
            yield Check(name, "unknown", "It needs the sandbox.", "Mend that first.")
    else:
        if ctx.sandbox.name == "none":
            yield Check("sandbox", "warning", "`sandbox: none`: students run as you.", f"Remove that key from {PATH}.")
        else:
            yield Check("sandbox", "ok", f"{ctx.sandbox.name} passed its self-test.")
        yield from _project(ctx)
        yield from _agents(ctx)
    yield from config_warnings(school)
    yield _state(school)
    yield from renewal(school)
    yield from github_checks(school)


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
        if school.environ.get(PLAN_TOKEN):
            remedy += (
                f' {PLAN_TOKEN} is set, but serves only where the config says: see "A Claude plan" in docs/models.md.'
            )
        yield Check("keys", "problem", "There is no key, and so no student.", remedy)
    elif not school.config.models:
        yield Check("keys", "ok", "No model is configured, so none is needed.")
    for name, model in school.config.models.items():
        if model.identity and not in_actions(school.environ):
            yield Check("keys", "unknown", f"{name} gets its key by workload identity, which only a job has.")
            continue
        key = Key(model, school.environ)
        try:
            key.load()
        except NoKey as error:
            yield Check("keys", "problem", f"The model {name} has no key.", str(error))
        else:
            yield Check(
                "keys", "ok", f"{name}: " + ("there is a key; `--live` tries it." if key.value else "needs none.")
            )


def _project(ctx: RunContext) -> Iterator[Check]:
    try:
        shell = nix.shell_for(ctx)
    except SetupFailed as error:
        yield Check("nix", "problem", error.reason.message, error.reason.remedy)
        yield Check("tests", "unknown", "They run only in the Nix shell.", "Mend Nix first.")
        return
    yield Check("nix", "ok", "Not needed here." if shell == CommandEnv() else "flake.nix#verifyShell works.")
    if problem := preflight(ctx):
        yield Check("tests", "problem", f"{problem.message}\n{problem.detail[-800:]}".strip(), problem.remedy)
    else:
        commands = "; ".join(f"`{project.test}`" for project in prepare(ctx).projects)
        yield Check("tests", "ok", f"Set-up works, and {commands} finds its tests.")


def _agents(ctx: RunContext) -> Iterator[Check]:
    for program in dict.fromkeys(student.program for student in ctx.config.students.values()):
        package = AGENTS[program].package
        try:
            if package:
                install(package, ctx.environ, ctx.say, sandbox=ctx.sandbox)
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
    if hold := admitting.current_hold(school, state):
        return Check("state", "problem", f"The school is on hold: {hold.reason}", "`school release` lifts it.")
    return Check("state", "ok", "The state branch can be read." if state.commit else "No task has run yet.")
