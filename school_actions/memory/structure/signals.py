"""The separate reasons to think that an issue is about a file. Each gives paths a strength from 0 to about 1."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from school_actions.languages.parsed.syntax import grammar_of
from school_actions.languages.profile import module_of
from school_actions.memory import words
from school_actions.memory.structure import kinds
from school_actions.memory.structure.clues import Clues, Place
from school_actions.memory.structure.corpus import Corpus
from school_actions.memory.structure.outline import Symbol

Strengths = dict[str, float]
_PASSAGE_WORDS = 120  # the length of a typical function
_WINDOW = 2000  # bytes, where there is no parser
_QUOTE = 4  # words in a row


@dataclass(frozen=True)
class ParsedFile:
    data: bytes
    symbols: list[Symbol]


def _scaled(scores: Mapping[str, float], corpus: Corpus) -> Strengths:
    """Against the best source file, so that a test or a page that repeats the issue does not flatten the rest."""
    own = [score for path, score in scores.items() if corpus.files[path].kind == "source"]
    best = max(max(own, default=0), max(scores.values(), default=0) / 1.5)
    return {path: score / best for path, score in scores.items() if score > 0}


def _weights(terms: Mapping[str, float], corpus: Corpus) -> dict[str, float]:
    return {term: weight * corpus.rarity.get(term, 0) for term, weight in terms.items()}


def text(corpus: Corpus, terms: Mapping[str, float]) -> Strengths:
    read = [file for file in corpus.files.values() if file.length]
    mean = sum(file.length for file in read) / max(1, len(read))
    weights = _weights(terms, corpus)
    return _scaled({file.path: words.bm25(file.counts, weights, file.length / mean) for file in read}, corpus)


def path_words(corpus: Corpus, clues: Clues) -> Strengths:
    """The issue's words in a file's name, and less so in its folders' names."""
    split: dict[str, list[str]] = {}
    found: dict[str, dict[str, float]] = {}
    for path, file in corpus.files.items():
        if file.kind == "opaque":
            continue
        found[path] = {}
        module = module_of(path)
        for part in module:
            if part not in split:
                split[part] = list(words.terms(part))
            for term in filter(clues.terms.__contains__, split[part]):
                found[path][term] = (1 if part == module[-1] else 0.5) / math.sqrt(len(split[part]))
    holders = Counter(term for shares in found.values() for term in shares)
    weights = {term: clues.terms[term] * words.rarity(number, len(found)) for term, number in holders.items()}
    return _scaled({p: sum(weights[t] * share for t, share in own.items()) for p, own in found.items()}, corpus)


def named(corpus: Corpus, places: Sequence[Place]) -> Strengths:
    found: Strengths = {}
    for place in places:
        paths = [] if place.frame else corpus.resolve(place.path)
        found |= {path: max(found.get(path, 0), 1 / len(paths)) for path in paths}
    return _diluted(found)


def in_trace(corpus: Corpus, clues: Clues) -> Strengths:
    """The nearer to where it failed, the stronger."""
    found: Strengths = {}
    for place in clues.places:
        paths = corpus.resolve(place.path) if place.frame else []
        depth = sum(corpus.files[path].kind == "source" for path in found)
        found = {path: 1 / math.sqrt(1 + depth) / len(paths) for path in paths} | found
    return found


def as_module(corpus: Corpus, clues: Clues) -> Strengths:
    """`shop.cart.Cart` names shop/cart.py."""
    endings = defaultdict(list)
    for path in filter(grammar_of, corpus.files):
        endings[module_of(path)[-2:]].append(path)
    found: Strengths = {}
    for chain in clues.chains:
        for end in range(len(chain), 1, -1):
            fits = endings.get(chain[end - 2 : end], [])
            if paths := [path for path in fits if module_of(path)[-end:] == chain[:end]]:
                found |= dict.fromkeys(paths, 1 / len(paths))
                break
    return _diluted(found)


