"""The examples in docstrings and documents, which are harness wherever they lie."""

import ast
import re

from school_actions.core.text import lenient
from school_actions.languages.python import syntax

_EXAMPLE = re.compile(r"^[ \t]*>>>.*(?:\n[ \t]*[^\s`].*)*", re.MULTILINE)


def examples(text: bytes | str | None) -> list[list[str]]:
    text = text if isinstance(text, str) else lenient(text or b"")
    return [[line.strip() for line in found.split("\n")] for found in _EXAMPLE.findall(text)]


def graft(code: bytes, tests: bytes | None) -> bytes:
    """The code with the other version's docstrings, wherever their examples differ."""
    if b">>>" not in code + (tests or b""):
        return code
    mine, theirs = syntax.parse(code), syntax.parse(tests or b"")
    if mine is None or theirs is None:
        return code
    wanted = {name: ast.get_docstring(node, clean=False) for name, node in _documented(theirs).items()}
    changed = False
    for name, node in _documented(mine).items():
        own = ast.get_docstring(node, clean=False)
        if examples(own) != examples(wanted.get(name)):
            node.body[: own is not None] = [ast.Expr(ast.Constant(wanted.get(name) or ""))]
            changed = True
    return syntax.unparse(mine, code) if changed else code


def _documented(tree: ast.Module) -> dict[str, ast.Module | ast.ClassDef | syntax.Function]:
    classes = {owner + n.name: n for owner, n in syntax.statements(tree.body) if isinstance(n, ast.ClassDef)}
    return {"": tree, **classes, **syntax.functions(tree)}


def tests_only(code: bytes) -> bytes:
    tree = syntax.parse(code)
    docstrings = (ast.get_docstring(node, clean=False) for node in (_documented(tree).values() if tree else ()))
    return "\n".join(line for text in docstrings for lines in examples(text) for line in lines).encode(errors="replace")
