"""Giving one version of a Rust file the tests of another: its `#[cfg(test)]` items and its doc tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from tree_sitter import Node

from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.syntax import text
from school_actions.languages.rust.runner import DOC_HOLDER
from school_actions.languages.rust.rust_items import RustItem, items

Place = tuple[str, ...]
_FENCED = re.compile(r"(?s)(?:```|~~~)(.*?)(?:```|~~~)")


@dataclass
class _Tests:
    """What a file holds for its tests."""

    data: bytes
    units: dict[Place, list[RustItem]] = field(default_factory=dict)  # by module
    ends: dict[Place, int] = field(default_factory=dict)  # where each module can be added to
    docs: dict[tuple[Place, int], tuple[int, int]] = field(default_factory=dict)  # each item's doc comment, or none

    @classmethod
    def of(cls, data: bytes) -> "_Tests":
        found, root = cls(data), syntax.parse("file.rs", data)
        inner = [node for node in root.children if text(node)[:3] in ("//!", "/*!")]
        found.docs[(), 0] = (inner[0].start_byte, inner[-1].end_byte) if inner else (0, 0)
        waiting: list[tuple[Node, Place]] = [(root, ())]
        while waiting:
            parent, place = waiting.pop(0)
            found.ends.setdefault(place, parent.end_byte - 1 if place else len(data))
            for item in items(parent):
                if item.for_tests:
                    found.units.setdefault(place, []).append(item)
                    continue
                own = (*place, item.name)
                if item.body:
                    waiting.append((item.body, own))
                if item.name and item.node.type != "impl_item":
                    count = next(n for n in range(len(found.docs) + 1) if (own, n) not in found.docs)
                    found.docs[own, count] = _span(item)
        return found

    def unit_text(self, place: Place) -> bytes:
        return b"\n".join(self.data[item.start : item.node.end_byte] for item in self.units.get(place, ()))

    def doc(self, key: tuple[Place, int]) -> bytes:
        start, end = self.docs.get(key, (0, 0))
        return self.data[start:end]


def _span(item: RustItem) -> tuple[int, int]:
    return (item.docs[0].start_byte, item.docs[-1].end_byte) if item.docs else (item.start, item.start)


def examples(doc: bytes) -> list[str]:
    return [re.sub(r"(?m)^\s*//[/!] ?", "", found) for found in _FENCED.findall(doc.decode(errors="replace"))]


def graft(code: bytes, tests: bytes | None) -> bytes:
    """`code` itself, byte for byte, if both have the same tests."""
    mine, theirs = _Tests.of(code), _Tests.of(tests or b"")
    return syntax.splice(code, [*_units(mine, theirs), *_docs(mine, theirs)])


def tests_only(data: bytes) -> bytes:
    found = _Tests.of(data)
    fenced = (example.partition("\n")[2] for key in found.docs for example in examples(found.doc(key)))
    return b"\n".join([*map(found.unit_text, found.units), *(f"fn doc() {{ {each} }}".encode() for each in fenced)])


def _units(mine: _Tests, theirs: _Tests) -> Iterator[syntax.Splice]:
    for place in {**mine.units, **theirs.units}:
        if mine.unit_text(place) != theirs.unit_text(place) and place in mine.ends:
            yield from (syntax.blank(mine.data, item.start, item.node.end_byte) for item in mine.units.get(place, ()))
            yield mine.ends[place], mine.ends[place], b"\n" + theirs.unit_text(place) + b"\n"


def _docs(mine: _Tests, theirs: _Tests) -> Iterator[syntax.Splice]:
    for number, key in enumerate({**mine.docs, **theirs.docs}):
        doc = theirs.doc(key)
        if examples(mine.doc(key)) == examples(doc):
            continue
        if key in mine.docs:
            # A crate may refuse to compile an item that has no documentation.
            filler = b"/// Without examples." if key[0] else b"//! Without examples."
            yield *mine.docs[key], (doc if examples(doc) else filler).rstrip(b"\n") + b"\n"
        else:
            # The item is not there, so its examples hang on an empty module of the same name.
            *outer, name = (re.sub(r"\W", "_", part) for part in (f"{DOC_HOLDER}{number}", *key[0]))
            lines = b"".join(line for line in doc.splitlines(keepends=True) if not line.lstrip().startswith(b"#["))
            opening = "\n#[allow(warnings)] " + "".join(f"mod {part} {{ " for part in outer) + "\n"
            holder = opening.encode() + lines + f"\nmod {name} {{}} {'}' * len(outer)}\n".encode()
            yield len(mine.data), len(mine.data), holder