def _diluted(found: Strengths) -> Strengths:
    """An issue that lists twenty files points at none of them."""
    share = math.sqrt(max(1, sum(found.values())))
    return {path: strength / share for path, strength in found.items()}


def defines(corpus: Corpus, names: Mapping[str, float]) -> Strengths:
    """A name counts for more the fewer files define it and the fewer use it."""
    owners = defaultdict(list)
    for file in corpus.files.values():
        for name in file.defines & names.keys():
            owners[name].append(file)
    found: Strengths = defaultdict(float)
    rarest = words.rarity(1, len(corpus.files))
    for name, files in sorted(owners.items()):
        rarity = min(1, corpus.rarity.get(next(iter(words.terms_of(name)), ""), 0) / rarest)
        rivals = max(1, sum(file.kind == "source" for file in files))
        for file in files:
            found[file.path] += names[name] * rarity / rivals
    return {path: math.tanh(strength) for path, strength in found.items() if strength}


def tested(corpus: Corpus, matching: Strengths) -> Strengths:
    """Tests speak the user's language, so a test that matches points at the module that it is named for."""
    tests = {path: strength for path, strength in matching.items() if corpus.files[path].kind == "test"}
    best = {kinds.subject_of(path): tests[path] for path in sorted(tests, key=tests.__getitem__)}
    sources = (path for path, file in corpus.files.items() if file.kind == "source")
    return {path: best[name] for path in sources if (name := module_of(path)[-1].lstrip("_")) in best}


def size(corpus: Corpus) -> Strengths:
    """More code, more faults."""
    return {path: min(1, math.log1p(file.length) / 9) for path, file in corpus.files.items()}


def passages(
    corpus: Corpus, clues: Clues, parsed: Mapping[str, ParsedFile]
) -> tuple[Strengths, dict[str, list[Symbol]]]:
    """How well each file's best function matches, and its functions from the best down."""
    weights = _weights(clues.terms, corpus)

    def score(data: bytes) -> float:
        found = words.split(data)
        return words.bm25(corpus.tally.count(found), weights, max(0.5, len(found) / _PASSAGE_WORDS))

    best, order = {}, {}
    for path, file in parsed.items():
        scores = {
            symbol: score(words.encode(f"{symbol.title} " * 2) + file.data[symbol.start : symbol.end])
            for symbol in file.symbols
            if not symbol.scope
        }
        windows = [] if scores else [score(file.data[at : at + _WINDOW]) for at in range(0, len(file.data), _WINDOW)]
        best[path] = max([0, *scores.values(), *windows])
        order[path] = sorted(filter(scores.__getitem__, scores), key=lambda symbol: -scores[symbol])
    return _scaled(best, corpus), order


def symbol_names(corpus: Corpus, clues: Clues, parsed: Mapping[str, ParsedFile]) -> Strengths:
    """How much of the title the name of one definition spells out."""
    weights = _weights(clues.title, corpus)

    def score(symbol: Symbol) -> float:
        return sum(weights.get(term, 0) for term in corpus.tally.count(words.split(words.encode(symbol.title))))

    return _scaled({path: max(map(score, file.symbols), default=0) for path, file in parsed.items()}, corpus)


def quoted(clues: Clues, parsed: Mapping[str, ParsedFile]) -> Strengths:
    """Runs of words that the issue shares with few files: an error message, or pasted code."""
    wanted = set(_runs(clues.wording))
    shared = {path: wanted.intersection(_runs(words.split(file.data.lower()))) for path, file in parsed.items()}
    holders = Counter(run for runs in shared.values() for run in runs)
    totals = {path: math.fsum(1 / holders[run] for run in runs) for path, runs in shared.items() if runs}
    return {path: total / (total + 4) for path, total in totals.items()}


def _runs(found: Sequence[bytes]) -> "zip[tuple[bytes, ...]]":
    return zip(*(found[at:] for at in range(_QUOTE)), strict=False)
