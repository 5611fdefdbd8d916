"""`school practice`: students attempt past commits, and a table says who is worth their price."""

import argparse
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

from school_actions.cli.output import Output, table
from school_actions.cli.run import attempt_summary
from school_actions.core.errors import InputError
from school_actions.core.history import History, histories
from school_actions.core.text import dollars, fenced
from school_actions.forge import runner
from school_actions.practice.run import practise
from school_actions.runtime.school import School, open_school
from school_actions.state import ledger


def run(args: argparse.Namespace, out: Output) -> int:
    shard, step = _shard(args.shard), None
    if os.environ.get("SCHOOL_INPUT_PRACTICE"):  # set by actions/practice: the school is the one on GitHub
        from school_actions.cli.steps.step import JobStep

        step = JobStep.begin(args.repo, os.environ, out)
    environ, forge = (step.environ, step.forge()) if step else (os.environ, None)
    with open_school(args.repo, environ, out.say, forge=forge) as school:
        sitting = practise(school, args.limit, shard)
        results, clean = _results(school), school.sanitiser
        reason = clean.text(sitting.reason, personal=False)
        data = {
            "tasks": [{"commit": e.commit.id, "title": clean.text(e.issue.title)} for e in sitting.exercises],
            "attempts": [{**attempt_summary(clean.record(a)), "commit": e.commit.id} for e, a in sitting.attempts],
            "students": results,
            "reason": reason,
        }
    text = "\n\n".join(filter(None, [_table(results), reason])) or "Nothing was attempted."
    if step:
        runner.add_summary(environ, fenced(text))
    if reason and step:
        step.note("warning", reason)
    elif reason and out.as_json:
        out.say(reason)
    out.result(data, text)
    return 0


def _shard(text: str) -> tuple[int, int]:
    parts = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not parts or not 1 <= int(parts[1]) <= int(parts[2]):
        raise InputError(f"--shard is {text!r}. Give I/N with I from 1 to N, such as 2/3.")
    return int(parts[1]), int(parts[2])


def _results(school: School) -> list[dict[str, Any]]:
    """Of all practice so far, whichever run or shard did it."""
    records = histories(row for row in ledger.rows(school.state.read()) if row.practice)
    results: list[dict[str, Any]] = []
    for name, student in school.config.students.items():
        model = school.config.models[student.model].name if student.model else None
        tally = records.get((name, student.agent, model), History()).total
        cost = tally.cost_usd
        results.append(
            {
                "name": name,
                "agent": student.agent,
                "model": model,
                "attempts": tally.attempts,
                "solved": tally.accepted,
                "cost_usd": cost,
                "subscription_usd": tally.subscription_usd,
                "usd_per_solved": cost / tally.accepted if cost is not None and tally.accepted else None,
            }
        )
    return [{**result, "worth_it": _worth(result, results)} for result in results]


def _worth(own: Mapping[str, Any], results: Sequence[Mapping[str, Any]]) -> str:
    """A student is worth its price unless another solves as large a share for no more, and is better at one."""
    if not own["solved"]:
        return "no: solved none" if own["attempts"] else "not tried"
    if own["cost_usd"] is None:
        return "unknown: no price"

    def merits(result: Mapping[str, Any]) -> tuple[float, float]:
        return result["solved"] / result["attempts"], -result["cost_usd"] / result["attempts"]

    rivals = (r for r in results if r["solved"] and r["cost_usd"] is not None and merits(r) != merits(own))
    for rival in rivals:
        if all(theirs >= ours for theirs, ours in zip(merits(rival), merits(own), strict=True)):
            return f"no: {rival['name']} does as well or better for no more"
    return "yes"


def _table(results: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        [
            each["name"],
            each["agent"],
            each["model"] or "-",
            f"{each['solved']} of {each['attempts']}",
            dollars(each["cost_usd"]) + (f" + {dollars(plan)} on a plan" if (plan := each["subscription_usd"]) else ""),
            dollars(each["usd_per_solved"]) if each["solved"] else "-",
            each["worth_it"],
        ]
        for each in results
    ]
    header = ["Student", "Agent", "Model", "Solved", "Cost", "Per solved", "Worth its price"]
    return table(header, rows) if any(each["attempts"] for each in results) else ""
