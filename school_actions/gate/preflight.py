"""Before anything is spent: could the gate give a verdict on this base?"""

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.gate.endings import base_reason, nothing_loads
from school_actions.gate.failures import mostly_red
from school_actions.project.environment import prepare
from school_actions.project.run import run_tests
from school_actions.sandbox.base import NoSandbox
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed


def preflight(ctx: RunContext) -> Reason | None:
    """Return None if the set-up works and most tests pass. A base with no tests passes: a patch may bring them."""
    try:
        environment = prepare(ctx)
        if not environment.projects:
            return reason("no-test-command", "No way to run tests was found.")
        for project in environment.projects:
            run = run_tests(environment, project, ctx.base)
            if run.ending == "stopped":
                return reason("stopped", "The school was put on hold while the tests ran.")
            red = {test: result for test, result in run.results.items() if result.bad}
            if problem := base_reason(run) if run.problem else nothing_loads(run) or mostly_red(red, run.results):
                return problem
    except SetupFailed as error:
        return error.reason
    except NoSandbox as error:
        return reason("no-sandbox", str(error))
    return None
