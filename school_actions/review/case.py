"""What is put before the examiner and the judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from school_actions.core import globs
from school_actions.core.records.exam import Exam, Marks
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Finding, Opinion
from school_actions.workspace.context import RunContext


@dataclass(frozen=True)
class Case:
    """It holds nothing that the student said: judges are blind to claims."""

    issue: Issue
    gate: Gate | None  # None while the exam is set
    usd: float
    student_model: str | None = None  # like every model here, a name under `models`
    sensitive: bool = False
    exam: Exam | None = None
    marks: Marks | None = None
    conventions: str = ""  # what the project's own guides say
    required: Sequence[Finding] = ()  # demonstrated against earlier attempts
    slipped: Sequence[str] = ()  # kinds of fault that got past the gate in this repository
    preferred: Sequence[str] = ()  # models, best judge first
    exhausted: Sequence[str] = ()  # models whose window is closed
    refused: Sequence[str] = ()  # models that a safety refusal has ruled out
    checkpoints: Path | None = None  # a git bundle of the student's Entire refs
    opinions: Sequence[Opinion] = ()  # from a review of this patch that was cut short

    @property
    def tree(self) -> str:
        assert self.gate and self.gate.tree, "only a candidate that passed `reviewable` has judges"
        return self.gate.tree


def reviewable(gate: Gate | None) -> bool:
    """The compiler runs before the critic."""
    return gate is not None and gate.tree is not None and gate.verdict in ("verified", "unproven")


def needs_zero_retention(ctx: RunContext, case: Case) -> bool:
    """A change to a sensitive path counts too: a judge who may not see all of a change cannot approve it."""
    rules = ctx.config.sensitive
    if case.sensitive or rules.all:
        return True
    changes = ctx.trees.changes(ctx.base, case.tree) if rules.paths else []
    return any(globs.matches(change.path, rules.paths) for change in changes)
