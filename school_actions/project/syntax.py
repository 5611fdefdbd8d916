"""Parsing JavaScript, TypeScript, Go and Rust with tree-sitter, and editing the text by its nodes."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import PurePosixPath

from tree_sitter import Language, Node, Parser

# A file's ending, its grammar's package and the function there.
_GRAMMARS = {
    **dict.fromkeys((".js", ".cjs", ".mjs", ".jsx"), ("javascript", "language")),
    **dict.fromkeys((".ts", ".cts", ".mts"), ("typescript", "language_typescript")),
    ".tsx": ("typescript", "language_tsx"),
    ".go": ("go", "language"),
    ".rs": ("rust", "language"),
}
Splice = tuple[int, int, bytes]  # from, to, and what goes there


def parse(path: str, data: bytes) -> Node:
    package, function = _GRAMMARS[PurePosixPath(path).suffix]
    grammar = getattr(importlib.import_module(f"tree_sitter_{package}"), function)()
    return Parser(Language(grammar)).parse(data).root_node


def walk(node: Node, enter: Callable[[Node], bool] = lambda node: True) -> Iterator[Node]:
    """A node and all below it in the order of the text, but nothing below those that `enter` refuses."""
    waiting = [node]
    while waiting:
        each = waiting.pop()
        yield each
        if each is node or enter(each):
            waiting += reversed(each.children)


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, name: str) -> str:
    return text(node.child_by_field_name(name))


def splice(data: bytes, edits: Iterable[Splice]) -> bytes:
    """Of edits that overlap, the first in the text is made."""
    parts, at = [], 0
    for start, end, new in sorted(edits, key=lambda edit: edit[:2]):
        if start >= at:
            parts += [data[at:start], new]
            at = end
    return b"".join([*parts, data[at:]])


def blank(data: bytes, start: int, end: int) -> Splice:
    """An edit that removes text and keeps the numbers of the lines after it."""
    return start, end, b"\n" * data.count(b"\n", start, end)
