"""A changed source file as functions, and the rest. The node names of the grammars overlap, so one set serves all."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

from tree_sitter import Node

from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.syntax import field, text

FUNCTIONS = {
    "function_declaration", "generator_function_declaration", "function_expression", "generator_function",
    "arrow_function", "method_definition", "method_declaration", "func_literal", "function_item", "function_definition",
}  # fmt: skip
COMMENTS = {"comment", "line_comment", "block_comment"}
STRINGS = {"string", "template_string", "interpreted_string_literal", "raw_string_literal", "string_literal"}
STRINGS |= {"rune_literal", "char_literal", "character_literal"}
NUMBERS = {"number", "int_literal", "float_literal", "integer_literal", "number_literal"}
NUMBERS |= {"decimal_integer_literal", "decimal_floating_point_literal", "integer", "float"}
_OWNERS = {"class_declaration": "name", "impl_item": "type", "trait_item": "name", "mod_item": "name"}
_OWNERS |= dict.fromkeys(("class_definition", "object_declaration", "enum_declaration", "record_declaration"), "name")
_NAMERS = {"variable_declarator": "name", "pair": "key", "assignment_expression": "left", "var_spec": "name"}


@dataclass(frozen=True)
class Function:
    node: Node
    name: str

    @property
    def body(self) -> Node:
        return body_of(self.node) or self.node

    @property
    def parameters(self) -> list[str]:
        given = self.node.child_by_field_name("parameters") or self.node.child_by_field_name("parameter")
        if typed := _child(self.node, "function_value_parameters"):  # where a type is an identifier too
            return [text(each.named_children[0]) for each in typed.named_children if each.type == "parameter"]
        return [text(node) for node in syntax.walk(given) if node.type == "identifier"] if given else []

    @property
    def signature(self) -> list[str]:
        return tokens(self.node, lambda node: node != self.body)

    @cached_property
    def own(self) -> list[str]:
        """Its tokens, without those of the functions inside it."""
        return tokens(self.node, lambda node: node.type not in FUNCTIONS)


class Outline:
    def __init__(self, path: str, data: bytes) -> None:
        self.path, self.data = path, data
        self.root = syntax.parse(path, data)

    @cached_property
    def functions(self) -> dict[tuple[str, int], Function]:
        """By owner and name, and a count for those that share them."""
        found, seen = {}, Counter[str]()
        waiting = [(self.root, "")]
        while waiting:
            node, owner = waiting.pop()
            if node.type in FUNCTIONS and body_of(node):
                name = _name(node)
                owner += f"/{' '.join(field(node, 'receiver').split()[-1:])}{name}"
                found[owner, seen[owner]] = Function(node, name)
                seen[owner] += 1
            elif node.type in _OWNERS:
                owner += f"/{field(node, 'trait')}{field(node, _OWNERS[node.type])}"
            waiting += [(child, owner) for child in reversed(node.named_children)]
        return found

    @cached_property
    def words(self) -> set[str]:
        return set(re.findall(r"[\w$]+", " ".join(tokens(self.root))))


@dataclass(frozen=True)
class Pair:
    """A file's code before and after, without any tests that it holds. A new file was empty."""

    old: Outline
    new: Outline

    def changed(self) -> Iterator[tuple[Function, Function | None]]:
        """Each function that is new or whose own code differs, with what it was."""
        for key, now in self.new.functions.items():
            was = self.old.functions.get(key)
            if was is None or was.own != now.own:
                yield now, was


def body_of(function: Node) -> Node | None:
    """Return a function's block, or the one expression that it is."""
    holder = _child(function, "function_body")
    return holder.named_children[-1] if holder and holder.named_children else function.child_by_field_name("body")


def _child(node: Node, kind: str) -> Node | None:
    return next((child for child in node.named_children if child.type == kind), None)


def _name(function: Node) -> str:
    holder = function.parent
    named = field(holder, _NAMERS[holder.type]) if holder and holder.type in _NAMERS else ""
    return field(function, "name") or named.rpartition(".")[2]


def tokens(node: Node, enter: Callable[[Node], bool] = lambda node: True) -> list[str]:
    """What is left of code without its layout, comments and style of quotes; and without what `enter` refuses."""
    found = []
    for each in syntax.walk(node, lambda each: each.type not in STRINGS and each.type not in COMMENTS and enter(each)):
        if each.type in COMMENTS or (each is not node and not enter(each)):
            continue
        if each.type in STRINGS:
            found.append(text(each).replace("'", '"'))
        elif not each.child_count and text(each).strip() not in (";", ""):
            found.append(text(each))
    return found
