"""Turning prose and code into comparable terms, and weighing how well they match."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import chain
from typing import TypeVar

_SPACES = bytes(b if b >= 0x80 or b == ord("_") or chr(b).isalnum() else ord(" ") for b in range(256))
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts that do not space their words
_PARTS = re.compile(rf"[A-Z]+(?![a-z])\d*|[{_UNSPACED}]+|[A-Z]?[^\W\d_A-Z{_UNSPACED}]+\d*")
_ASCII_PARTS = re.compile(r"[A-Z]+(?![a-z])[0-9]*|[A-Z]?[a-z]+[0-9]*")  # the same, in half the time
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")
_ENDINGS = re.compile(r"(?<=...)(?:(?:iz|is)?ations?|(?:iz|is)(?:e[drs]?|ers|ing)|ings?|ions?|[eo]rs?|ed|ly|(?<!s)s)$")
_LONGEST = 120
_VOCABULARY = 300_000  # words remembered at once, which bounds memory on a huge repository
_STOP_WORDS = """
a about above actual actually after again all also am an and any are as at be because been before behavior behaviour
being below between both bug but by can cannot could describe description did didn do does doesn doing don each else
example expected few fix following for from further get gives got had has have having he hello her here hi his how
however i if in instead into is isn issue it its just like ll me might more most much must my need no nor not now of
off on once one only or other our out over own please problem re really reproduce same seems self she should since so
some steps still such than thank thanks that the their them then there these they think this those through to too
under until up us use used using ve very want was way we were what when where whether which while who why will with
work works would wrong you your
"""
STOP = frozenset(_STOP_WORDS.split())
_Key = TypeVar("_Key")


def split(data: bytes) -> list[bytes]:
    """Identifiers and words. This runs over every byte of a repository, so it stays inside C."""
    return data.translate(_SPACES).split()


def encode(text: str) -> bytes:
    return text.encode(errors="replace")


def stem(word: str) -> str:
    """Enough for `parser`, `parsing` and `parse` to meet."""
    word = _ENDINGS.sub("", re.sub(r"(?<=..)ie[sd]$", "y", word) if "ie" in word else word)
    if len(word) > 3 and (word[-1] == "e" or word[-1] == word[-2]):
        word = word[:-1]
    return word


def _terms_of_part(part: str) -> list[str]:
    part = part.lower()
    if not part.isascii() and _IS_UNSPACED.match(part):
        return [part[at : at + 2] for at in range(len(part) - 1)]
    return [stem(part)] if len(part) > 1 and part not in STOP else []


def terms_of(word: str, of_part: Callable[[str], Iterable[str]] = _terms_of_part) -> list[str]:
    """The whole of an identifier if it has several parts, and the stems of those parts."""
    parts = (_ASCII_PARTS if word.isascii() else _PARTS).findall(word[:_LONGEST])
    found = ["".join(parts).lower() + "_"] if len(parts) > 1 else []
    for part in parts:
        found += of_part(part)
    return found


def terms(text: str) -> Counter[str]:
    found: Counter[str] = Counter()
    for word, times in Counter(split(encode(text))).items():
        for term in terms_of(word.decode(errors="replace")):
            found[term] += times
    return found


def phrase(text: str) -> str:
    """The stems in order, each between spaces, so that `in` finds one phrase in another."""
    return " " + "".join(f"{stem(word)} " for word in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()))


class _Memo(dict[_Key, tuple[str, ...]]):
    """A function's answers as a dictionary, which `map` reads without leaving C."""

    def __init__(self, answer: Callable[[_Key], Iterable[str]]) -> None:
        self._answer = answer

    def __missing__(self, key: _Key) -> tuple[str, ...]:
        if len(self) > _VOCABULARY:
            self.clear()
        found = self[key] = tuple(self._answer(key))
        return found


class TermCounter:
    """Counts only the wanted terms, so that no index of the repository is ever built."""

    def __init__(self, wanted: Collection[str]) -> None:
        self._wanted = frozenset(wanted)
        # A stem is the start of its word, but for a last `y`.
        self._starts = tuple({term.removesuffix("y")[:4] for term in wanted if not term.endswith("_")})
        self._in_part = _Memo(self._read_part)
        self._in_word = _Memo(self._read_word)

    def count(self, words: Iterable[bytes]) -> Counter[str]:
        return Counter(chain.from_iterable(filter(None, map(self._in_word.__getitem__, words))))

    def _read_word(self, word: bytes) -> Iterable[str]:
        if word.isdigit():
            return ()
        return filter(self._wanted.__contains__, terms_of(word.decode(errors="replace"), self._in_part.__getitem__))

    def _read_part(self, part: str) -> Iterable[str]:
        """Stemming is slow, and a glance rules most parts out."""
        return () if part.isascii() and not part.lower().startswith(self._starts) else _terms_of_part(part)


def rarity(holders: int, documents: int) -> float:
    return math.log(1 + (documents - holders + 0.5) / (holders + 0.5))


def bm25(counts: Mapping[str, int], weights: Mapping[str, float], relative_length: float, k: float = 1.2) -> float:
    damping = k * (0.25 + 0.75 * relative_length)
    return sum(weights.get(term, 0) * times / (times + damping) for term, times in counts.items())


def likeness(one: Mapping[str, float], other: Mapping[str, float]) -> float:
    """The cosine of two bags of terms, from 0 to 1, with repeats damped."""
    shared = sum(math.sqrt(times * other[term]) for term, times in one.items() if term in other)
    return shared and shared / math.sqrt(sum(one.values()) * sum(other.values()))
