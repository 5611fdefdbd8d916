"""The languages that need no config. Each is a folder, whose `language.py` is loaded only when it is needed."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from school_actions.languages import go, jvm, node, python, rust
from school_actions.languages.profile import Profile

if TYPE_CHECKING:
    from school_actions.languages.base import Language
    from school_actions.workspace.model import Project

# Where a folder has several, the first wins.
PROFILES = (python.PROFILE, rust.PROFILE, go.PROFILE, node.PROFILE, jvm.PROFILE)
OTHER = "other"  # any language besides


def profile_of(path: str) -> Profile | None:
    """The language of a source file."""
    return next((profile for profile in PROFILES if path.endswith(profile.endings)), None)


def load(name: str) -> Language:
    language: Language = importlib.import_module(f"{__package__}.{name}.language").LANGUAGE
    return language


def language_of(project: Project) -> Language:
    return load(project.language)
