"""What comes next in an attempt, and how it ended: pure functions of the bookbag's records."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from school_actions.core import exams
from school_actions.core.commands import CHORE
from school_actions.core.prose import evidence
from school_actions.core.prose.exam import NO_EXAMINER, UNTIED
from school_actions.core.records.base import Outcome
from school_actions.core.records.claim import Admission, Preflight, Wording
from school_actions.core.records.exam import Exam, ExamReport, Marks
from school_actions.core.records.gate import Gate, Reason
from school_actions.core.records.interruption import Interruption
from school_actions.core.records.memory import Context
from school_actions.core.records.review import Entire, Review
from school_actions.core.records.spend import Outage, Spend, Stop
from school_actions.core.records.task import Attempt
from school_actions.core.records.work import Work
from school_actions.core.scoring import score_attempt
from school_actions.core.text import count, one_line

Stage = Literal["preflight", "enrich", "dispatch", "verify", "review", "judge"]
_WORKFLOWS = ".github/workflows/"


@dataclass(frozen=True)
class Records:
    admission: Admission
    preflight: Preflight | None = None
    context: Context | None = None
    work: Work | None = None
    gate: Gate | None = None
    entire: Entire | None = None
    review: Review | None = None
    wording: Wording | None = None
    exam: Exam | None = None
    marks: Marks | None = None
    interruption: Interruption | None = None

    @property
    def spend(self) -> Spend:
        parts = (self.exam, self.work, self.entire, self.review, self.wording)
        return sum((part.spend for part in parts if part), Spend())

    @property
    def is_chore(self) -> bool:
        """By a maintainer's label or the examiner's finding, and never by the student's word."""
        return self.admission.issue.has_label(CHORE) or bool(self.exam and self.exam.chore)


@dataclass(frozen=True)
class Ending:
    outcome: Outcome
    summary: str
    outage: Outage | None = None
    stop: Stop | None = None


def step(records: Records) -> Stage | Ending:
    """The stage whose record is the first one missing, or else how the attempt ended."""
    claim, work, gate = records.admission.claim, records.work, records.gate
    if records.exam and (ending := _cut_short(records.exam)):
        return ending
    if work is None or exams.is_due(records.admission, records.exam):
        if records.preflight is None:
            return "preflight"
        if records.preflight.problem:
            return _no_gate(records.preflight.problem, claim.sensitive)
        return "dispatch" if records.context else "enrich"
    if ending := without_candidate(work, scout=claim.kind == "scout"):
        return ending
    if gate is None:
        return "verify"
    if gate.verdict == "unrunnable":
        return _no_gate(gate.reasons[0], claim.sensitive)
    if gate.verdict == "failed":
        return Ending("rejected", f"The gate failed it: {evidence.headline(gate)}")
    if records.exam and records.exam.files and records.marks is None:
        return "verify"
    if records.marks and records.marks.problem:
        return _no_gate(records.marks.problem, claim.sensitive)
    if claim.mode == "direct-PR" or claim.kind == "practice":
        return _passed(gate, "Not reviewed.")
    if records.entire is None:
        return "review"
    if ending := _cut_short(records.entire):
        return ending
    if records.review is None:
        return "judge"
    return _cut_short(records.review) or _judged(gate, records.review, records)


def next_stage(records: Records) -> Stage | None:
    following = step(records)
    return None if isinstance(following, Ending) else following


def without_candidate(work: Work, *, scout: bool = False) -> Ending | None:
    """How the attempt ended, unless the student left a finished patch for the gate."""
    said = one_line(work.message, 1500)
    if ending := _cut_short(work):
        return ending
    if work.refusal:
        return Ending("rejected", work.refusal)
    if work.ending == "blocked":
        return Ending("declined", f"The student declined: {said}")
    if work.ending != "done":
        reported = f"The student failed: {said}" if work.ending == "failed" else said
        return Ending("crashed", reported or "The student ended with no terminal status.")
    if scout and (work.report or "").strip():
        return Ending("reported", "A scout's report, unverified.")
    if scout or work.tree is None:
        return Ending("no_work", f"The student {'wrote no report' if scout else 'changed nothing'}, and said: {said}")
    if path := next((path for path in work.paths if path.startswith(_WORKFLOWS)), None):
        detail = f"The patch edits {one_line(path)}, and the school never publishes a change to a workflow."
        return Ending("stopped", detail, stop=Stop(kind="person", detail=detail))
    return None


