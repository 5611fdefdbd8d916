"""Waking: the four layers for one brief, within its token budget."""

from collections.abc import Mapping

from school_actions.core import globs
from school_actions.core.config.root import Config
from school_actions.core.files import Files
from school_actions.core.records.memory import Context, Item, Layers, RankedFile
from school_actions.memory.query import Query
from school_actions.project.texts import Texts
from school_actions.project.trees import Trees

__all__ = ["Query", "recall", "render"]


def recall(trees: Trees, config: Config, state: Files, query: Query, environ: Mapping[str, str]) -> Context:
    texts = Texts(trees, query.policy)
    ambient = [
        Item(source="campus", text=texts.campus(), why="always"),
        Item(source="role", text=texts.role(query.role), why="always"),
    ]
    files = [RankedFile(path=path) for path in trees.entries(query.tree) if not globs.matches(path, query.hidden)]
    return Context(cycle=query.cycle, files=files[:20], layers=Layers(ambient=ambient))


def render(context: Context) -> str:
    return "\n\n".join(item.text for item in context.layers.ambient)
