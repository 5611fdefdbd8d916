"""The judges outside any task: for `school review`, and for any pull request."""

from dataclasses import dataclass, replace

from school_actions.core import exams, privacy
from school_actions.core.admission import Refusal
from school_actions.core.records.exam import ExamReport
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Entire, Review
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.gate.terms import Terms
from school_actions.gateway import meter
from school_actions.loop import review_budget
from school_actions.memory.sleep import slipped
from school_actions.review.case import Case, reviewable
from school_actions.review.entire import run_entire
from school_actions.review.examiner import set_exam
from school_actions.review.panel import judge
from school_actions.runtime import admitting
from school_actions.runtime.cases import conventions
from school_actions.runtime.school import School
from school_actions.stages.verify import sit_exam
from school_actions.state import controls

_NO_ISSUE = Issue(title="No issue was given", body="Judge whether the change is correct and whole in itself.")


@dataclass(frozen=True)
class Reviewed:
    gate: Gate
    entire: Entire
    review: Review  # its spend includes the examiner's
    exam: ExamReport | None = None


def reserve_and_review(school: School, gate: Gate, issue: Issue | None) -> Reviewed:
    """Reserve, review and settle in one process. In a workflow, the jobs that can write reserve and settle."""
    if not reviewable(gate):
        return Reviewed(gate, *_not_reviewable())
    school.state.refresh()
    usd = review_budget.reserve(school)
    if isinstance(usd, Refusal):
        return Reviewed(gate, *_refused(usd))
    journal = school.scratch / "review.meter"
    metered = replace(school, environ=meter.start(journal, Spend(), school.environ))
    try:
        if issue:
            done = _examine_and_review(metered, gate, issue, usd)
        else:
            done = Reviewed(gate, *review_change(metered, gate, _NO_ISSUE, usd))
    except BaseException:  # however it ended, only what it can have spent is charged
        spent = meter.total(journal.read_bytes())
        review_budget.settle(school, review_budget.key_of(school), spent.usd if spent else None)
        raise
    review_budget.settle(school, review_budget.key_of(school), (done.entire.spend + done.review.spend).usd)
    return done


def review_change(
    school: School, gate: Gate, issue: Issue, usd: float, *, sensitive: bool = False
) -> tuple[Entire, Review]:
    """Run Entire and the judges, outside any task, within what `review_budget.reserve` gave."""
    if not reviewable(gate):
        return _not_reviewable()
    if refusal := admitting.may_spend(school):
        return _refused(refusal)
    return _hear(school, gate, _case(school, gate, issue, usd, sensitive=sensitive))


def _examine_and_review(school: School, gate: Gate, issue: Issue, usd: float) -> Reviewed:
    """The examiner comes after the gate, so that a change that fails costs nothing. It still sees no patch."""
    if refusal := admitting.may_spend(school):
        return Reviewed(gate, *_refused(refusal))
    case = _case(school, gate, issue, usd, sensitive=False)
    with admitting.watching(school, None) as stopped:
        blind = replace(case, gate=None, conventions=conventions(school, issue))
        exam = set_exam(school.context(gate.base, stopped), blind)
    if exam.stop:
        return Reviewed(gate, Entire(status="not_run"), Review(status="stopped", stop=exam.stop, spend=exam.spend))
    gate, marks = sit_exam(school, gate, exam, issue, Terms(chore=gate.chore))
    if marks.problem:
        outage = Outage(kind="gate", detail=f"The exam could not be run: {marks.problem.message}")
        return Reviewed(gate, Entire(status="not_run"), Review(status="unavailable", outage=outage, spend=exam.spend))
    left = max(0.0, case.usd - (exam.spend.usd or 0))
    entire, review = _hear(school, gate, replace(case, gate=gate, exam=exam, marks=marks, usd=left))
    notes = ["The issue's own example already passes on the base."] if exam.not_reproduced else []
    review = review.but(spend=review.spend + exam.spend, notes=[*notes, *review.notes])
    # Whoever runs this has no student to hide the tests from.
    return Reviewed(gate, entire, review, exams.report(exam, marks, review.struck, issue, accepted=True))


def _case(school: School, gate: Gate, issue: Issue, usd: float, *, sensitive: bool) -> Case:
    config, state = school.config, school.state.read()
    closed = controls.read_windows(state, school.now())
    paths = [change.path for change in school.trees.changes(gate.base, gate.tree or gate.base)]
    return Case(
        issue=issue,
        gate=gate,
        usd=usd if config.models else config.limits.usd_per_attempt,
        sensitive=sensitive or privacy.is_sensitive(config.sensitive, issue, files=school.trees.entries(gate.base)),
        conventions=conventions(school, issue, paths),
        slipped=slipped(state, hidden=config.sensitive.paths),
        exhausted=[model for model in config.models if config.window_of(model) in closed],
    )


def _hear(school: School, gate: Gate, case: Case) -> tuple[Entire, Review]:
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