def conclude(records: Records, round_number: int, now: datetime) -> Attempt:
    """Make the attempt's record. With a stage's record missing, it is unscored and costs what can have been spent."""
    claim, spend, ending = records.admission.claim, records.spend, step(records)
    lost = not isinstance(ending, Ending)
    if not isinstance(ending, Ending):
        interruption = records.interruption or Interruption(detail="")
        ending = _interrupted(ending, interruption)
        if interruption.spent:
            spend = max(spend, interruption.spent, key=lambda each: each.calls)
        elif claim.reserved_usd and spend.usd is not None:
            spend = spend.but(usd=max(spend.usd, claim.reserved_usd), estimated=True)
    entire = records.entire
    return Attempt(
        claim=claim,
        round=round_number,
        ended=now,
        outcome=ending.outcome,
        summary=ending.summary,
        spend=spend,
        score=None if claim.regate else score_attempt(ending.outcome, records.gate, records.review),
        outage=ending.outage,
        stop=ending.stop,
        work=records.work,
        gate=records.gate,
        review=records.review and records.review.but(struck=[]),  # their ids may hold hidden inputs; `exam` has them
        exam=_exam_report(records, ending.outcome),
        refused_by=[model for part in (records.exam, records.review) if part for model in part.refused_by],
        swept=lost,
        entire=entire.status.replace("_", " ") if entire else "not run",
    )


def _interrupted(stage: Stage, interruption: Interruption) -> Ending:
    if interruption.cancelled:
        return Ending("stopped", interruption.detail, stop=Stop(kind="cancelled", detail=interruption.detail))
    detail = f"The run ended before its {stage} stage left a record. {interruption.detail}".strip()
    return Ending("unavailable", detail, Outage(kind="run", detail=detail))


def _no_gate(reason: Reason, sensitive: bool) -> Ending:
    detail = f"The gate could not run: {reason.message} {reason.remedy}".strip()
    if reason.detail.strip() and not sensitive:
        detail += f" The output ends: {one_line(reason.detail[-400:], 400)}"
    return Ending("unavailable", detail, Outage(kind="gate", detail=detail))


def _cut_short(record: Exam | Work | Entire | Review) -> Ending | None:
    if record.stop:
        return Ending("stopped", record.stop.detail, stop=record.stop)
    outage = record.outage
    if outage is None and isinstance(record, Entire | Review) and record.status in ("unavailable", "stopped"):
        outage = Outage(kind="judge", detail="The review was not completed.")
    return Ending("unavailable", outage.detail, outage) if outage else None


def _exam_report(records: Records, outcome: Outcome) -> ExamReport | None:
    if records.exam is None:
        return None
    struck = records.review.struck if records.review else []
    return exams.report(records.exam, records.marks, struck, records.admission.issue, accepted=outcome == "accepted")


def _judged(gate: Gate, review: Review, records: Records) -> Ending:
    if failures := exams.standing(records.marks or Marks(), review.struck):  # whatever the judges made of it
        return Ending("rejected", f"It failed {count(len(failures), 'test')} of the exam.")
    if veto := next((finding for finding in review.findings if finding.vetoes), None):
        return Ending("rejected", f"Vetoed by {veto.judge} ({veto.severity}): {one_line(veto.summary, 400)}")
    if review.status == "vetoed":
        return Ending("rejected", "The judges vetoed it.")
    words = "No veto." if review.status == "passed" else "Not reviewed."
    failed = records.exam and records.exam.problem not in ("", NO_EXAMINER) and not records.is_chore
    return _passed(gate, f"{words} {UNTIED}: there was no exam." if failed else words)


def _passed(gate: Gate, review: str) -> Ending:
    if gate.verdict == "verified":
        return Ending("accepted", f"Verified: {evidence.headline(gate)} {review}")
    return Ending("unproven", f"Unproven: {evidence.headline(gate)} {review}")
