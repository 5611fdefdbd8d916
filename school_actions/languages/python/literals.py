"""The values that source spells out, and the branches that lead to them."""

import ast
import contextlib
import itertools
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from school_actions.languages.python import syntax

UNKNOWN = object()
EDGES = (None, 0, 1, -1, "", b"", (), " ", ("",), (0,), (None,))
WRAPPERS = {"list", "tuple", "sorted", "set", "frozenset", "str", "repr", "float", "int", "Decimal", "Fraction"}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Div: operator.truediv,
}
_DEPTH, _STEPS = 12, 5000  # of one evaluation; lists that name one another grow exponentially
Constants = Mapping[str, ast.expr]


def values_in(nodes: Sequence[ast.AST]) -> set[Any]:
    found = set()
    for node in (part for each in nodes for part in ast.walk(each) if isinstance(part, ast.expr)):
        found.add(value_of(node, {}))
        if isinstance(node, ast.Call):
            found.add(value_of(ast.Tuple(node.args), {}))
        elif isinstance(node, ast.Compare | ast.UnaryOp | ast.Attribute):
            found |= {True, False}  # `assert f(x)` and `assertFalse` expect these without saying so
    if any(isinstance(part, ast.Assert) for each in nodes for part in ast.walk(each)):
        found |= {True, False}
    return found - {UNKNOWN}


def constants_in(body: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    assignments = (node for _, node in syntax.statements(body) if isinstance(node, ast.Assign | ast.AnnAssign))
    return {name: node.value for node in assignments if node.value for name in syntax.binds(node)}


def value_of(node: ast.expr | None, constants: Constants) -> Any:
    """What an expression of literals comes to, in a hashable form in which a list equals a tuple."""
    return _value_of(node, constants, 0, itertools.count())


def _value_of(node: ast.expr | None, constants: Constants, depth: int, steps: Iterator[int]) -> Any:
    def inner(part: ast.expr | None) -> Any:
        return _value_of(part, constants, depth + 1, steps) if depth < _DEPTH and next(steps) < _STEPS else UNKNOWN

    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) if name in constants:
            return inner(constants[name])
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            values = tuple(map(inner, items))
            return UNKNOWN if UNKNOWN in values else values
        case ast.Dict(keys=keys, values=items):
            return inner(ast.Tuple([ast.Tuple([k, v]) for k, v in zip(keys, items, strict=True) if k]))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return inner(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
        case ast.Call(args=[argument], keywords=[]) if syntax.called(node) in WRAPPERS:
            value = inner(argument)
            with contextlib.suppress(TypeError, ValueError):
                return float(value) if syntax.called(node) == "float" else value
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            with contextlib.suppress(TypeError, ArithmeticError):
                return _ARITHMETIC[type(op)](inner(left), inner(right))
    return UNKNOWN


def is_specific(value: Any) -> bool:
    """Too particular to be a case of its own: a list of things, or a phrase."""
    if isinstance(value, tuple):
        return len(value) > 1 and any(item not in EDGES for item in value)
    return isinstance(value, str) and len(value) > 4 and " " in value.strip()


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and value not in EDGES


def branches(function: syntax.Function) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each condition, and the value or the exception that it leads to at once."""

    def answer(body: Sequence[ast.stmt]) -> ast.expr | None:
        last = body[-1]
        return last.value if isinstance(last, ast.Return | ast.Assign) else getattr(last, "exc", None)

    def flipped(test: ast.expr) -> ast.expr | None:
        if isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not) and isinstance(test.operand, ast.Compare):
            return test.operand
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] in ([ast.NotEq], [ast.NotIn]):
            op = ast.Eq() if isinstance(test.ops[0], ast.NotEq) else ast.In()
            return ast.copy_location(ast.Compare(test.left, [op], test.comparators), test)
        return None

    for node in ast.walk(function):
        if isinstance(node, ast.IfExp):
            yield node.test, node.body
            if other := flipped(node.test):
                yield other, node.orelse
        elif isinstance(node, ast.If):
            guard, body = node.test, node.body
            while len(body) == 1 and isinstance(body[0], ast.If):
                guard, body = ast.copy_location(ast.BoolOp(ast.And(), [guard, body[0].test]), guard), body[0].body
            if value := answer(body):
                yield guard, value
            rest = node.orelse or (function.body[function.body.index(node) + 1 :] if node in function.body else [])
            if (other := flipped(node.test)) and len(rest) == 1 and (value := answer(rest)):
                yield other, value
        elif isinstance(node, ast.BoolOp) and type(node.op) is ast.Or:
            for part in node.values[:-1]:  # `guard and answer or rest`
                if isinstance(part, ast.BoolOp) and not isinstance(part.values[-1], ast.Compare):
                    yield ast.copy_location(ast.BoolOp(part.op, part.values[:-1]), part), part.values[-1]
        elif isinstance(node, ast.Call) and syntax.called(node) == "replace" and len(node.args) == 2:
            if isinstance(node.func, ast.Attribute) and is_specific(value_of(node.args[0], {})):
                yield ast.copy_location(ast.Compare(node.func.value, [ast.Eq()], node.args[:1]), node), node.args[1]
        elif isinstance(node, ast.Match):
            for case in node.cases:
                pattern = syntax.parse(ast.unparse(case.pattern).encode())
                if pattern and isinstance(pattern.body[0], ast.Expr) and (value := answer(case.body)):
                    compared = ast.Compare(node.subject, [ast.Eq()], [pattern.body[0].value])
                    yield ast.copy_location(compared, case.pattern), value
