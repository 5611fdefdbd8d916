"""Parsing source with tree-sitter, and editing the text by its nodes."""

import importlib
from collections.abc import Callable, Iterable, Iterator
from typing import Literal

from tree_sitter import Language, Node, Parser

Grammar = Literal["python", "javascript", "typescript", "tsx", "go", "rust"]
Splice = tuple[int, int, bytes]  # from, to, and what goes there
_BY_ENDING: dict[str, Grammar] = {
    ".py": "python", ".pyi": "python", ".js": "javascript", ".jsx": "javascript", ".mjs": "javascript",
    ".cjs": "javascript", ".ts": "typescript", ".mts": "typescript", ".cts": "typescript", ".tsx": "tsx",
    ".go": "go", ".rs": "rust",
}  # fmt: skip


def grammar_of(path: str) -> Grammar | None:
    return _BY_ENDING.get(path[path.rfind(".") :].lower())


def parser_for(grammar: Grammar) -> Parser:
    typed = grammar in ("typescript", "tsx")
    wheel = importlib.import_module(f"tree_sitter_{'typescript' if typed else grammar}")
    return Parser(Language(getattr(wheel, f"language_{grammar}" if typed else "language")()))


def parse(path: str, data: bytes) -> Node:
    grammar = grammar_of(path)
    assert grammar, path
    return parser_for(grammar).parse(data).root_node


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
