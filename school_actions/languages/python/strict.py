"""The strict form of a witness, in which each equality must also refuse a wrong value."""

import ast

from school_actions.languages.base import Files, PatchFacts
from school_actions.languages.python import syntax
from school_actions.languages.python.witness_text import scopes

REFUSAL = "also accepts a wrong value"  # what the recorder says of an equality that does not
_EQUALS = {"assertEqual", "assertEquals", "assertListEqual", "assertTupleEqual", "assertDictEqual"}
_HELPERS = '__import__("school_recorder.disguise").disguise'


def rewritten(evidence: PatchFacts) -> Files:
    """The witnesses' files that have an equality to try."""
    files: Files = {}
    for path, file, claims in scopes(evidence):
        source = evidence.read(path) or b""
        if any(word in source for word in (b"lineno", b"getsource", b"traceback", b"inspect.")):
            continue  # the test may depend on its own layout, which the rewrite loses
        rewriter = _Strict()
        for statement in {node: None for test in claims for node in file.of(test)}:
            rewriter.visit(statement)
        if rewriter.changed:
            files[path] = syntax.unparse(file.tree, source)
    return files


class _Strict(ast.NodeTransformer):
    changed = False

    def _helper(self, name: str, left: ast.expr, right: ast.expr) -> ast.Call:
        self.changed = True
        return ast.Call(ast.parse(f"{_HELPERS}.{name}", mode="eval").body, [left, right], [])

    def visit_Assert(self, node: ast.Assert) -> ast.Assert:
        match node.test:
            case ast.Compare(left=left, ops=[ast.Eq()], comparators=[right]):
                node.test = self._helper("equal", left, right)
        return node

    def visit_Call(self, node: ast.Call) -> ast.Call:
        if syntax.called(node) in _EQUALS and len(node.args) > 1 and not any(type(a) is ast.Starred for a in node.args):
            node.args[:2] = [ast.Starred(self._helper("checked", node.args[0], node.args[1]))]
        return node
