"""Memory as a person looks through it."""

from school_actions.core.files import Files
from school_actions.core.records.memory import Episode, Lesson
from school_actions.memory import shelf


def episodes(state: Files) -> list[Episode]:
    """Oldest first."""
    return list(shelf.read_episodes(state)[0].values())


def lessons(state: Files) -> list[Lesson]:
    return []
