"""Layer 3: the lessons that bear on this issue."""

import re
from collections.abc import Collection, Sequence

from school_actions.core.files import Files
from school_actions.core.records.memory import Item, Lesson
from school_actions.core.text import clip, count
from school_actions.memory import notes, store, words
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.query import LayerResult, Query

_MOST = 5
_ALIKE = 0.4
_LESSON_CHARACTERS = 1200
_ISSUE_TITLE = re.compile(r"\(`([^`]*)`\) was \w+$")


def gather(state: Files, query: Query, likely: Sequence[str], existing: Collection[str]) -> LayerResult:
    register, broken = store.read_register(state)
    lessons, unreadable = notes.read_all(state, register)
    hidden_paths = HiddenPaths(query.hidden)
    title = words.terms(query.issue.title)
    scored = []
    for lesson in lessons:
        trace = register.lessons.get(lesson.path)
        # The Janitor retires it at the next checkpoint; this brief should not wait for that.
        orphan = trace and trace.landed and not lesson.personal and not any(f in existing for f in lesson.files)
        if orphan or hidden_paths.covers_lesson(lesson):
            continue
        titles = [seen.title for seen in trace.sightings] if trace else _titles(lesson)
        alike = max((words.likeness(title, words.terms(each)) for each in titles), default=0)
        if lesson.personal and title:
            alike = max(alike, len(title.keys() & words.terms(f"{lesson.title} {lesson.text}").keys()) / len(title))
        about = [path for path in likely if _is_about(lesson, path)]
        if about or alike >= _ALIKE:
            why = f"it is about {about[0]}" if about else "it comes from a similar issue"
            score = alike + (0.5 / (1 + likely.index(about[0])) if about else 0) + 0.5 * lesson.personal
            scored.append((-score - 0.02 * min(5, lesson.seen), lesson.path, _item(lesson, why)))
    why_empty = f"none of {count(len(lessons), 'lesson')} bears on this issue" if lessons else "no lesson is stored yet"
    return LayerResult(
        [item for *_, item in sorted(scored)[:_MOST]], why_empty, [each.note() for each in broken + unreadable]
    )


def _titles(lesson: Lesson) -> list[str]:
    return [lesson.title, *(found[1] for line in lesson.evidence if (found := _ISSUE_TITLE.search(line)))]


def _is_about(lesson: Lesson, path: str) -> bool:
    folders = (name.rstrip("/") + "/" for name in lesson.files)
    return path in lesson.files or path.startswith(tuple(folders)) or (lesson.personal and path in lesson.text)


def _item(lesson: Lesson, why: str) -> Item:
    if lesson.personal:
        text = f"{lesson.title} (from a person)\n{clip(lesson.text, _LESSON_CHARACTERS)}"
    else:
        text = f"{lesson.text} (Seen {count(lesson.seen, 'time')}{f', last in {lesson.cycle}' * bool(lesson.cycle)}.)"
    return Item(source=lesson.path, text=text, why=why, kind="lesson")
