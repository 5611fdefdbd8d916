"""`school report`: students, tasks and the hold."""

import argparse
import os
from collections.abc import Mapping, Sequence
from typing import Any

from school_actions.cli.output import Output, table
from school_actions.core.history import History, Identity, Totals, histories
from school_actions.core.records.claim import Hold
from school_actions.core.records.ledger import Row
from school_actions.core.records.task import Task
from school_actions.core.roster import NO_STUDENT
from school_actions.core.standings import GateMisses, Standings
from school_actions.core.text import count, dollars, one_line
from school_actions.loop.remotes import catch_up
from school_actions.runtime.admitting import current_hold
from school_actions.runtime.school import School, open_school
from school_actions.state import ledger, tasks
from school_actions.state.snapshot import Snapshot, Unreadable

_MONTHS_SHOWN = 6  # as text; --json has them all
_DONE_SHOWN = 10


def run(args: argparse.Namespace, out: Output) -> int:
    with open_school(args.repo, os.environ, out.say) as school:
        problems = catch_up(school)
        data = _gather(school, school.state.read(), problems)
        for problem in problems:
            out.say(f"warning: {problem}")
        out.result(data, _text(data))
    return 0


def _gather(school: School, state: Snapshot, problems: list[str]) -> dict[str, Any]:
    """What cannot be read is named under `problems`, and the rest is still shown."""
    rows: list[Row] = []
    standings = Standings()
    for path in state.names(ledger.FOLDER):
        try:
            rows += ledger.rows(state, [path])
        except Unreadable as error:
            problems.append(f"The figures are incomplete: {error}")
    try:
        standings = ledger.summary(state).standings
    except Unreadable:
        problems.append("Scores by domain and the gate's leak are not shown until the ledger can be read.")
    try:
        hold = current_hold(school, state)
    except Unreadable as error:  # it blocks admission, so it is as good as a hold
        hold = Hold(reason=str(error))
    stored, unreadable = tasks.all_tasks(state)
    problems += unreadable
    records, config = histories(rows), school.config_as_run(stored)
    roster = [
        (name, student.agent, config.models[student.model].name if student.model else None)
        for name, student in config.students.items()
    ]
    return {
        "students": [_student(identity, records.get(identity, History()), standings) for identity in roster],
        "former_students": [_student(who, past, standings) for who, past in records.items() if who not in roster],
        "tasks": [_task(task) for task in stored if task.kind != "practice"],
        "hold": hold.model_dump(mode="json", exclude={"format"}) if hold else None,
        "gate": _leak(standings.leak),
        "problems": problems,
    }


def _student(identity: Identity, history: History, standings: Standings) -> dict[str, Any]:
    name, agent, model = identity
    return {
        "name": name,
        "agent": agent,
        "model": model,
        **_figures(history.total),
        "growth": round(history.growth, 2),
        "domains": {domain: round(score, 2) for domain, (score, _) in standings.of(*identity).domains.items()},
        "months": [{"month": month, **_figures(tally)} for month, tally in sorted(history.months.items())],
    }


def _figures(tally: Totals) -> dict[str, Any]:
    return {
        "score": round(tally.score, 2),
        "role": tally.role,
        "attempts": tally.attempts,
        "accepted": tally.accepted,
        "practised": tally.practised,
        "acceptance_rate": tally.acceptance_rate,
        "escalation_rate": tally.escalation_rate,
        "cost_usd": tally.cost_usd,
        "subscription_usd": tally.subscription_usd,
        "usd_per_accepted_pr": tally.usd_per_accepted_pr,
    }


def _task(task: Task) -> dict[str, Any]:
    by = task.approval.by if task.approval else None
    return {"id": task.id, "title": task.issue.title, "state": task.state, "reason": task.reason, "accepted_by": by}


def _leak(leak: GateMisses) -> dict[str, Any]:
    return {"judged_by_people": leak.judged, "leak": leak.rate if leak.judged else None}


def _text(data: Mapping[str, Any]) -> str:
    hold, students, former, gate = data["hold"], data["students"], data["former_students"], data["gate"]
    parts = [f"ON HOLD: {one_line(hold['reason']) or 'no reason given'}. `school release` lifts it."] if hold else []
    parts.append(_students("Student", students) if students else NO_STUDENT)
    parts += [_students("No longer configured", former)] if former else []
    if gate["leak"] is not None:
        judged = count(gate["judged_by_people"], "PR")
        parts.append(f"By what people did with {judged}, the gate passes about {gate['leak']:.0%} of wrong patches.")
    return "\n\n".join([*parts, _tasks(data["tasks"])])


def _students(title: str, students: Sequence[Mapping[str, Any]]) -> str:
    rows = []
    for student in students:
        name = f"{student['name']} ({student['model'] or student['agent']})"
        rows.append([name, *_cells(student, f" ({student['growth']:+.0f})" if student["attempts"] else "")])
        months = student["months"][-_MONTHS_SHOWN:]
        rows += [[f"- {month['month']}", *_cells(month)] for month in months if len(months) > 1]
    return table([title, "Role", "Score", "Attempts", "Accepted", "Escalated", "Cost", "Per PR", "On a plan"], rows)


def _cells(figures: Mapping[str, Any], growth: str = "") -> list[object]:
    rates = ("-" if figures[key] is None else f"{figures[key]:.0%}" for key in ("acceptance_rate", "escalation_rate"))
    cost, each, plan = (figures[key] for key in ("cost_usd", "usd_per_accepted_pr", "subscription_usd"))
    money = dollars(cost), "-" if each is None else dollars(each), dollars(plan) if plan else "-"
    return [figures["role"], f"{int(figures['score'])}{growth}", figures["attempts"], *rates, *money]


def _tasks(listed: Sequence[Mapping[str, str]]) -> str:
    if not listed:
        return "No tasks yet. `school run` starts one, and `school practice` tries the students on past commits."
    done = [task for task in listed if task["state"] == "done"]
    shown = [*done[-_DONE_SHOWN:], *(task for task in listed if task["state"] != "done")]
    rows = [
        [t["id"], t["state"], one_line(t["title"], 60), t["reason"] if t["state"] != "done" or t["accepted_by"] else ""]
        for t in shown
    ]
    more = f"\nand {len(done) - _DONE_SHOWN} more done; --json lists them." if len(done) > _DONE_SHOWN else ""
    return table(["Task", "State", "Title", "Why"], rows) + more
