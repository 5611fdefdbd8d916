"""One cheap pass over every file, keeping only what bears on this issue."""

import codecs
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from school_actions.core import limits
from school_actions.core.text import lenient
from school_actions.languages.parsed.syntax import grammar_of
from school_actions.memory import words
from school_actions.memory.structure import kinds
from school_actions.memory.structure.clues import Clues
from school_actions.repo.trees import Entry, Trees

FILE_BYTES = 1 * limits.MIB  # a larger file is ranked by its path alone
_SIDE_BYTES = 128 * limits.KIB  # the same for data and borrowed code
_OPENING = 32 * limits.KIB  # of a file that is not the project's code: enough to tell its subject
_MINIFIED = 400  # bytes a line, on average
_DEFINITION = re.compile(
    rb"\n[ \t]*+(?:(?:export|default|async|pub(?:\([a-z]+\))?|unsafe|abstract|public|private|static|final) ){0,4}"
    rb"(?:def|class|function\*?|fn|func(?: \([^)\n]{0,200}\))?|struct|enum|trait|interface|type|module|macro_rules!)"
    rb" ++(\w++)|\n(?:export |pub )?(?:const |let |var |static )?(\w++)(?: =|: )"
)
_IMPORT = re.compile(
    rb"\n[ \t]*+((?:from [\w.]++ import |import )(?:\([^()]{0,4000}+\)|(?:type |\w++, )?\{[^{}]{0,4000}+\})?[^\n]*+"
    rb"|(?:pub )?(?:use|mod) [\w:{}*,\s]{1,2000}+;|export [*{][^\n]*+"
    rb"|(?:const|let|var) [^\n=]{1,200}= require\([^\n]*+)"
)


@dataclass(slots=True)
class File:
    path: str
    entry: Entry
    kind: kinds.Kind
    length: int = 0  # in words; 0 if the content was passed over
    counts: dict[str, int] = field(default_factory=dict)
    defines: frozenset[str] = frozenset()  # of the names, by a pattern: parsing every file would take too long
    imports: bytes = b""  # its import statements


class Corpus:
    def __init__(self, trees: Trees, entries: Mapping[str, Entry], clues: Clues) -> None:
        self._trees = trees
        self.tally = words.TermCounter(clues.terms)
        self.files = {path: File(path, entry, kinds.kind_of(path, entries)) for path, entry in entries.items()}
        names = {words.encode(name) for name in clues.names}
        for file, data in self.contents([file for file in self.files.values() if _worth_reading(file)]):
            found = words.split(data[:_OPENING] if file.kind in ("prose", "data", "borrowed") else data)
            file.length, file.counts = len(found), self.tally.count(found)
            if file.kind in ("source", "example"):
                defined = names.intersection(map(b"".join, _DEFINITION.findall(b"\n" + data)))
                file.defines = frozenset(name.decode() for name in defined)
            if file.kind in ("source", "example", "test") and grammar_of(file.path):
                file.imports = b"\n".join(_IMPORT.findall(b"\n" + data))

    def contents(self, files: Sequence[File]) -> Iterator[tuple[File, bytes]]:
        """As UTF-8, without the binary and the minified."""
        for file, data in zip(files, self._trees.blobs(file.entry.oid for file in files), strict=True):
            if data.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
                data = words.encode(lenient(data))
            minified = file.kind != "prose" and len(data) > _MINIFIED * (data.count(b"\n") + 5)
            if not minified and b"\0" not in data[:8000]:
                yield file, data

    @cached_property
    def rarity(self) -> dict[str, float]:
        read = [file for file in self.files.values() if file.length]
        holders = Counter(term for file in read for term in file.counts)
        return {term: words.rarity(number, len(read)) for term, number in holders.items()}

    def resolve(self, written: str) -> list[str]:
        """The files that share the longest ending with a path from an issue."""
        parts = written.split("/")
        namesakes = self._by_name.get(parts[-1], [])
        shared = {path: _shared_ending(path.split("/"), parts) for path in namesakes}
        best = max(shared.values(), default=0)
        found = [path for path in namesakes if shared[path] == best]
        if whole := [path for path in found if path.count("/") + 1 == best]:
            return whole
        # `/usr/lib/json/decoder.py` is not our `decoder.py`: a folder must agree too, if both name one.
        return found if best > 1 or len([part for part in parts if part.strip(".")]) == 1 else []

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in self.files:
            found[path.rpartition("/")[2]].append(path)
        return found


def _worth_reading(file: File) -> bool:
    most = _SIDE_BYTES if file.kind in ("data", "borrowed") else FILE_BYTES
    return file.kind != "opaque" and 0 < file.entry.size <= most


def _shared_ending(one: Sequence[str], other: Sequence[str]) -> int:
    pairs = zip(reversed(one), reversed(other), strict=False)
    return next((at for at, (a, b) in enumerate(pairs) if a != b), min(len(one), len(other)))
