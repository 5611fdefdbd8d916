"""The public functions and types of a file in a compiled language, where a signature is what callers depend on."""

from collections.abc import Callable

from tree_sitter import Node

from school_actions.languages.footprint import Names
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.outline import FUNCTIONS, Function, Outline, tokens

_TYPES = {"type_spec", "struct_item", "enum_item", "trait_item", "const_item", "const_spec"}
_TYPES |= {"class_declaration", "interface_declaration", "enum_declaration", "record_declaration"}


def declared(path: str, data: bytes, is_public: Callable[[Node, str], bool]) -> Names:
    """Return the names for which `is_public` holds. Callers name no parameter, so only the types count."""
    outline, found = Outline(path, data), dict[str, str]()
    for (owner, _), function in outline.functions.items():
        if function.name and is_public(function.node, function.name):
            name = owner.strip("/").replace("/", ".").replace(")", ".").lstrip("*")
            found.setdefault(name, _signature(function))
    for node in syntax.walk(outline.root, lambda node: node.type not in FUNCTIONS):
        if node.type in _TYPES and is_public(node, name := syntax.field(node, "name")):
            found[name] = ""
    return found


def _signature(function: Function) -> str:
    return " ".join(tokens(function.node, lambda node: node != function.body and node.type != "identifier"))
