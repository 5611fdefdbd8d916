"""What needs a person, the most pressing first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta

from school_actions.board.facts import BoardState
from school_actions.board.tasks import Line
from school_actions.core.text import count, one_line

_SILENCE = timedelta(days=3)  # no schedule that is meant to pick up lost events is slower


@dataclass(frozen=True, slots=True)
class Need:
    kind: str
    title: str
    text: str = ""
    step: str = ""  # the school's own words, with commands in backticks
    line: Line | None = None
    link: tuple[str, str] | None = None  # the name and address of where one answers


def needs(facts: BoardState, lines: Sequence[Line], *, public: bool) -> list[Need]:
    return [*_of_school(facts, lines, public), *_of_tasks(facts, lines)]


def _of_school(facts: BoardState, lines: Sequence[Line], public: bool) -> Iterator[Need]:
    actions = ("the Actions tab", f"{facts.url}/actions") if facts.url else None
    if hold := facts.hold:
        stopped = sum(line.needs_person and line.task.cause == "hold" for line in lines)
        why = "" if public else one_line(hold.reason, 600) + (f" (set by {one_line(hold.by)})" if hold.by else "")
        step = "Run `school release`, or release it in the Actions tab."
        step += f" That also queues {count(stopped, 'task')} that it stopped." if stopped else ""
        yield Need("On hold", "The school is on hold: nothing is spent or published", why, step, link=actions)
    for problem in facts.problems:
        yield Need("Fault", "Something cannot be read", "" if public else one_line(problem, 1000))
    for control in facts.audit.broken if facts.audit else ():
        step = "Mend it, then run `school audit`."
        yield Need("Broken control", control.promise, "" if public else one_line(control.evidence, 600), step)
    stuck = any(line.task.state == "queued" and facts.now - line.task.updated > _SILENCE for line in lines)
    if stuck and facts.pulse and facts.url and (silence := facts.now - facts.pulse.at) > _SILENCE:
        step = "Check that the workflow `school-cycle` is enabled in the Actions tab."
        yield Need("Cycle", f"The cycle has not run for {count(silence.days, 'day')}", step=step, link=actions)


def _of_tasks(facts: BoardState, lines: Sequence[Line]) -> Iterator[Need]:
    for line in reversed(lines):  # whoever has waited longest
        owed = "Its notice has not been delivered. `school cycle` tries again." if line.task.owes("notice") else ""
        if line.needs_person and not (facts.hold and line.task.cause == "hold"):
            yield Need(line.status, line.title, line.reason, f"{line.step} {owed}".strip(), line, line.answer_at)
        elif owed and line.task.state != "held":
            yield Need("Notice owed", line.title, line.reason, owed, line, line.answer_at)
