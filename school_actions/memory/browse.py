"""Memory as a person looks through it."""

from school_actions.core.files import Files
from school_actions.core.records.memory import Episode, Lesson
from school_actions.memory import notes, store


def episodes(state: Files) -> list[Episode]:
    """Oldest first."""
    return list(store.read_episodes(state)[0].values())


def lessons(state: Files) -> list[Lesson]:
    return notes.read_all(state, store.read_register(state)[0])[0]


def unreadable(state: Files) -> list[str]:
    """A line for each memory file that needs a person, whether or not it is set aside yet."""
    register, broken = store.read_register(state)
    broken += store.read_episodes(state)[1] + notes.read_all(state, register)[1]
    return [file.note() for file in broken] + store.waiting(state)
