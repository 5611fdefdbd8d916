"""Telling a change of comments, docstrings, layout or annotations from one that runs."""

import ast
import contextlib

from school_actions.languages.python import syntax


def runs_the_same(old: bytes | None, new: bytes | None) -> bool:
    if new is None or syntax.parse(old or b"") is None or syntax.parse(new) is None:
        return False
    with contextlib.suppress(RecursionError, ValueError):  # too deep, or a number too long to print
        return _shape(old or b"") == _shape(new)
    return False


def _shape(source: bytes) -> str:
    return ast.dump(_Eraser().visit(ast.parse(source)))


class _Eraser(ast.NodeTransformer):
    """Annotations stay where a class or a decorator may read them."""

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if syntax.is_prose(node) else node

    def visit_If(self, node: ast.If) -> ast.AST | None:
        return None if syntax.last_name(node.test) == "TYPE_CHECKING" and not node.orelse else self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        return None if node.module in ("typing", "collections.abc") else node

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        if all(syntax.last_name(each) in ("property", "staticmethod", "classmethod") for each in node.decorator_list):
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self.generic_visit(node)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self.visit_FunctionDef(node)
