"""The review of one candidate: judges side by side, the exam beside them, and the veto.

earlier tests -+- CTO -+- second opinion, if neither found anything
               +- COO -+
               +- examiner - exam on base and candidate - CTO again, if it fails
"""

import contextlib
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace

from school_actions.core.records.review import Entire, Exam, Finding, Review
from school_actions.core.records.spend import Stop
from school_actions.core.text import count
from school_actions.repo.texts import Texts
from school_actions.review.asking import Asker, Crashed, Stopped
from school_actions.review.case import Case, needs_zero_retention, reviewable
from school_actions.review.diffs import read_diff
from school_actions.review.exam import Marks, keep_hidden, mark, write_exam
from school_actions.review.prompts import ISSUE_CHARS, PromptMaterial
from school_actions.review.reply import UnreadableReply, gravest_first
from school_actions.review.seats import ReviewUnavailable, Seat, is_configured, seat_panel
from school_actions.review.trials import Trials
from school_actions.workspace.context import RunContext

_PARTS_AT_ONCE = 4


def judge(ctx: RunContext, case: Case, entire: Entire) -> Review:
    """Review the candidate. A review that could not be completed says so in its status, and does not raise."""
    if not reviewable(case.gate):
        return Review(status="not_reviewed", notes=["No judge reads a change that did not pass the gate."])
    if entire.status in ("unavailable", "stopped"):
        return Review(status=entire.status, outage=entire.outage, stop=entire.stop, exam=case.exam)
    run = _ReviewRun(ctx, replace(case, sensitive=needs_zero_retention(ctx, case)))
    try:
        run.hear()
    except (ReviewUnavailable, Stopped) as error:
        run.troubles.append(error)
    return run.conclude(entire)


def is_vetoed(findings: Sequence[Finding]) -> bool:
    return any(finding.vetoes for finding in findings)


def needs_second_opinion(findings: Sequence[Finding]) -> bool:
    """The circuit breaker: two judges who find nothing at all may not have looked."""
    return not findings


