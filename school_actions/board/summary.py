"""The board in brief: Markdown for a job summary, and figures for `--json`."""

from collections import Counter
from typing import Any
from urllib.parse import quote

from school_actions.board.needs import Need
from school_actions.board.page import STATES, Page
from school_actions.core.text import dollars, inline

_SHOWN = 20


def counts(page: Page) -> dict[str, Any]:
    return {"needs_a_person": len(page.needs), "tasks": {state: len(page.groups[state]) for state in STATES}}


def markdown(page: Page) -> str:
    facts, spending = page.facts, page.spending
    parts = [f"## School board: {page.headline.lower()}", "\n".join(map(_need, page.needs[:_SHOWN]))]
    parts += [f"And {len(page.needs) - _SHOWN} more."] if len(page.needs) > _SHOWN else []
    today = dollars(spending.days[-1].usd) + ("" if spending.limit is None else f" of {dollars(spending.limit)}")
    today += ", **over the limit**" if spending.days[-1].excess else ""
    cycle = f"{facts.pulse.at:%Y-%m-%d %H:%M %Z}" if facts.pulse else "never"
    controls = Counter(control.status.replace("_", " ") for control in (facts.audit.controls if facts.audit else ()))
    audit = ", ".join(f"{number} {status}" for status, number in controls.items()) or "never run"
    header = [*map(str.capitalize, STATES), f"Spent on {spending.days[-1].day}", "Last cycle", "Audit"]
    parts.append(_table(header, [[*(len(page.groups[state]) for state in STATES), today, cycle, audit]]))
    records = [(student.name, student.history.total) for student in page.students if not student.former]
    rows: list[list[object]] = [
        [inline(name), t.role, int(t.score), f"{t.accepted} of {t.attempts}", dollars(t.cost_usd)]
        for name, t in records
    ]
    parts += [_table(["Student", "Role", "Score", "Accepted", "Cost"], rows)] if rows else []
    parts.append("For timelines, evidence and diffs, open `index.html` in this run's artifact `school-board`.")
    return "\n\n".join(filter(None, parts))


def _need(need: Need) -> str:
    title = f"{need.line.label} {need.title}" if need.line else need.title
    link = f"[Go to {need.link[0]}]({quote(need.link[1], safe=':/')})" if need.link else ""
    return "  \n  ".join(filter(None, [f"- **{need.kind}:** {inline(title)}", inline(need.text), need.step, link]))


def _table(header: list[str], rows: list[list[object]]) -> str:
    cells = [header, ["---"] * len(header), *([str(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
