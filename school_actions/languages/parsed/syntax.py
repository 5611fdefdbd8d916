"""Parsing source with tree-sitter, and editing the text by its nodes."""

import importlib
from collections.abc import Callable, Iterable, Iterator

from tree_sitter import Language, Node, Parser

from school_actions.languages.registry import profile_of

Grammar = str  # as in `Profile.grammars`
Splice = tuple[int, int, bytes]  # from, to, and what goes there


def grammar_of(path: str) -> Grammar | None:
    profile = profile_of(path)
    return profile.grammars[path[path.rfind(".") :]] if profile else None


def parser_for(grammar: Grammar) -> Parser:
    wheel, _, function = grammar.partition(".")
    return Parser(Language(getattr(importlib.import_module(f"tree_sitter_{wheel}"), function or "language")()))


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
