"""What a module exports, the scripts that run when a package is installed, and Node's ways to the network."""

from tree_sitter import Node

from school_actions.languages.base import Edit
from school_actions.languages.footprint import Footprint, Names, comparing
from school_actions.languages.node import package_json
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.syntax import field, text

_ON_INSTALL = ("preinstall", "install", "postinstall", "prepare", "prepublish")
_MODULES = r"(?:node:)?(?:https?2?|net|tls|dgram|dns)|axios|got|undici|node-fetch|ws"


def _public(path: str, data: bytes) -> Names:
    names: list[str] = []
    for statement in syntax.parse(path, data).named_children:
        if statement.type == "export_statement":
            names += _exported(statement)
        elif statement.type == "expression_statement" and statement.named_children:
            names += _assigned(statement.named_children[0])
    return dict.fromkeys(filter(None, names), "")


def _exported(statement: Node) -> list[str]:
    if any(child.type == "default" for child in statement.children):
        return ["the default export"]
    if declaration := statement.child_by_field_name("declaration"):
        parts = [child for child in declaration.named_children if child.type == "variable_declarator"]
        return [field(node, "name") for node in parts or [declaration]]
    specifiers = [node for node in syntax.walk(statement) if node.type == "export_specifier"]
    return [field(node, "alias") or field(node, "name") for node in specifiers] or [
        f"* from {field(statement, 'source')}"
    ]


def _assigned(expression: Node) -> list[str]:
    target, value = field(expression, "left").removeprefix("module."), expression.child_by_field_name("right")
    if target.startswith("exports."):
        return [target.removeprefix("exports.")]
    if target != "exports" or value is None or value.type != "object":
        return []
    parts = [part for part in value.named_children if part.type != "comment"]
    return [field(part, "key") or field(part, "name") or text(part) for part in parts]


def _installs(edit: Edit) -> bool:
    if edit.path.rpartition("/")[2] != "package.json":
        return False
    old, new = (package_json.parse(data).get("scripts") for data in (edit.old, edit.new))
    before = old if isinstance(old, dict) else {}
    return isinstance(new, dict) and any(name in new and new[name] != before.get(name) for name in _ON_INSTALL)


FOOTPRINT = Footprint(
    rf"""(?:(?<=require\()|(?<=import\()|(?<=from ))["'](?:{_MODULES})["']|(?<![\w.])fetch\(|\bWebSocket\(""",
    comparing(_public),
    _installs,
)
