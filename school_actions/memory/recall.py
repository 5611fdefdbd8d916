"""Waking: the four layers for one brief, within its token budget."""

from collections.abc import Mapping, Sequence

from school_actions.core.config.root import Config
from school_actions.core.files import Files
from school_actions.core.records.memory import LAYERS, Context, Item, Layer, RankedFile
from school_actions.core.sanitise import Sanitiser
from school_actions.core.text import printable
from school_actions.memory import agent_guides, ambient, archival, budget, episodic, store
from school_actions.memory.budget import render
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.query import LayerResult, Query
from school_actions.memory.structure import layer as structural
from school_actions.memory.structure.kinds import kind_of
from school_actions.repo.disclosure import sanitiser_for
from school_actions.repo.trees import EXECUTABLE, FILE, Trees

__all__ = ["Query", "recall", "render"]

_LIKELY = 3
_NEAR = 0.6


def recall(trees: Trees, config: Config, state: Files, query: Query, environ: Mapping[str, str]) -> Context:
    hidden_paths = HiddenPaths(query.hidden)
    entries = {
        path: entry
        for path, entry in trees.entries(query.tree).items()
        # A name that is not printable text could neither be stored nor shown.
        if entry.mode in (FILE, EXECUTABLE) and path.isprintable() and not hidden_paths.covers(path)
    }
    located = structural.gather(trees, entries, query.issue)
    likely = _likely(located.files)
    whole = agent_guides.gather(trees, config.memory, query, likely)
    forgotten = LayerResult(why_empty="practice runs without memory of earlier work")
    offers: dict[Layer, LayerResult] = {
        "ambient": ambient.gather(trees, config.memory, query, likely, [item.source for item in whole]),
        "structural": located.offered,
        "episodic": forgotten if query.amnesia else episodic.gather(state, query, likely),
        "archival": forgotten if query.amnesia else archival.gather(state, query, likely, entries),
    }
    offered = {layer: list(offer.items) for layer, offer in offers.items()}
    notes = [note for offer in offers.values() for note in offer.notes] + store.waiting(state)
    if config.memory.adapters:
        from school_actions.memory.adapters.base import AdapterInput  # imported late: most repositories have none
        from school_actions.memory.adapters.consult import consult

        for layer, offer in consult(AdapterInput(trees, config, state, query, located, environ)):
            offered[layer] += offer.items
            notes += offer.notes
    sanitiser = sanitiser_for(trees, query.policy, config, environ)
    shown = {layer: _fit_to_show(items, hidden_paths, sanitiser) for layer, items in offered.items()}
    layers, left_out = budget.fit(shown, config.memory.tokens)
    context = Context(
        cycle=query.cycle,
        files=located.files,
        layers=layers,
        empty={
            layer: "nothing that it found fits memory.tokens" if shown[layer] else offers[layer].why_empty
            for layer in LAYERS
            if not layers.of(layer)
        },
        left_out=left_out,
        notes=[sanitiser.text(note) for note in notes],
        budget=config.memory.tokens,
    )
    ambient_items = [*layers.ambient, *_fit_to_show(whole, hidden_paths, sanitiser)]  # on a budget of their own
    return context.but(tokens=budget.tokens(render(context)), layers=layers.but(ambient=ambient_items))


def _likely(files: Sequence[RankedFile]) -> list[str]:
    """The files that the change will probably touch. The other layers are asked about these."""
    near = [file.path for file in files[:_LIKELY] if file.score and file.score >= _NEAR * files[0].score]
    code = [file.path for file in files[: 2 * _LIKELY] if file.score and kind_of(file.path) == "source"]
    return list(dict.fromkeys(near + code[:1]))


def _fit_to_show(items: list[Item], hidden_paths: HiddenPaths, sanitiser: Sanitiser) -> list[Item]:
    """Each layer keeps hidden paths out; this catches a stray mention, as in a signature or a tool's answer."""
    shown = []
    for item in items:
        text = "\n".join(row for row in printable(item.text).split("\n") if not hidden_paths.mentioned(row))
        if text.strip():
            shown.append(item.but(text=sanitiser.text(text), why=sanitiser.text(item.why)))
    return shown
