"""One run of a project's tests on one tree."""

from collections.abc import Sequence
from dataclasses import replace

from school_actions.languages.registry import language_of
from school_actions.languages.running.base import Plan, Runner, TestRun, cut_short
from school_actions.languages.running.junit import JUnitRunner
from school_actions.project import inventory
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace


def runner_for(project: Project) -> Runner:
    return JUnitRunner() if project.junit else language_of(project).runner()


def run_tests(
    environment: Environment,
    project: Project,
    tree: str,
    *,
    files: Sequence[str] | None = None,
    plan: Plan | None = None,
) -> TestRun:
    """Build and test a fresh copy of the tree. `files` are named from the repository's root."""
    plan = plan or Plan(stop=environment.ctx.stop)
    if files is not None:
        plan = replace(plan, files=files)
    with environment.workspace(tree) as workspace:
        if not plan.inventory:
            return _run(workspace, project, plan)
        file = inventory.file_for(workspace, project)
        if not (run := inventory.recall(file)):
            run = _run(workspace, project, plan)
            inventory.keep(file, run)
        return run


def _run(workspace: Workspace, project: Project, plan: Plan) -> TestRun:
    if project.build:
        built = workspace.run(["sh", "-c", project.build], seconds=project.seconds, project=project, stop=plan.stop)
        if built.ended == "stopped":
            return TestRun({}, "the run was stopped", built.output, "stopped")
        if not built.ok:
            how = "was cut short" if cut_short(built) else f"ended with exit code {built.code}"
            return TestRun({}, f"the build command {how}", built.output, "build")
    meter = language_of(project).meter(project) if plan.measured else None
    if meter is None:
        return runner_for(project).run(workspace, project, plan)
    attached = replace(workspace, shell=workspace.shell + meter.attach(workspace, project, plan.measured))
    run = runner_for(project).run(attached, project, plan)
    return replace(run, missed=meter.missed(workspace, project, plan.measured))
