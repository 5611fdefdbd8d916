"""Before anything is spent: could the gate give a verdict on this base?"""

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.gate.endings import base_reason, nothing_loads
from school_actions.languages.running.base import Plan
from school_actions.project.environment import prepare
from school_actions.project.run import run_tests, runner_for
from school_actions.sandbox.base import NoSandbox
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed


def preflight(ctx: RunContext) -> Reason | None:
    """None if the set-up works and tests can be collected. A base with no tests yet passes: a patch may bring them."""
    try:
        environment = prepare(ctx)
        if not environment.projects:
            return reason("no-test-command", "No way to run tests was found.")
        for project in environment.projects:
            plan = Plan(list_only=runner_for(project).can_list, stop=ctx.stop)
            run = run_tests(environment, project, ctx.base, plan=plan)
            if run.ending == "stopped":
                return reason("stopped", "The school was put on hold while the tests were collected.")
            if problem := base_reason(run) if run.problem else nothing_loads(run):
                return problem
    except SetupFailed as error:
        return error.reason
    except NoSandbox as error:
        return reason("no-sandbox", str(error))
    return None
