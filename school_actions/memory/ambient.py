"""Layer 0: the campus, the role, the anchors that fit, and the relevant parts of the repository's own guides."""

from collections.abc import Mapping, Sequence

from school_actions.core.config.memory import Memory
from school_actions.core.records.issue import Issue
from school_actions.core.records.memory import Item
from school_actions.core.text import clip
from school_actions.memory import guides, words
from school_actions.memory.query import LayerResult, Query
from school_actions.repo.texts import KnownAnchor, Texts, anchor_line
from school_actions.repo.trees import Trees

_FITTING = 3


def gather(trees: Trees, settings: Memory, query: Query, likely: Sequence[str], whole: Sequence[str]) -> LayerResult:
    texts = Texts(trees, query.policy)
    anchors, own = texts.anchors(), texts.role_anchors(query.role)
    items = [
        Item(source="campus", text=texts.campus(), why="it is in every brief", kind="campus"),
        Item(source=query.role, text=texts.role_text(query.role), why="it is the reader's role", kind="role"),
    ]
    chosen = dict.fromkeys(own, "the role names it")
    chosen |= _fitting({name: anchor for name, anchor in anchors.items() if name not in own}, query.issue)
    items += [Item(source=n, text=anchor_line(n, anchors[n]), why=why, kind="anchor") for n, why in chosen.items()]
    return LayerResult([item for item in items if item.text] + guides.gather(trees, settings, query, likely, whole))


def _fitting(anchors: Mapping[str, KnownAnchor], issue: Issue) -> dict[str, str]:
    """Why each anchor fits. A word in the title or a label counts for more than one in the body."""
    head, body = words.phrase(" ".join([issue.title, *issue.labels])), words.phrase(clip(issue.body, 20_000))
    certain, scored = {}, []
    for name, anchor in anchors.items():
        phrases = {word: phrase for word in anchor.when or [] if (phrase := words.phrase(word)).strip()}
        hits = {word: 2 * (phrase in head) + (phrase in body) for word, phrase in phrases.items()}
        if "*" in (anchor.when or []):
            certain[name] = "the repository wants it in every brief"
        elif f"[{name.casefold()}]" in issue.text.casefold():
            certain[name] = "the issue names it"
        elif score := sum(hits.values()):
            # The repository knows its own words better than the shipped list can.
            scored.append((-score - 10 * anchor.own, name, f'the issue says "{max(hits, key=hits.__getitem__)}"'))
    return certain | {name: why for _, name, why in sorted(scored)[:_FITTING]}
