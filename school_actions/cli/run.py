"""`school run`: one issue through the whole loop."""

import argparse
import os
from pathlib import Path
from typing import Any

from school_actions.cli.inputs import read_issue
from school_actions.cli.output import Output
from school_actions.core.commands import TaskRequest
from school_actions.core.errors import InputError
from school_actions.core.issue_file import task_id
from school_actions.core.prose import comments, evidence, pull
from school_actions.core.records.task import Attempt
from school_actions.forge.base import Forge
from school_actions.forge.choose import github_from
from school_actions.host.git import Git
from school_actions.loop.notices import kept_patch
from school_actions.loop.run import LoopResult, run_task
from school_actions.runtime.audience import name_local_task
from school_actions.runtime.school import School, open_school
from school_actions.state.snapshot import Unreadable


def run(args: argparse.Namespace, out: Output) -> int:
    forge = github(args.repo, "--issue") if args.issue else None
    issue = forge.issue(args.issue) if forge else read_issue(args.issue_file)
    issue = issue.but(labels=[*issue.labels, *args.label])
    with open_school(args.repo, os.environ, out.say, forge=forge) as school:
        request = TaskRequest("start", task_id(issue) if forge else name_local_task(school, issue), issue)
        school.sanitiser.task_ids.add(request.task)
        try:
            result = run_task(school, request)
        except Unreadable as error:
            result = LoopResult(problems=[str(error)])
        return show(school, request.task, result, out)


def github(repo: Path, what: str) -> Forge:
    if forge := github_from(os.environ, Git.open(repo)):
        return forge
    raise InputError(f"{what} needs GitHub. Set GITHUB_TOKEN, and GITHUB_REPOSITORY unless `origin` is there.")


def show(school: School, name: str, result: LoopResult, out: Output) -> int:
    """Print the result as the Contract has it, and return the exit code."""
    data = summary(school, name, result)
    lines = [f"{name}: {data['state']}. {data['reason']}"]
    last = result.attempts[-1] if result.attempts else None
    if last and last.gate and last.verdict != "verified":
        lines.append(f"Gate: {evidence.plain(last.gate, details=600)}")
    for finding in last.review.findings if last and last.review else ():
        lines.append(f"  {finding.severity} ({finding.judge}) {evidence.place(finding)}: {finding.summary}")
    lines += [data["report"]] if data["report"] else []
    if task := result.task:
        recipe = kept_patch(school, task)
        lines += [f"The last patch is kept: {recipe}"] if recipe else []
        lines += [f"Cost of this task: {pull.cost(task.spend)}.", comments.next_step(task, on_github=False)]
    for problem in result.problems:
        out.say(f"error: {problem}")
    out.result(data, school.sanitiser.text("\n".join(filter(None, lines)), personal=False))
    return 0 if data["state"] == "done" and not result.problems else 1


def summary(school: School, name: str, result: LoopResult) -> dict[str, Any]:
    task, refusal = result.task, result.refusal
    shipped = task.published if task else None
    reason = task.reason if task else " ".join(result.problems)
    if refusal and (task is None or refusal.kind == "busy"):
        reason = refusal.reason
    last = next(reversed(result.attempts or (task.attempts if task else [])), None)
    if task and task.sensitive and task.state == "held" and result.attempts:
        reason = f"{reason} {result.attempts[-1].summary}"
    data = {
        "task": name,
        "state": task.state if task else "held",
        "reason": reason,
        "branch": shipped.branch if shipped else None,
        "pull_request": shipped.url if shipped else None,
        "report": last.work.report if last and last.work else None,
        "attempts": [attempt_summary(school.sanitiser.record(attempt)) for attempt in result.attempts],
    }
    return {key: school.sanitiser.data(value) if key in ("reason", "report") else value for key, value in data.items()}


def attempt_summary(attempt: Attempt) -> dict[str, Any]:
    return {
        "student": attempt.claim.student,
        "outcome": attempt.outcome,
        "verdict": attempt.verdict,
        "cost_usd": attempt.spend.usd,
        "estimated": attempt.spend.estimated,
        "tokens": attempt.spend.tokens,
        "subscription_usd": attempt.spend.subscription_usd,
        "summary": attempt.summary,
        "why": attempt.claim.why,
        "score": attempt.score.model_dump() if attempt.score else None,
    }
