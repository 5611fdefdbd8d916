"""Everything that the page and the job summary show."""

from dataclasses import dataclass

from school_actions.board import figures, tasks
from school_actions.board.facts import BoardState, Visibility
from school_actions.board.needs import Need, needs
from school_actions.core.config.policy import Sensitive
from school_actions.core.records.memory import Lesson

STATES = ("held", "working", "queued", "done")


@dataclass(frozen=True)
class Page:
    facts: BoardState
    visibility: Visibility
    needs: list[Need]
    lines: list[tasks.Line]
    groups: dict[str, list[tasks.Line]]  # by state, and `practice` apart
    students: list[figures.StudentRow]
    spending: figures.Spending
    lessons: list[Lesson]

    @property
    def headline(self) -> str:
        many = len(self.needs)
        return f"{many} things need a person" if many > 1 else f"{'1 thing' if many else 'Nothing'} needs a person"


def compose(facts: BoardState, *, public: bool = False) -> Page:
    rules = facts.config.sensitive if facts.config else Sensitive(all=True)  # unreadable rules may hide anything
    visibility = Visibility(rules, public, facts.files)
    lines = tasks.lines(facts, visibility)
    groups: dict[str, list[tasks.Line]] = {name: [] for name in (*STATES, "practice")}
    for line in lines:
        groups["practice" if line.task.kind == "practice" else line.task.state].append(line)
    withheld = {line.task.id for line in lines if not line.told}
    lessons = [lesson for lesson in facts.lessons if visibility.of_lesson(lesson, withheld)]
    return Page(
        facts=facts,
        visibility=visibility,
        needs=needs(facts, lines, public=public),
        lines=lines,
        groups=groups,
        students=figures.students(facts),
        spending=figures.spending(facts),
        lessons=sorted(lessons, key=lambda lesson: (not lesson.personal, -lesson.seen)),
    )
