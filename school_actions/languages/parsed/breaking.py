"""Breaking the changed functions on purpose, and telling whether they are all that the patch changes."""

import re
from collections.abc import Callable, Collection, Sequence

from tree_sitter import Node

from school_actions.languages.base import Files
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.outline import FUNCTIONS, NUMBERS, STRINGS, Function, Pair, tokens
from school_actions.languages.parsed.syntax import field, text

# What a function does first, given what it was; None leaves it alone.
Opening = Callable[[Function, Function | None], str | None]

_VALUES = {"variable_declarator", "const_spec", "var_spec", "const_item", "static_item"}
_TYPES = {"class_declaration", "type_declaration", "struct_item", "enum_item", "trait_item", "type_item", "mod_item"}
_TYPES |= {"interface_declaration", "type_alias_declaration", "enum_declaration", "macro_definition"}
_IMPORTS = {"import_spec", "use_declaration", "import_statement"}
# What is left of a declaration or an export once its new name is taken out.
_NOISE = {"const", "let", "var", "export", "exports", "module", "import", "impl", "package", "pub", "use"}
_NOISE |= {"::", '"use strict"', *"(){}.,:="}


def opened(pairs: Sequence[Pair], opening: Opening) -> Files:
    """Each changed function starts with a statement. The old body stays, so that all it uses is still used."""
    files: Files = {}
    for pair in pairs:
        edits: list[syntax.Splice] = []
        for now, was in pair.changed():
            if (first := opening(now, was)) is None:
                continue
            start, end = now.body.start_byte, now.body.end_byte
            if now.body.type in ("block", "statement_block"):
                edits.append((start + 1, start + 1, f" {first} ".encode()))
            elif now.body.parent and now.body.parent.type == "function_body":
                edits += [(start, start, f"run {{ {first} (".encode()), (end, end, b") }")]
            else:  # an arrow function that is one expression
                edits += [(start, start, f"{{ {first} return (".encode()), (end, end, b") }")]
        files[pair.new.path] = syntax.splice(pair.new.data, edits)
    return files


def only_functions_change(pairs: Sequence[Pair], tested: Collection[str], in_code: Callable[[str], int]) -> bool:
    """Whether a test can tell the versions apart only by running a changed function, or by seeing a new name.

    `tested` are the words of the tests.
    """
    known = set[str]().union(*(pair.old.words for pair in pairs))
    has_functions = any(any(pair.changed()) for pair in pairs)
    fresh: set[str] = set()
    for pair in pairs:
        fresh |= {now.name for now, was in pair.changed() if was is None} - known
        for node in syntax.walk(pair.new.root, lambda node: node.type not in FUNCTIONS):
            name = _declared(node)
            if not name or name in known:
                continue
            if node.type in _TYPES:
                inert = has_functions
            else:
                inert = name not in tested or name in fresh or _is_marker(node, name, pair, in_code)
            if inert:
                fresh.add(name)
    return all(_frame(pair, pair.old.root, fresh) == _frame(pair, pair.new.root, fresh) for pair in pairs)


def _declared(node: Node) -> str:
    if node.type == "assignment_expression" and re.fullmatch(r"(?:module\.)?exports\.\w+", field(node, "left")):
        return field(node, "left").rpartition(".")[2]
    if node.type == "field_declaration" and (declarator := node.child_by_field_name("declarator")):
        return field(declarator, "name") if {"static", "final"} <= set(tokens(node)) else ""
    if node.type == "property_declaration" and (constant := re.match(r"[\w ]*const val (\w+)", text(node))):
        return constant[1]
    if node.type == "type_declaration":
        return "".join(field(spec, "name") for spec in node.named_children[:1])
    if (
        node.type == "pair"
        and node.parent
        and node.parent.parent
        and field(node.parent.parent, "left") == "module.exports"
    ):
        return field(node, "key")
    return field(node, "name") if node.type in _VALUES or node.type in _TYPES else ""


def _is_marker(node: Node, name: str, pair: Pair, in_code: Callable[[str], int]) -> bool:
    """A constant that no code uses can only mark the patch as applied."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if node.type == "property_declaration":
        value = node.named_children[-1]
    if value and value.type == "expression_list":
        value = value.named_children[0]
    plain = value is not None and (value.type in STRINGS | NUMBERS or text(value) in ("true", "false"))
    in_functions = any(name in function.own for function in pair.new.functions.values())
    return plain and not in_functions and "version" not in name.lower() and in_code(name) <= 3


def _frame(pair: Pair, root: Node, fresh: Collection[str]) -> list[str]:
    """All but the bodies of functions, and what only brings a new name in."""

    def counts(node: Node) -> bool:
        if node.type == "attribute_item" and node.next_named_sibling:
            return counts(node.next_named_sibling)
        if node.type == "use_declaration" and text(node).startswith("pub"):
            return True
        if node.type in ("import", "import_declaration") and any("identifier" in c.type for c in node.named_children):
            return text(node).encode() in pair.old.data
        if node.type in _IMPORTS:  # one that binds no name is there for its effect
            effect = (node.type == "import_statement" and node.named_child_count == 1) or field(node, "name") == "_"
            return effect or text(node).encode() in pair.old.data
        if node.type in FUNCTIONS:
            return field(node, "name") == "init" and node.type == "function_declaration"
        if node.type == "impl_item":
            return bool(field(node, "trait")) and field(node, "type") not in fresh
        return _declared(node) not in fresh and node.type not in (
            "package_clause",
            "package_declaration",
            "package_header",
        )

    return [token for token in tokens(root, counts) if token not in _NOISE and token not in fresh]
