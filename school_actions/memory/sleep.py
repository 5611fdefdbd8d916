"""Sleeping: every checkpoint stores its attempt, consolidates, and then prunes."""

from collections.abc import Collection

from school_actions.core.files import Draft, Files
from school_actions.core.records.memory import Episode
from school_actions.memory import shelf


def sleep(draft: Draft, episode: Episode, existing: Collection[str]) -> list[str]:
    draft.write(shelf.episode_path(episode), episode.model_dump_json(indent=1) + "\n")
    return []


def slipped(state: Files) -> list[str]:
    return []
