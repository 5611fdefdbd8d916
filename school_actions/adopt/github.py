"""The labels and rulesets that a repository needs at GitHub."""

import json

from school_actions.core.commands import CHORE, HOLD, SCOUT, SHIP
from school_actions.forge.base import ForgeError
from school_actions.forge.settings import Settings
from school_actions.host import places

LABELS = {
    SHIP: ("0e8a16", "Have the school attempt this"),
    SCOUT: ("1d76db", "Have the school investigate and report, with no patch"),
    CHORE: ("c2e0c6", "Behaviour must not change: old tests prove it, and no new one is needed"),
    HOLD: ("d93f0b", "Stop the school's work on this"),
    **{f"school:{level}": ("c5def5", f"Difficulty: {level}") for level in ("easy", "medium", "hard", "blocker")},
}
PULL_SETTING = 'Settings > Actions > General > "Allow GitHub Actions to create and approve pull requests"'


def set_up(settings: Settings, base_branch: str | None) -> tuple[list[str], list[str]]:
    """Add the labels and rulesets that are missing. Return what was made, and what could not be."""
    made, failed = [], []
    try:
        made += [f"label {name}" for name, looks in LABELS.items() if settings.add_label(name, *looks)]
    except ForgeError as error:
        failed.append(f"The labels could not be made. {error}")
    for file in ("ruleset.json", "ruleset-state.json"):
        ruleset = json.loads(places.shipped(f"config/{file}").read_text(encoding="utf-8"))
        if base_branch and file == "ruleset.json":
            ruleset["conditions"]["ref_name"]["include"].append(f"refs/heads/{base_branch}")
        try:
            made += [f"ruleset {ruleset['name']}"] if settings.add_ruleset(ruleset) else []
        except ForgeError as error:
            fix = f"An admin can import the school's config/{file} under Settings > Rules."
            failed.append(f"The ruleset `{ruleset['name']}` could not be made. {error} {fix}")
    return made, failed