class _ReviewRun:
    def __init__(self, ctx: RunContext, case: Case) -> None:
        self._interruption: Stop | None = None
        self.ctx, self.case = replace(ctx, stop=lambda: self._interruption or ctx.stop()), case
        self.asker, self.trials = Asker(self.ctx, case), Trials(self.ctx, case)
        self.exam: Exam | None = case.exam
        self.marks = Marks()
        self.findings: list[Finding] = []
        self.answered: list[str] = []
        self.notes: list[str] = []
        self.troubles: list[ReviewUnavailable | Stopped] = []

    def hear(self) -> None:
        ctx, case = self.ctx, self.case
        with self._pool() as pool:
            pool.submit(self._check_earlier_tests).result()
        if self.findings or not is_configured(ctx.config):
            return
        panel = seat_panel(ctx.config, case)
        material = PromptMaterial(
            ctx.config, Texts(ctx.trees, ctx.policy), case, read_diff(ctx.trees, ctx.base, case.tree)
        )
        self.notes += [*panel.notes, *_limits_met(material, panel.judges)]
        ctx.say(f"Asking {' and '.join(seat.label for seat in panel.judges)}")
        with self._pool() as pool:
            opinions = {seat: pool.submit(self._opinion, material, seat) for seat in panel.judges}
            exam = pool.submit(self._examine, material, panel.examiner)
            for seat, opinion in opinions.items():
                self._take(seat.label, opinion)
            second = None
            if not self.troubles and needs_second_opinion(self.findings):
                ctx.say(f"Nothing found, so asking {panel.second.label}")
                second = pool.submit(self._opinion, material, panel.second)
            exam.result()
            if self.marks.failed and not self.troubles and not is_vetoed(self.findings):
                self._take(f"{panel.judges[0].label} on the exam", pool.submit(self._ruling, material, panel.judges[0]))
            if second:
                self._take(panel.second.label, second)

    def conclude(self, entire: Entire) -> Review:
        if stop := self.ctx.stop():  # a test that the hold cut short has shown nothing
            self.troubles.insert(0, Stopped(stop))
        findings = gravest_first([*self.findings, *entire.findings])
        review = Review(
            status="passed" if self.answered or entire.status == "ran" else "not_reviewed",
            judges=[*self.answered, *(["entire"] if entire.status == "ran" else [])],
            findings=findings,
            exam=self.exam,
            exam_run=self.marks.run,
            exam_failed=self.marks.failed,
            notes=self.notes,
            spend=self.asker.spend,
            sandbox=self.ctx.sandbox.name,
        )
        if is_vetoed(findings) and not stop:  # whatever a missing judge would have said
            review = review.but(status="vetoed", notes=[*self.notes, *map(str, self.troubles)])
        elif self.troubles:
            trouble = min(self.troubles, key=lambda each: not isinstance(each, Stopped))
            review = review.but(opinions=list(self.asker.opinions.values()))
            if isinstance(trouble, Stopped):
                review = review.but(status="stopped", stop=trouble.stop)
            else:
                review = review.but(status="unavailable", outage=trouble.outage)
        return self.asker.sanitiser.record(review, personal=False)

    @contextlib.contextmanager
    def _pool(self) -> Iterator[ThreadPoolExecutor]:
        """Ctrl-C reaches only this thread, so it ends the others' work instead of waiting for their answers."""
        with ThreadPoolExecutor() as pool:
            try:
                yield pool
            except BaseException:
                self._interruption = Stop(kind="person", detail="The review was interrupted.")
                raise

    def _check_earlier_tests(self) -> None:
        for finding in self.trials.still_failing(self.case.required):
            if finding.test and finding.test.altered:
                self.notes.append(
                    f"{finding.test.path} fails, but decides nothing: part of it was redacted when stored."
                )
            else:
                self.findings.append(finding)
        if self.findings:
            self.notes.append("No judge was asked: a test that was demonstrated earlier does not pass.")

    def _take(self, label: str, opinion: Future[list[Finding]]) -> None:
        try:
            self.findings += opinion.result()
        except (ReviewUnavailable, Stopped) as error:
            self.troubles.append(error)
        else:
            self.answered.append(label)

    def _ask(self, material: PromptMaterial, seat: Seat, exam: str = "") -> list[Finding]:
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            answers = pool.map(lambda prompt: self.asker.findings(seat, prompt), material.prompts(seat, exam))
            return list(dict.fromkeys(finding for answer in answers for finding in answer))

    def _opinion(self, material: PromptMaterial, seat: Seat) -> list[Finding]:
        return self.trials.settle(self._ask(material, seat))

    def _ruling(self, material: PromptMaterial, seat: Seat) -> list[Finding]:
        """An exam can be wrong, so its failures go to the CTO instead of rejecting by themselves."""
        assert self.exam
        return keep_hidden(self._ask(material, seat, self.marks.evidence), self.exam)

    def _examine(self, material: PromptMaterial, examiner: Seat | None) -> None:
        if not self.ctx.config.review.exam:
            return
        if self.exam is None and examiner:
            try:
                self.exam = write_exam(self.ctx, self.case.issue, material.texts, self.asker, examiner)
            except UnreadableReply as error:
                self.exam = Exam()  # it was paid for, and is not asked for again
                self.notes.append(f"No exam: the examiner's reply {error}.")
                return
            except (Crashed, ReviewUnavailable, Stopped) as error:
                self.notes.append(f"No exam, as {examiner.label} could not write one: {error}")
                return
        if self.exam:
            self.marks = mark(self.exam, self.trials, self.ctx.base, self.case.tree)
            if not self.marks.run:
                self.notes.append("No exam: it has no test that fails on the base and runs on the change.")


def _limits_met(material: PromptMaterial, judges: Sequence[Seat]) -> list[str]:
    """Raises Unavailable, before anything is paid, if the diff is too large for one of the judges."""
    notes = []
    if (parts := max(len(material.prompts(seat)) for seat in judges)) > 1:
        notes.append(f"The diff is large, so models read it in {count(parts, 'part')}.")
    if len(material.case.issue.text) > ISSUE_CHARS:
        notes.append(f"The issue is longer than {ISSUE_CHARS:,} characters; judges saw its start and its end.")
    return notes
