"""`school review`: the gate and then the judges, on any change."""

import argparse
import os
from collections.abc import Mapping

from school_actions.cli.inputs import gate_change, read_issue
from school_actions.cli.output import Output
from school_actions.cli.verify import announce
from school_actions.core.prose import evidence
from school_actions.core.prose.exam import result as exam_result
from school_actions.core.records.exam import ExamReport
from school_actions.core.records.review import Entire, Review
from school_actions.core.records.spend import Spend
from school_actions.core.text import count, dollars, inline
from school_actions.forge import runner
from school_actions.loop.standalone_review import reserve_and_review
from school_actions.review.case import reviewable
from school_actions.runtime.school import open_school


def run(args: argparse.Namespace, out: Output) -> int:
    issue = read_issue(args.issue_file) if args.issue_file else None
    with open_school(args.repo, os.environ, out.say, policy=args.base) as school:
        done = reserve_and_review(school, gate_change(school, args), issue)
    gate, entire, review = done.gate, done.entire, done.review
    spend = entire.spend + review.spend
    announce(gate, os.environ, out)
    announce_review(review, entire, spend, os.environ, out)
    data = {
        **review.model_dump(mode="json", exclude={"opinions"}),
        "verdict": gate.verdict,
        "gate": gate.model_dump(mode="json"),
        "entire": entire.model_dump(mode="json"),
        "exam": done.exam and done.exam.model_dump(mode="json"),
        "cost_usd": spend.usd,
    }
    out.result(data, "\n".join([evidence.plain(gate), *_exam(done.exam), *_plain(review, entire, spend)]))
    if not reviewable(gate) or review.status not in ("passed", "not_reviewed"):
        return 1
    return 0 if gate.verdict == "verified" else 3


def _exam(report: ExamReport | None) -> list[str]:
    if report is None:
        return []
    lines = [f"Exam: {exam_result(report)} {report.problem}".strip()]
    return lines + [f"  struck: {strike.test}. {strike.why}" for strike in report.struck]


def _headline(review: Review) -> str:
    cause = review.outage or review.stop
    who = f" Answered: {', '.join(review.judges)}." if review.judges else ""
    return f"Review: {review.status.replace('_', ' ')}.{' ' + cause.detail if cause else ''}{who}"


def _facts(review: Review, entire: Entire, spend: Spend) -> list[str]:
    facts = list(review.notes)
    if entire.status == "not_run":
        facts.append(f"Entire: not run. {entire.note}".strip())
    return [*facts, f"Cost: {dollars(spend.usd)} for {count(spend.calls, 'model call')}."]


def _plain(review: Review, entire: Entire, spend: Spend) -> list[str]:
    lines = [_headline(review)]
    for finding in review.findings:
        proof = "" if finding.proof == "untested" else f", {finding.proof} by a test"
        where = f" {evidence.place(finding)}" if finding.path else ""
        lines.append(f"  {finding.severity} ({finding.judge}{proof}){where}: {finding.summary}")
        shown = f"{finding.test.path}:\n{finding.test.content}\n" if finding.test and finding.vetoes else ""
        lines += [f"      | {line}" for line in (shown + finding.detail).splitlines()]
    return lines + [f"  {fact}" for fact in _facts(review, entire, spend)]


def announce_review(review: Review, entire: Entire, spend: Spend, environ: Mapping[str, str], out: Output) -> None:
    """In a job, show each finding as an annotation and the whole review in the summary."""
    if not runner.in_actions(environ):
        return
    for finding in review.findings:
        title = f"{finding.severity} ({finding.judge})"
        said = (finding.summary, finding.path, finding.line, title)
        out.command(runner.annotate("error" if finding.vetoes else "notice", *said))
    items = [*map(evidence.finding_line, review.findings), *map(inline, _facts(review, entire, spend))]
    runner.add_summary(environ, "\n".join([f"**{inline(_headline(review))}**\n", *(f"- {item}" for item in items)]))
