"""The review of one candidate: the appeal against a failed exam, the judges side by side, and the veto.

earlier tests - CTO on the exam, if it failed -+- CTO -+- second opinion, if neither found anything
                                               +- COO -+
"""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from typing import TypeVar

from school_actions.core import exams
from school_actions.core.commands import CHORE
from school_actions.core.records.exam import Marks
from school_actions.core.records.review import Entire, Finding, Review, Strike
from school_actions.core.records.spend import Spend, Stop
from school_actions.core.text import count
from school_actions.repo.texts import Texts
from school_actions.review.asking import Asker
from school_actions.review.case import Case, needs_zero_retention, reviewable
from school_actions.review.dialogue import Stopped
from school_actions.review.diffs import read_diff
from school_actions.review.entire import run_entire
from school_actions.review.framing import Prompt
from school_actions.review.prompts import ISSUE_CHARS, PromptMaterial
from school_actions.review.reply import gravest_first, read_findings, read_strikes
from school_actions.review.seats import ReviewUnavailable, Seat, is_configured, seat_panel
from school_actions.review.trials import Trials
from school_actions.workspace.context import RunContext

T = TypeVar("T")
_PARTS_AT_ONCE = 4


def judge(ctx: RunContext, case: Case, entire: Entire) -> Review:
    """Review the candidate. A review that could not be completed says so in its status, and does not raise."""
    if not reviewable(case.gate):
        return Review(status="not_reviewed", notes=["No judge reads a change that did not pass the gate."])
    if entire.status in ("unavailable", "stopped"):
        return Review(status=entire.status, outage=entire.outage, stop=entire.stop)
    run = _ReviewRun(ctx, replace(case, sensitive=needs_zero_retention(ctx, case)), entire)
    try:
        run.hear()
    except (ReviewUnavailable, Stopped) as error:
        run.troubles.append(error)
    return run.conclude()


def is_vetoed(findings: Sequence[Finding]) -> bool:
    return any(finding.vetoes for finding in findings)


def needs_second_opinion(findings: Sequence[Finding]) -> bool:
    """The circuit breaker: two judges who find nothing at all may not have looked."""
    return not findings


