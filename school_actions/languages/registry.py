"""The languages that the gate knows."""

from school_actions.languages.base import Language
from school_actions.languages.go.language import Go
from school_actions.languages.node.language import Node
from school_actions.languages.other.language import Other
from school_actions.languages.python.language import Python
from school_actions.languages.rust.language import Rust
from school_actions.workspace.model import Project

_LANGUAGES: dict[str, type[Language]] = {
    "python": Python,
    "node": Node,
    "go": Go,
    "rust": Rust,
    "other": Other,
}


def language_of(project: Project) -> Language:
    return _LANGUAGES[project.language]()
