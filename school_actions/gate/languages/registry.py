"""The languages that the gate knows."""

from school_actions.gate.languages.base import Language
from school_actions.gate.languages.python.language import Python
from school_actions.project.environment import Project

_LANGUAGES: dict[str, type[Language]] = {
    "python": Python,
}


def language_of(project: Project) -> Language:
    return _LANGUAGES.get(project.language, Language)()