class _ReviewRun:
    def __init__(self, ctx: RunContext, case: Case, entire: Entire) -> None:
        self._interruption: Stop | None = None
        self.ctx, self.case = replace(ctx, stop=lambda: self._interruption or ctx.stop()), case
        self.asker, self.trials = Asker(self.ctx, case), Trials(self.ctx, case)
        self.marks = case.marks or Marks()
        self.entire, self.late_spend = entire, Spend()
        self.struck: list[Strike] = []
        self.findings: list[Finding] = []
        self.answered: list[str] = []
        self.notes: list[str] = []
        self.troubles: list[ReviewUnavailable | Stopped] = []

    def hear(self) -> None:
        ctx, case = self.ctx, self.case
        with self._pool() as pool:
            pool.submit(self._check_earlier_tests).result()
        if not self.findings and not is_configured(ctx.config):
            self._object_to_failures([])
        if self.findings or not is_configured(ctx.config):
            return
        panel = seat_panel(ctx.config, case)
        material = PromptMaterial(
            ctx.config, ctx.trees, Texts(ctx.trees, ctx.policy), case, read_diff(ctx.trees, ctx.base, case.tree)
        )
        self.notes += [*panel.notes, *_limits_met(material, panel.judges)]
        with self._pool() as pool:
            if self.marks.failures:
                self._submit(pool, self._appeal, material, panel.judges[0]).result()
            if self.findings:
                return
            if self.struck:
                self._run_entire()
            ctx.say(f"Asking {' and '.join(seat.label for seat in panel.judges)}")
            for opinion in [self._submit(pool, self._opinion, material, seat) for seat in panel.judges]:
                self._take(opinion)
            if not self.troubles and needs_second_opinion(self.findings) and _changes_behaviour(case):
                ctx.say(f"Nothing found, so asking {panel.second.label}")
                self._take(self._submit(pool, self._opinion, material, panel.second))

    def conclude(self) -> Review:
        entire = self.entire
        if stop := self.ctx.stop():  # a test that the hold cut short has shown nothing
            self.troubles.insert(0, Stopped(stop))
        findings = gravest_first([*self.findings, *entire.findings])
        review = Review(
            status="passed" if self.answered or entire.status == "ran" else "not_reviewed",
            judges=[*self.answered, *(["entire"] if entire.status == "ran" else [])],
            findings=findings,
            struck=self.struck,
            exam_run=len(self.marks.tests) - len(self.struck),
            exam_failed=len(exams.standing(self.marks, self.struck)),
            notes=self.notes,
            refused_by=self.asker.refused_by,
            spend=self.asker.spend + self.late_spend,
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
            except (ReviewUnavailable, Stopped):  # a result of the review, raised while no other thread works
                raise
            except BaseException:
                self._interruption = Stop(kind="person", detail="The review was interrupted.")
                raise

    def _run_entire(self) -> None:
        """Run Entire now: its own stage left it out, since the exam had a failure then."""
        left = max(0.0, self.case.usd - (self.asker.spend.usd or 0))
        self.entire = run_entire(self.ctx, replace(self.case, marks=None, usd=left))
        self.late_spend = self.entire.spend
        if self.entire.stop:
            raise Stopped(self.entire.stop)
        if self.entire.outage:
            raise ReviewUnavailable(self.entire.outage)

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

    def _submit(
        self, pool: ThreadPoolExecutor, ask: Callable[[PromptMaterial, Seat], T], material: PromptMaterial, seat: Seat
    ) -> Future[tuple[Seat, T]]:
        return pool.submit(self.asker.with_stand_ins, seat, partial(ask, material), self.notes)

    def _take(self, opinion: Future[tuple[Seat, list[Finding]]]) -> None:
        try:
            seat, found = opinion.result()
        except (ReviewUnavailable, Stopped) as error:
            self.troubles.append(error)
        else:
            self.findings += found
            self.answered.append(seat.label)

    def _opinion(self, material: PromptMaterial, seat: Seat) -> list[Finding]:
        prompts = material.prompts(seat)
        with ThreadPoolExecutor(_PARTS_AT_ONCE) as pool:
            answers = pool.map(lambda prompt: self.asker.findings(seat, prompt, len(prompts)), prompts)
            return self.trials.settle(list(dict.fromkeys(finding for answer in answers for finding in answer)))

    def _appeal(self, material: PromptMaterial, seat: Seat) -> None:
        """Put the failed tests to the CTO, since an exam can be wrong. Of a diff in parts, it gets the first."""
        assert self.case.exam
        self.ctx.say(f"The exam fails, so asking {seat.label} whether it is right")
        prompt = material.prompts(seat, self.marks.failures)[0]
        said, asked = self.asker.verdict(seat, prompt, partial(_read_ruling, prompt), quote=False)
        self.answered.append(f"{seat.label} on the exam")
        self.struck = exams.strikes(self.marks, asked, self.case.exam, self.case.issue)
        self._object_to_failures([finding.summary for finding in said if finding.vetoes])

    def _object_to_failures(self, said: Sequence[str]) -> None:
        if self.case.exam and (failures := exams.standing(self.marks, self.struck)):
            self.findings.append(exams.objection(failures, self.case.exam, self.case.issue, said))


def _read_ruling(prompt: Prompt, reply: str) -> tuple[list[Finding], list[Strike]]:
    return read_findings(reply, prompt, "cto"), read_strikes(reply, prompt)


def _changes_behaviour(case: Case) -> bool:
    """Whether there is behaviour in which a harsher reader could find a fault."""
    chore = case.issue.has_label(CHORE) or bool(case.exam and case.exam.chore)
    codes = {each.code for each in case.gate.reasons} if case.gate else set()
    return not (chore or codes & {"docs-only", "no-behaviour-change"})


def _limits_met(material: PromptMaterial, judges: Sequence[Seat]) -> list[str]:
    """Raises Unavailable, before anything is paid, if the diff is too large for one of the judges."""
    notes = []
    if (parts := max(len(material.prompts(seat)) for seat in judges)) > 1:
        notes.append(f"The diff is large, so models read it in {count(parts, 'part')}.")
    if len(material.case.issue.text) > ISSUE_CHARS:
        notes.append(f"The issue is longer than {ISSUE_CHARS:,} characters; the reviewers saw its start and its end.")
    return notes
