"""Grading a student's code by the real commit's tests, with the gate."""

from school_actions.core.reasons import listing
from school_actions.core.records.gate import Gate, Reason
from school_actions.gate.split import Split
from school_actions.languages.registry import language_of
from school_actions.practice.mining import Exercise
from school_actions.project.environment import prepare
from school_actions.repo.trees import DoesNotApply, Entry
from school_actions.runtime.school import School
from school_actions.sandbox.base import NoSandbox
from school_actions.stages.verify import examine
from school_actions.workspace.context import RunContext
from school_actions.workspace.model import SetupFailed


def grade(school: School, exercise: Exercise, patch: bytes) -> Gate:
    """The verdict names the student's tree, although what ran is its code under the real commit's tests."""
    base = exercise.commit.parent
    try:
        own = school.trees.apply(base, patch)
        tree = _under_real_tests(school.context(base), own, exercise.commit.id)
    except (DoesNotApply, SetupFailed, NoSandbox):
        gate = examine(school, base, patch)  # the gate meets the same fault, and has the words for it
        if gate.verdict in ("failed", "unrunnable"):
            return gate
        why = Reason(code="not-graded", message="The real commit's tests could not be set up.")
        return gate.but(verdict="unrunnable", reasons=[why])
    gate = examine(school, base, tree).but(tree=own)
    missed = sorted(set(exercise.witnesses) - set(gate.fail_to_pass))
    if missed and gate.verdict in ("verified", "unproven"):
        why = Reason(code="not-solved", message=f"The real commit's tests do not prove it: {listing(missed)}.")
        return gate.but(verdict="failed", reasons=[*gate.reasons, why] if gate.gaming else [why], provable=False)
    return gate


def _under_real_tests(ctx: RunContext, own: str, commit: str) -> str:
    """The student's own tests and harness are left out, so that they neither help nor hurt."""
    trees, projects = ctx.trees, prepare(ctx).projects
    if not projects:
        return own
    code = Split(trees, ctx.base, own, trees.changes(ctx.base, own), projects).under_old_tests
    real = Split(trees, ctx.base, commit, trees.changes(ctx.base, commit), projects)
    files: dict[str, Entry | bytes | None] = {}
    for part in real.parts:
        path = part.edit.path
        if part.role in ("test", "support"):
            files[path] = real.changes[path].new
        elif part.holds_tests and (written := trees.read(code, path)) is not None:  # tests inside a code file
            files[path] = language_of(part.project).graft(path, written, part.edit.new)
    return trees.compose(code, files)
