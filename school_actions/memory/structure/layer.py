"""The ranking as items of a brief: files, the lines that matter in them, their importers and their tests."""

import contextlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from school_actions.core.records.issue import Issue
from school_actions.core.records.memory import Item, RankedFile
from school_actions.core.text import one_line
from school_actions.memory.query import LayerResult
from school_actions.memory.structure import clues as reading
from school_actions.memory.structure import links, ranking
from school_actions.memory.structure.clues import Clues
from school_actions.memory.structure.corpus import Corpus
from school_actions.memory.structure.outline import Outliner, Symbol
from school_actions.repo.trees import Entry, Trees

_UNPARSED = "tree-sitter failed on several files, so the rest were ranked as plain text."
_SHOWN = 5
_LINKED = 3
_SYMBOLS = 4
_FRAMES = 6
_NEAR = 0.55  # of the best score: below it a file is more likely to distract than to help


@dataclass(frozen=True)
class Located:
    files: list[RankedFile]
    offered: LayerResult
    symbols: list[tuple[str, Symbol]]  # the functions and classes shown, with their paths
    paths: Collection[str]  # every file that may be shown


def gather(trees: Trees, entries: Mapping[str, Entry], issue: Issue) -> Located:
    with contextlib.closing(Outliner()) as outliner:
        return _locate(trees, entries, reading.read(issue), outliner)


def _locate(trees: Trees, entries: Mapping[str, Entry], clues: Clues, outliner: Outliner) -> Located:
    corpus = Corpus(trees, entries, clues)
    ranked = ranking.rank(corpus, clues, outliner)
    items, shown = [], []
    if frames := list(dict.fromkeys(_frames(corpus, clues, ranked)))[:_FRAMES]:
        text = "\n".join(["The issue's traceback, innermost first:", *(f"  {frame}" for frame in frames)])
        items.append(Item(source="traceback", text=text, why="its frames are in this repository", kind="frame"))
    for at, file in enumerate(ranked.files[:_SHOWN]):
        if not file.score or file.score < _NEAR * ranked.files[0].score:
            break
        lines = [file.path]
        symbols = _symbols(file.path, clues, ranked)
        shown += [(file.path, each) for each in symbols if each.signature]
        lines += [f"  {file.path}:{each.line} {_label(each)}" for each in sorted(symbols, key=lambda s: s.line)]
        if at < _LINKED and corpus.files[file.path].kind == "source":
            importers, tests = links.neighbours(corpus, file.path, ranked.strengths["text"])
            for label, paths in (("imported by", importers), ("tests", tests)):
                lines += [f"  {label}: {', '.join(paths[:3])}"] * bool(paths)
        items.append(Item(source=file.path, text="\n".join(lines), why=file.why, kind="file"))
    why_empty = "no file shares a word with the issue" if entries else "the repository has no files to show"
    return Located(ranked.files, LayerResult(items, why_empty, [_UNPARSED] * outliner.gave_up), shown, entries)


def _label(symbol: Symbol) -> str:
    if not symbol.signature:
        return one_line(symbol.title, 110)
    return symbol.signature + (f" (in {one_line(symbol.owner, 60)})" if symbol.owner else "")


def _symbols(path: str, clues: Clues, ranked: ranking.Ranking) -> list[Symbol]:
    """Those that the issue names, then the best match for its words."""
    if path not in ranked.parsed:
        return []
    order = {symbol: at for at, symbol in enumerate(ranked.matching[path])}

    frames = [place for place in clues.places if place.line and place.path.endswith(path.rpartition("/")[2])]
    framed = {each for each in order for at in frames if each.line <= (at.line or 0) <= each.last_line}

    def sureness(symbol: Symbol) -> float:
        own = clues.names.get(symbol.name, 0)
        owner = clues.names.get(symbol.owner, 0)
        return own and own + 0.5 * (symbol.name in clues.title_names) + 0.4 * owner + 0.5 * (symbol in framed)

    named = [each for each in ranked.parsed[path].symbols if sureness(each) >= 0.75 and each.name != "__init__"]
    named.sort(key=lambda each: (-sureness(each), order.get(each, 0)))
    # Of five methods called `clean`, the issue means one, unless it names their classes too.
    first = {each.name: each for each in reversed(named)}
    named = [each for each in named if first[each.name] is each or each.owner in clues.names]
    chosen = dict.fromkeys(named[: _SYMBOLS - 1] + ranked.matching[path][:1] + named)
    return list(chosen)[:_SYMBOLS]


def _frames(corpus: Corpus, clues: Clues, ranked: ranking.Ranking) -> Iterator[str]:
    for place in clues.places:
        paths = corpus.resolve(place.path) if place.frame else []
        if len(paths) != 1:
            continue
        path, line = paths[0], place.line
        symbols = ranked.parsed[path].symbols if path in ranked.parsed else []
        around = [each for each in symbols if line and each.line <= line <= each.last_line]
        called = [each for each in symbols if each.name == place.name]
        if called and not set(called) & set(around):  # the reporter runs another version, and lines have moved
            around = [min(called, key=lambda each: abs(each.line - (line or 0)))]
            line = around[0].line
        name = around[-1].title if around else place.name
        yield path + (f":{line}" if line else "") + (f" in {one_line(name, 100)}" if name else "")
