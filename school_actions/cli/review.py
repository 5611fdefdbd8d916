"""`school review`: the gate and then the judges, on any change."""

import argparse
import os
from collections.abc import Mapping
from dataclasses import replace

from school_actions.cli.inputs import gate_change, read_issue
from school_actions.cli.output import Output
from school_actions.cli.verify import announce
from school_actions.core import privacy
from school_actions.core.admission import Refusal
from school_actions.core.prose import evidence
from school_actions.core.records.gate import Gate
from school_actions.core.records.issue import Issue
from school_actions.core.records.review import Entire, Exam, Review
from school_actions.core.records.spend import Spend, Stop
from school_actions.core.text import count, dollars, inline
from school_actions.forge import runner
from school_actions.memory.sleep import slipped
from school_actions.review.case import Case, reviewable
from school_actions.review.entire import run_entire
from school_actions.review.panel import judge
from school_actions.stages import allowance, door
from school_actions.stages.school import School, open_school
from school_actions.state import controls

_NO_ISSUE = Issue(title="No issue was given", body="Judge whether the change is correct and whole in itself.")


def run(args: argparse.Namespace, out: Output) -> int:
    issue = read_issue(args.issue_file) if args.issue_file else None
    with open_school(args.repo, os.environ, out.say, policy=args.base) as school:
        gate = gate_change(school, args)
        entire, review = _review(school, gate, issue)
    spend = entire.spend + review.spend
    announce(gate, os.environ, out)
    announce_review(review, entire, spend, os.environ, out)
    data = {
        **review.model_dump(mode="json", exclude={"opinions"}),
        "verdict": gate.verdict,
        "gate": gate.model_dump(mode="json"),
        "entire": entire.model_dump(mode="json"),
        "cost_usd": spend.usd,
    }
    out.result(data, "\n".join([evidence.plain(gate), *_plain(review, entire, spend)]))
    if not reviewable(gate) or review.status not in ("passed", "not_reviewed"):
        return 1
    return 0 if gate.verdict == "verified" else 3


def _review(school: School, gate: Gate, issue: Issue | None) -> tuple[Entire, Review]:
    if not reviewable(gate):
        return _not_reviewable()
    school.state.refresh()
    if isinstance(usd := allowance.reserve(school), Refusal):
        return _refused(usd)
    entire, review = hear(school, gate, issue or _NO_ISSUE, usd, exam=issue is not None)
    allowance.settle(school, allowance.key_of(school), (entire.spend + review.spend).usd)
    return entire, review


def hear(
    school: School, gate: Gate, issue: Issue, usd: float, *, exam: bool, sensitive: bool = False
) -> tuple[Entire, Review]:
    """Entire and the judges, outside any task, within what `allowance.reserve` gave."""
    if not reviewable(gate):
        return _not_reviewable()
    if refusal := door.may_spend(school):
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
    with door.watching(school, None) as stopped:
        site = school.site(gate.base, stopped)
        entire = run_entire(site, case)
        return entire, judge(site, replace(case, usd=max(0.0, case.usd - (entire.spend.usd or 0))), entire)


def _not_reviewable() -> tuple[Entire, Review]:
    note = "No judge reads a change that did not pass the gate."
    return Entire(status="not_run"), Review(status="not_reviewed", notes=[note])


def _refused(refusal: Refusal) -> tuple[Entire, Review]:
    stop = Stop(kind="budget" if refusal.kind in ("budget", "blocked") else "hold", detail=refusal.reason)
    return Entire(status="stopped", stop=stop), Review(status="stopped", stop=stop)


def _headline(review: Review) -> str:
    cause = review.outage or review.stop
    who = f" Answered: {', '.join(review.judges)}." if review.judges else ""
    return f"Review: {review.status.replace('_', ' ')}.{' ' + cause.detail if cause else ''}{who}"


def _facts(review: Review, entire: Entire, spend: Spend) -> list[str]:
    facts = list(review.notes)
    if review.exam_run:
        facts.append(f"Exam: {review.exam_run - review.exam_failed} of {count(review.exam_run, 'test')} passed.")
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
