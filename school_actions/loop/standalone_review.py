"""The judges outside any task: for `school review`, and for any pull request."""

from dataclasses import replace

from school_actions.core import privacy
from school_actions.core.admission import Refusal
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Entire, Exam, Review
from school_actions.core.records.spend import Stop
from school_actions.loop import review_budget
from school_actions.memory.sleep import slipped
from school_actions.review.case import Case, reviewable
from school_actions.review.entire import run_entire
from school_actions.review.panel import judge
from school_actions.runtime import admitting
from school_actions.runtime.school import School
from school_actions.state import controls

_NO_ISSUE = Issue(title="No issue was given", body="Judge whether the change is correct and whole in itself.")


def reserve_and_review(school: School, gate: Gate, issue: Issue | None) -> tuple[Entire, Review]:
    """Reserve, review and settle in one process. In a workflow, the jobs that can write reserve and settle."""
    if not reviewable(gate):
        return _not_reviewable()
    school.state.refresh()
    if isinstance(usd := review_budget.reserve(school), Refusal):
        return _refused(usd)
    entire, review = review_change(school, gate, issue or _NO_ISSUE, usd, exam=issue is not None)
    review_budget.settle(school, review_budget.key_of(school), (entire.spend + review.spend).usd)
    return entire, review


def review_change(
    school: School, gate: Gate, issue: Issue, usd: float, *, exam: bool, sensitive: bool = False
) -> tuple[Entire, Review]:
    """Run Entire and the judges, outside any task, within what `review_budget.reserve` gave."""
    if not reviewable(gate):
        return _not_reviewable()
    if refusal := admitting.may_spend(school):
        return _refused(refusal)
    config, state = school.config, school.state.read()
    closed = controls.read_windows(state, school.now())
    case = Case(
        issue=issue,
        gate=gate,
        usd=usd if config.models else config.limits.usd_per_attempt,
        sensitive=sensitive or privacy.is_sensitive(config.sensitive, issue, files=school.trees.entries(gate.base)),
        exam=None if exam else Exam(),
        slipped=slipped(state, hidden=config.sensitive.paths),
        exhausted=[model for model in config.models if config.window_of(model) in closed],
    )
    with admitting.watching(school, None) as stopped:
        ctx = school.context(gate.base, stopped)
        entire = run_entire(ctx, case)
        return entire, judge(ctx, replace(case, usd=max(0.0, case.usd - (entire.spend.usd or 0))), entire)


def _not_reviewable() -> tuple[Entire, Review]:
    note = "No judge reads a change that did not pass the gate."
    return Entire(status="not_run"), Review(status="not_reviewed", notes=[note])


def _refused(refusal: Refusal) -> tuple[Entire, Review]:
    stop = Stop(kind="budget" if refusal.kind in ("budget", "blocked") else "hold", detail=refusal.reason)
    return Entire(status="stopped", stop=stop), Review(status="stopped", stop=stop)
