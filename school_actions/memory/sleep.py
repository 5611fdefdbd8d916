"""Sleeping: every checkpoint stores its attempt, consolidates, and only then prunes."""

from collections import Counter
from collections.abc import Collection

from school_actions.core.files import Draft, Files
from school_actions.core.records.memory import Episode
from school_actions.core.text import one_line
from school_actions.memory import facts, janitor, notes, store
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.vault import Vault

_SLIPPED = 8


def sleep(draft: Draft, episode: Episode, existing: Collection[str]) -> list[str]:
    """`existing` holds the paths of the base. Safe to repeat. Returns notes for a person."""
    existing = frozenset(existing)
    stored, broken = store.read_episodes(draft)
    reports = [store.set_aside(draft, file) for file in broken]
    if not episode.sensitive and not any(path.endswith(store.episode_ending(episode)) for path in stored):
        stored[store.episode_path(episode)] = episode.but(consolidated=False)
    stored = dict(sorted(stored.items(), key=lambda item: (item[1].at, item[1].attempt)))
    vault = Vault(draft)
    for path, each in stored.items():
        if not each.consolidated:
            consolidate(vault, each, existing)
            draft.put(path, each.but(consolidated=True))
    if existing and episode.source_commit is None:  # practice starts from an old commit, which lacks today's files
        janitor.retire_orphans(vault, existing)
    janitor.prune(draft, vault, stored)
    vault.close()
    return reports + vault.reports


def consolidate(vault: Vault, episode: Episode, existing: Collection[str]) -> None:
    janitor.weigh(vault, episode)
    for trace in facts.traces(episode, existing):
        vault.learn(trace.but(landed=any(path in existing for path in trace.files)))


def overrule(draft: Draft, task: str) -> list[str]:
    """Withdraw all that a task taught, since a person has rejected or reverted its work."""
    vault = Vault(draft)
    janitor.withdraw(vault, lambda trace, seen: seen.task == task)
    vault.close()
    for path, episode in store.read_episodes(draft)[0].items():
        if episode.task == task:
            draft.put(path, episode.but(overruled=True))
    return vault.reports


def slipped(state: Files, hidden: Collection[str] = ()) -> list[str]:
    """The kinds of fault that got past the gate here, commonest first. A person's edits and deletions count."""
    register = store.read_register(state)[0]
    hidden_paths = HiddenPaths(hidden)
    kinds: Counter[str] = Counter()
    for lesson in notes.read_all(state, register)[0]:
        if lesson.kind == "slipped" and not hidden_paths.covers_lesson(lesson):
            trace = None if lesson.personal else register.lessons[lesson.path]
            said = trace.subject or trace.sightings[0].detail if trace else lesson.text
            kinds[one_line(said, 160)] += max(1, lesson.seen)
    return [kind for kind, _ in kinds.most_common(_SLIPPED)]
