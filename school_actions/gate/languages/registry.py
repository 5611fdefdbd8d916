"""The languages that the gate knows."""

from school_actions.gate.languages.base import Language
from school_actions.gate.languages.go import Go
from school_actions.gate.languages.node import Node
from school_actions.gate.languages.other import Other
from school_actions.gate.languages.python.language import Python
from school_actions.gate.languages.rust import Rust
from school_actions.project.environment import Project

_LANGUAGES: dict[str, type[Language]] = {
    "python": Python,
    "node": Node,
    "go": Go,
    "rust": Rust,
    "other": Other,
}


def language_of(project: Project) -> Language:
    return _LANGUAGES[project.language]()
