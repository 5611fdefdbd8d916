"""A model's sentence for the gate's facts."""

from school_actions.core.records.memory import Episode
from school_actions.core.records.spend import Spend
from school_actions.project.site import Site


def word_lesson(site: Site, episode: Episode, usd: float) -> tuple[str | None, Spend]:
    return None, Spend()
