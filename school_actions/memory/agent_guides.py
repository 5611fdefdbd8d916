"""A repository's guides for agents, whole, with the files that they import by `@path`."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from school_actions.core.config.memory import Memory
from school_actions.core.errors import InputError
from school_actions.core.records.memory import Item
from school_actions.core.text import decode
from school_actions.memory import budget, guides
from school_actions.memory.hidden_paths import HiddenPaths
from school_actions.memory.query import Query
from school_actions.repo.trees import EXECUTABLE, FILE, SYMLINK, Trees

_HOPS = 5  # as far as the agents that defined `@path` follow it
_CODE = re.compile(r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`")
_IMPORT = re.compile(r"(?<![^\s(])@([\w./-]*\w)")


def gather(trees: Trees, settings: Memory, query: Query, likely: Sequence[str]) -> list[Item]:
    """Each file that fits `memory.guide_tokens`, from the policy commit. One that does not is left to `guides`."""
    hidden_paths, room = HiddenPaths(query.hidden), settings.guide_tokens
    items: dict[str, Item] = {}  # by text: CLAUDE.md is often a copy of AGENTS.md
    for guide in guides.for_agents(trees.entries(query.policy), likely):
        for path, text in _with_imports(trees, query.policy, guide, hidden_paths, set(), _HOPS):
            if text not in items and budget.tokens(text) <= room:
                room -= budget.tokens(text)
                why = "it is the repository's guide for agents" if path == guide else f"{guide} imports it"
                items[text] = Item(source=path, text=text, why=why, kind="guide")
    return list(items.values())


def _with_imports(
    trees: Trees, commit: str, path: str, hidden_paths: HiddenPaths, seen: set[str], hops: int
) -> Iterator[tuple[str, str]]:
    entry = trees.entries(commit).get(path)
    if entry is None or path in seen or hops < 0 or entry.size > guides.GUIDE_BYTES or hidden_paths.covers(path):
        return
    seen.add(path)
    if entry.mode not in (FILE, EXECUTABLE, SYMLINK):
        return
    try:
        text = decode(b"".join(trees.blobs([entry.oid])), path).strip()
    except InputError:  # `guides` reports it
        return
    if text and entry.mode != SYMLINK:
        yield path, text
    for name in [text] if entry.mode == SYMLINK else _IMPORT.findall(_CODE.sub("", text)):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), name))
        yield from _with_imports(trees, commit, target, hidden_paths, seen, hops - 1)
