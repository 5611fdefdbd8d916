"""The exam's shown files: in the student's copy from the start, and in the candidate where they hold."""

from collections.abc import Sequence

from school_actions.core.exams import keeps_example
from school_actions.core.records.exam import ExamFile
from school_actions.core.records.work import Work
from school_actions.core.text import lenient, storable
from school_actions.project.environment import prepare
from school_actions.project.trial import project_of, run_file
from school_actions.repo.trees import Trees
from school_actions.workspace.context import RunContext
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import SetupFailed


def with_examples(trees: Trees, tree: str, shown: Sequence[ExamFile]) -> str:
    return trees.compose(tree, {file.path: file.content.encode() for file in shown}) if shown else tree


def restored(trees: Trees, tree: str, shown: Sequence[ExamFile]) -> str:
    """Return the tree with each shown file put back that the student removed or weakened."""
    lost = [file for file in shown if not keeps_example(file.content, lenient(trees.read(tree, file.path) or b""))]
    return with_examples(trees, tree, lost)


def settled(ctx: RunContext, work: Work, start: str, shown: Sequence[ExamFile]) -> Work:
    """Return the work with the examples that it passes. `start` is the student's tree without them.

    One that fails, or breaks a check, is left out, so that the gate does not blame the student for it. The exam
    still runs it, and there a failure can be appealed.
    """
    if not (shown and work.tree and work.ending == "done"):
        return work
    trees = ctx.trees
    tree = restored(trees, work.tree, shown)
    try:
        environment = prepare(ctx, tree)
        failing = [file for file in shown if not _holds(environment, tree, file) and not ctx.stop()]
    except SetupFailed:  # the gate says why
        failing = []
    if failing:
        tree = trees.compose(tree, {file.path: trees.entries(start).get(file.path) for file in failing})
    if tree == start:
        return work.but(tree=None, paths=[])
    return work.but(tree=tree, paths=[storable(change.path) for change in trees.changes(ctx.base, tree)])


def _holds(environment: Environment, tree: str, file: ExamFile) -> bool:
    """Whether the file passes, and no check of the project fails because of it."""
    project = project_of(file.path, environment.projects)
    if not (project and run_file(environment, tree, file).passed):
        return False

    def passes(command: str, tree: str) -> bool:
        with environment.workspace(tree) as copy:
            argv, stop = ["sh", "-c", command], environment.ctx.stop
            return copy.run(argv, seconds=project.seconds, project=project, stop=stop, services=False).ok

    without = environment.ctx.trees.compose(tree, {file.path: None})
    commands = [check.command for check in project.checks if not check.files]
    return all(passes(command, tree) or not passes(command, without) for command in commands)
