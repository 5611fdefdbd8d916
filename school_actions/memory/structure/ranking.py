"""Rank every file cheaply, then parse the leaders and rank those again."""

from dataclasses import dataclass
from itertools import islice

from school_actions.core import limits
from school_actions.core.records.memory import RankedFile
from school_actions.languages.parsed.syntax import grammar_of
from school_actions.memory.structure import kinds, signals
from school_actions.memory.structure.clues import Clues
from school_actions.memory.structure.corpus import Corpus
from school_actions.memory.structure.outline import Outliner, Symbol
from school_actions.memory.structure.signals import ParsedFile, Strengths

_LEADERS = 25
_PARSE_BYTES = 2 * limits.MIB
# A signal's weight (fitted on real issues, then rounded), and how it is explained to a person.
_SIGNALS = {
    "title_named": (3.0, "the title names it"),
    "named": (2.5, "the issue names it"),
    "in_trace": (2.25, "it is in the traceback"),
    "as_module": (1.25, "the issue names its module"),
    "title_defines": (1.25, "it defines a name in the title"),
    "defines": (0.75, "it defines names in the issue"),
    "text": (2.0, "it shares rare words with the issue"),
    "title": (1.0, "it shares words with the title"),
    "path_words": (1.75, "its path has the issue's words"),
    "tested": (0.5, "its tests match the issue"),
    "size": (0.75, ""),
    "passages": (2.0, "one part of it matches closely"),
    "symbol_names": (1.5, "a definition's name matches the title"),
    "quoted": (1.5, "the issue quotes it"),
}
# Fixes are mostly made in a project's own source. A file that the issue names is spared most of this.
_HANDICAP: dict[kinds.Kind, float] = {
    "source": 1, "example": 0.6, "test": 0.55, "prose": 0.5, "data": 0.55, "borrowed": 0.5, "opaque": 0.5,
}  # fmt: skip


@dataclass(frozen=True)
class Ranking:
    files: list[RankedFile]  # the leaders, best first; a score of 0 means that nothing points at the file
    parsed: dict[str, ParsedFile]
    matching: dict[str, list[Symbol]]  # each parsed file's functions, best first
    strengths: dict[str, Strengths]  # by signal


def rank(corpus: Corpus, clues: Clues, outliner: Outliner) -> Ranking:
    text = signals.text(corpus, clues.terms)
    in_title = {name: weight for name, weight in clues.names.items() if name in clues.title_names}
    found = {
        "title_named": signals.named(corpus, clues.title_places),
        "named": signals.named(corpus, clues.places),
        "in_trace": signals.in_trace(corpus, clues),
        "as_module": signals.as_module(corpus, clues),
        "title_defines": signals.defines(corpus, in_title),
        "defines": signals.defines(corpus, clues.names),
        "text": text,
        "title": signals.text(corpus, clues.title),
        "path_words": signals.path_words(corpus, clues),
        "tested": signals.tested(corpus, text),
        "size": signals.size(corpus),
    }
    parsed = _parse(corpus, [path for path, score in _scores(corpus, found).items() if score], outliner)
    found["passages"], matching = signals.passages(corpus, clues, parsed)
    found["symbol_names"] = signals.symbol_names(corpus, clues, parsed)
    found["quoted"] = signals.quoted(clues, parsed)
    files = [
        RankedFile(path=path, score=round(score, 3), why=_why(path, found) if score else "nothing points at it")
        for path, score in islice(_scores(corpus, found).items(), _LEADERS)
    ]
    return Ranking(files, parsed, matching, found)


def _scores(corpus: Corpus, found: dict[str, Strengths]) -> dict[str, float]:
    """Best first."""
    totals = dict.fromkeys(corpus.files, 0.0)
    for name, strengths in found.items():  # `size` comes after all that point at an unparsed file
        weight = _SIGNALS[name][0]
        for path, strength in strengths.items():
            if name != "size" or totals[path]:
                totals[path] += weight * strength
    handicap = {path: _HANDICAP[file.kind] for path, file in corpus.files.items()}
    for path, strength in found["named"].items():
        if corpus.files[path].kind != "test":
            handicap[path] += (1 - handicap[path]) * strength
    scores = {path: total * handicap[path] for path, total in totals.items()}
    return {path: scores[path] for path in sorted(scores, key=lambda path: (-scores[path], -handicap[path], path))}


def _parse(corpus: Corpus, order: list[str], outliner: Outliner) -> dict[str, ParsedFile]:
    chosen, room = [], _PARSE_BYTES
    for file in map(corpus.files.__getitem__, order[:_LEADERS]):
        if file.length and file.entry.size <= room:
            chosen.append(file)
            room -= file.entry.size
    parsed = {}
    for file, data in corpus.contents(chosen):
        language = grammar_of(file.path)
        parsed[file.path] = ParsedFile(data, outliner.symbols(language, data) if language else [])
    return parsed


def _why(path: str, found: dict[str, Strengths]) -> str:
    reasons = {reason: found[name].get(path, 0) for name, (_, reason) in _SIGNALS.items() if reason}
    strong = [reason for reason, strength in reasons.items() if strength >= 0.5]
    return "; ".join(strong[:2] or [max(reasons, key=reasons.__getitem__)])
