"""The program behind `Outliner`: tree-sitter, and what its nodes mean in each language."""

import functools
import itertools
import json
import re
import resource
import signal
import sys
from collections.abc import Iterator
from typing import cast

import tree_sitter

from school_actions.core.text import one_line
from school_actions.languages.parsed.syntax import Grammar, parser_for, text
from school_actions.memory.structure.outline import Symbol

_SYMBOLS = 5000
_DEPTH = 8
_FILE_SECONDS = 1.5  # of CPU
_FUNCTIONS = frozenset({
    "function_definition", "function_declaration", "generator_function_declaration", "method_definition",
    "method_declaration", "function_item", "function_signature_item", "macro_definition", "method_signature",
    "abstract_method_signature", "type_spec", "type_alias", "type_alias_declaration", "enum_declaration",
    "struct_item", "enum_item", "union_item", "type_item",
})  # fmt: skip
_SCOPES = frozenset({
    "class_definition", "class_declaration", "abstract_class_declaration", "interface_declaration",
    "internal_module", "impl_item", "trait_item", "mod_item",
})  # fmt: skip
_VALUES = frozenset({
    "assignment", "variable_declarator", "assignment_expression", "public_field_definition", "field_definition",
    "const_spec", "var_spec", "const_item", "static_item",
})  # fmt: skip
_WRAPPERS = frozenset({
    "decorated_definition", "expression_statement", "block", "if_statement", "else_clause", "elif_clause",
    "try_statement", "except_clause", "export_statement", "lexical_declaration", "variable_declaration",
    "statement_block", "type_declaration", "const_declaration", "var_declaration", "var_spec_list", "ERROR",
})  # fmt: skip
_NAME = re.compile(r"[\w$#]+")


def main() -> None:
    """Answer each `QUESTION LANGUAGE SIZE` line, and the source after it, with a line of JSON."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    parser = functools.cache(parser_for)
    while header := sys.stdin.buffer.readline():
        question, name, size = header.decode().split()
        language, data = cast(Grammar, name), sys.stdin.buffer.read(int(size))
        signal.setitimer(signal.ITIMER_PROF, _FILE_SECONDS)  # unhandled, the signal ends this process
        root = parser(language).parse(data).root_node
        symbols = itertools.islice(_definitions(root, data, "", 0), _SYMBOLS)
        print(json.dumps(_imports(root, language) if question == "imports" else list(map(vars, symbols))), flush=True)


def _imports(root: tree_sitter.Node, language: Grammar) -> list[str]:
    found: list[str] = []
    pending = [root]
    while pending:
        node = pending.pop()
        if named := list(_imported(node, language)):
            found += named
        else:
            pending += node.named_children
    return found


def _definitions(parent: tree_sitter.Node, data: bytes, owner: str, depth: int) -> Iterator[Symbol]:
    if depth > _DEPTH:
        return
    for node in parent.named_children:
        kind = node.type
        if kind in _WRAPPERS:
            yield from _definitions(node, data, owner, depth + 1)
        elif kind in _FUNCTIONS or kind in _SCOPES or kind in _VALUES:
            label = next(filter(None, map(node.child_by_field_name, ("name", "left", "property", "type"))), None)
            names = _NAME.findall(text(label).partition("<")[0].partition("[")[0])
            if not names:
                continue
            receiver = _NAME.findall(text(node.child_by_field_name("receiver")).partition("[")[0])
            outer = [name for name in names[:-1] if name not in ("prototype", "exports", "module")]
            body = node.child_by_field_name("body")
            head = data[node.start_byte : min(body.start_byte if body else node.end_byte, node.start_byte + 400)]
            yield Symbol(
                name=names[-1],
                owner=[owner, *outer, *receiver][-1],
                line=node.start_point[0] + 1,
                last_line=node.end_point[0] + 1,
                start=node.start_byte,
                end=node.end_byte,
                signature="" if kind in _VALUES else _signature(head),
                scope=kind in _SCOPES,
            )
            if body and kind in _SCOPES:
                yield from _definitions(body, data, names[-1], depth + 1)


def _signature(head: bytes) -> str:
    return one_line(re.split(r"\s#|\s//|\{\s*\n", head.decode(errors="replace"))[0], 110).rstrip(": ")


def _imported(node: tree_sitter.Node, language: Grammar) -> Iterator[str]:
    field = node.child_by_field_name
    if language == "python" and node.type in ("import_statement", "import_from_statement"):
        source = text(field("module_name"))
        dots = len(source) - len(source.lstrip("."))
        base = ["."] * bool(dots) + [".."] * (dots - 1) + [part for part in source.split(".") if part]
        yield from ["/".join(base)] if base else []
        for name in node.children_by_field_name("name"):
            yield "/".join([*base, *text(name.child_by_field_name("name") or name).split(".")])
    elif node.type == "import_spec":
        yield text(field("path")).strip('"`')
    elif node.type in ("import_statement", "export_statement") and field("source"):
        yield text(field("source")).strip("'\"")
    elif node.type == "call_expression" and text(field("function")) == "require":
        yield text(field("arguments")).strip("()'\" ")
    elif node.type == "mod_item":
        yield f"self/{text(field('name'))}"
    elif node.type == "use_declaration" and (argument := field("argument")):
        yield from _used(argument, "", 0)


def _used(node: tree_sitter.Node, prefix: str, depth: int) -> Iterator[str]:
    """Rust's `use a::{b, c::D}`, spelled out."""
    path = text(node.child_by_field_name("path")).replace("::", "/")
    if node.type in ("scoped_use_list", "use_list") and depth < _DEPTH:
        for child in (node.child_by_field_name("list") or node).named_children:
            yield from _used(child, f"{prefix}{path}/" if path else prefix, depth + 1)
    else:
        yield prefix + (path if node.type == "use_as_clause" else text(node).replace("::", "/"))


if __name__ == "__main__":
    main()
