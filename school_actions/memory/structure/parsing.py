"""The program behind `Outliner`: tree-sitter, and what its nodes mean in each language."""

import functools
import itertools
import json
import re
import resource
import signal
import sys
from collections.abc import Iterator

import tree_sitter

from school_actions.core.text import one_line
from school_actions.languages.parsed.syntax import parser_for, text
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
    "internal_module", "impl_item", "trait_item", "mod_item", "object_declaration", "record_declaration",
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
    """Answer each `GRAMMAR SIZE` line, and the source after it, with a line of JSON."""
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    parser = functools.cache(parser_for)
    while header := sys.stdin.buffer.readline():
        grammar, size = header.decode().split()
        data = sys.stdin.buffer.read(int(size))
        signal.setitimer(signal.ITIMER_PROF, _FILE_SECONDS)  # unhandled, the signal ends this process
        root = parser(grammar).parse(data).root_node
        symbols = itertools.islice(_definitions(root, data, "", 0), _SYMBOLS)
        print(json.dumps(list(map(vars, symbols))), flush=True)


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
            unnamed = (child for child in node.named_children if child.type.endswith("_body"))
            body = node.child_by_field_name("body") or next(unnamed, None)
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


if __name__ == "__main__":
    main()
