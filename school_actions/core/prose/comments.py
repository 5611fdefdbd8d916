"""What the school writes on an issue."""

import re
from collections.abc import Sequence

from school_actions.core.prose.pull import cost
from school_actions.core.records.task import Cause, Task
from school_actions.core.text import clip, code, defuse, dollars, fenced, inline

# On GitHub, and on the command line.
_NEXT: dict[Cause, tuple[str, str]] = {
    "hold": ("It goes on by itself once the hold is lifted.", "Run `school release`, then `school cycle`."),
    "paused": ("Comment `/release` to let it go on.", "Run `school release --task {id}`, then `school cycle`."),
    "attempts": (
        "Comment `/fix <a hint>` or `/retry` for a new round, or take it over by hand.",
        "Run `school fix {id} 'a hint'` or `school retry {id}` for a new round.",
    ),
    "question": (
        "Answer in a comment. A maintainer then comments `/retry`, or answers with `/fix <the answer>`.",
        "Answer with `school fix {id} 'your answer'`.",
    ),
    "approval": (
        "Read the change, then comment `/approve`, `/fix <what to change>` or `/reject`.",
        "Read the change, then run `school approve {id}`, `school fix {id} '...'` or `school reject {id}`.",
    ),
    "budget": (
        "Raise the limit in .github/school.yml if it is worth more, then comment `/retry`.",
        "Raise the limit in .github/school.yml if it is worth more, then run `school retry {id}`.",
    ),
    "duplicate": (
        "Comment `/retry` to have it worked on all the same.",
        "Run `school retry {id}` to work on it anyway.",
    ),
    "checks": ("Comment `/fix`, with a hint if you have one, for another round.", "Run `school fix {id} 'a hint'`."),
    "cancelled": ("Comment `/retry` to go on.", "Run `school retry {id}` to go on."),
    "rejected": ("Comment `/retry` or `/fix <text>` to start again.", "Run `school retry {id}` to start again."),
}
_MEND = ("When that is mended, comment `/retry`.", "When that is mended, run `school retry {id}`.")
_LOGIN = re.compile(r"[A-Za-z0-9][\w-]*(?:/[\w.-]+)?")


def next_step(task: Task, *, on_github: bool) -> str:
    if task.state != "held" or task.cause is None:
        return ""
    return _NEXT.get(task.cause, _MEND)[not on_github].format(id=task.id)


def status(task: Task, link: str | None = None) -> str:
    """The one comment that is edited in place. It mentions nobody."""
    parts = [f"**School: {task.state}.** {inline(task.reason, 2000)}", next_step(task, on_github=True), link or ""]
    if task.published:
        shipped = task.published
        parts.append(f"Pull request: #{shipped.pull}" if shipped.pull else f"Branch: {code(shipped.branch)}")
    if task.left_out:
        parts.append(f"Left out of what the agents read: {'; '.join(task.left_out)}.")
    if task.attempts:
        rows = [
            f"| {each.number} | {inline(each.claim.student)} | {each.outcome} | {dollars(each.spend.usd)} "
            f"| {inline(each.summary, 300)} | {inline(each.claim.why)} |"
            for each in task.attempts[-12:]
        ]
        header = ["| # | Student | Outcome | Cost | What happened | Why this student |", "|---|---|---|---|---|---|"]
        parts += ["\n".join([*header, *rows]), f"Cost so far: {cost(task.spend)}."]
    return "\n\n".join(part for part in parts if part)


def mentions(people: Sequence[str]) -> str:
    logins = (person.strip().lstrip("@") for person in people)
    return " ".join(f"@{login}" for login in logins if _LOGIN.fullmatch(login))


def notice(task: Task, text: str, owners: Sequence[str], link: str | None = None, question: str = "") -> str:
    """Word a notice, which is a new comment since only that notifies. `question` is a student's, whole."""
    held = task.state == "held" and text.startswith(task.reason)
    asking = [task.asked_by] if task.asked_by else list(owners)
    if held and task.cause == "question":
        asking.insert(0, task.issue.author)
        text = question or text
    people = mentions(list(dict.fromkeys(asking)))
    opening = f"{people} {'This task is held and needs you.' if held else 'The school needs you.'}".strip()
    parts = [opening, fenced(defuse(clip(text, 20_000))), link or "", next_step(task, on_github=True) if held else ""]
    return "\n\n".join(part for part in parts if part)


def report(student: str, text: str) -> str:
    warning = f"**Scout's report by {code(student)}. Unverified: no test has checked any of it.**"
    return f"{warning}\n\n{fenced(defuse(clip(text, 50_000)), 'markdown')}"
