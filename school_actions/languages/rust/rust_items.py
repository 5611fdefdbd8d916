"""The items of a Rust file, each with the attributes and doc comments before it, and which of them are tests."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from school_actions.languages.parsed.syntax import field, text

_FOR_TESTS = re.compile(
    r"#\[\s*(?:(?:\w+::)*(?:test|rstest|test_case)\b|cfg\(\s*(?:all\(\s*(?:[^()]*,\s*)?)?test\s*[,)])"
)
_COMMENTS = ("line_comment", "block_comment")


@dataclass(frozen=True)
class RustItem:
    node: Node
    before: tuple[Node, ...]

    @property
    def start(self) -> int:
        return (self.before[0] if self.before else self.node).start_byte

    @property
    def name(self) -> str:
        """Of an `impl`, the type's, without its parameters."""
        return field(self.node, "name") or field(self.node, "type").partition("<")[0]

    @property
    def for_tests(self) -> bool:
        return any(each.type == "attribute_item" and _FOR_TESTS.match(text(each)) for each in self.before)

    @property
    def docs(self) -> list[Node]:
        return [each for each in self.before if each.type in _COMMENTS]

    @property
    def body(self) -> Node | None:
        """Of an item that holds others."""
        holds = self.node.type in ("mod_item", "impl_item", "trait_item")
        return self.node.child_by_field_name("body") if holds else None


def items(parent: Node) -> Iterator[RustItem]:
    before: list[Node] = []
    for node in parent.named_children:
        if node.type == "attribute_item" or (
            node.type in _COMMENTS and re.match(r"///(?!/)|/\*\*(?![*/])", text(node))
        ):
            before.append(node)
        elif node.type not in (*_COMMENTS, "inner_attribute_item"):
            yield RustItem(node, tuple(before))
            before = []
