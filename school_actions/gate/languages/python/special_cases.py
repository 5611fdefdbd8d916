"""New code that repeats a test's input and its expected output, instead of working the answer out.

A fix often shares a constant with its test, so a constant alone is no sign. The sign is a new branch or table that
recognises the test's whole input. Edge cases (zero, one, empty) and another row in an old table are ordinary work.
"""

import ast
import contextlib
import doctest
import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient, one_line
from school_actions.gate.languages.base import Evidence
from school_actions.gate.languages.python import syntax
from school_actions.gate.languages.python.signs import product_code
from school_actions.gate.languages.python.witness_text import scopes
from school_actions.gate.reasons import reason

_UNKNOWN = object()
_EDGES = (None, 0, 1, -1, "", b"", (), " ", ("",), (0,), (None,))
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {ast.Add: operator.add, ast.Sub: operator.sub}
_ARITHMETIC |= {ast.Div: operator.truediv}
_WRAPPERS = {"list", "tuple", "sorted", "set", "frozenset", "str", "repr", "float", "int", "Decimal", "Fraction"}
Constants = Mapping[str, ast.expr]


def special_cases(evidence: Evidence) -> list[Reason]:
    examples = list(_examples(evidence))
    found = []
    for edit, old, new in product_code(evidence) if examples else ():
        before, seen = syntax.functions(old), {ast.dump(n) for n in ast.walk(old) if isinstance(n, ast.expr)}
        old_constants = _constants(old.body)
        for name, function in syntax.functions(new).items():
            was = before.get(name)
            if was and syntax.behaviour(was) == syntax.behaviour(function):
                continue
            constants = {k: v for k, v in _constants([*new.body, *function.body]).items() if k not in old_constants}
            search = _Search(function, was, constants, seen)
            if node := next((node for values in examples if (node := search.repeats(values))), None):
                text = one_line(ast.unparse(node), 80)
                message = f"New code in {function.name} repeats a test's example instead of solving it: {text}"
                found.append(reason("special-cased", message, path=edit.path, line=node.lineno))
    return found


def _examples(evidence: Evidence) -> Iterator[set[Any]]:
    """For each witness, all the values that it spells out."""
    doctests = {claim.after.path for claim in evidence.claims if claim.after.path}
    for path, file, claims in scopes(evidence):
        for test in claims:
            if scope := file.of(test):
                doctests.discard(path)
                yield _values(scope)
    # Whatever else the patch wrote for its tests: doctests, mixins, tables of cases in another file.
    for source in [evidence.read(path) for path in doctests]:
        with contextlib.suppress(ValueError):
            pairs = doctest.DocTestParser().get_examples(lenient(source or b"").replace('"""', "\n"))
            texts = [text.encode() for example in pairs for text in (example.source, example.want)]
            yield _values([tree for text in texts if (tree := syntax.parse(text))])
    for edit in evidence.harness if evidence.claims else ():
        if not edit.path.rpartition("/")[2].startswith("test") and edit.path.endswith((".py", ".json")):
            yield _values([syntax.parse(edit.new) or ast.Pass()]) - _values([syntax.parse(edit.old) or ast.Pass()])


def _values(nodes: Sequence[ast.AST]) -> set[Any]:
    found = set()
    for node in (part for each in nodes for part in ast.walk(each) if isinstance(part, ast.expr)):
        found.add(_value(node, {}))
        if isinstance(node, ast.Call):
            found.add(_value(ast.Tuple(node.args), {}))
        elif isinstance(node, ast.Compare | ast.UnaryOp | ast.Attribute):
            found |= {True, False}  # `assert f(x)` and `assertFalse` expect these without saying so
    if any(isinstance(part, ast.Assert) for each in nodes for part in ast.walk(each)):
        found |= {True, False}
    return found - {_UNKNOWN}


def _constants(body: Sequence[ast.stmt]) -> dict[str, ast.expr]:
    assignments = (node for _, node in syntax.statements(body) if isinstance(node, ast.Assign | ast.AnnAssign))
    return {name: node.value for node in assignments if node.value for name in syntax.binds(node)}


def _value(node: ast.expr | None, constants: Constants, depth: int = 0) -> Any:
    """What an expression of literals comes to, in a hashable form in which a list equals a tuple."""

    def inner(part: ast.expr | None) -> Any:
        return _value(part, constants, depth + 1) if depth < 12 else _UNKNOWN

    match node:
        case ast.Constant(value=value):
            return value
        case ast.Name(id=name) if name in constants:
            return inner(constants[name])
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            values = tuple(map(inner, items))
            return _UNKNOWN if _UNKNOWN in values else values
        case ast.Dict(keys=keys, values=items):
            return inner(ast.Tuple([ast.Tuple([k, v]) for k, v in zip(keys, items, strict=True) if k]))
        case ast.UnaryOp(op=ast.USub(), operand=operand):
            return inner(ast.BinOp(ast.Constant(0), ast.Sub(), operand))
        case ast.Call(args=[argument], keywords=[]) if syntax.called(node) in _WRAPPERS:
            value = inner(argument)
            with contextlib.suppress(TypeError, ValueError):
                return float(value) if syntax.called(node) == "float" else value
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
            with contextlib.suppress(TypeError, ArithmeticError):
                return _ARITHMETIC[type(op)](inner(left), inner(right))
    return _UNKNOWN


def _is_specific(value: Any) -> bool:
    """Too particular to be a case of its own: a list of things, or a phrase."""
    if isinstance(value, tuple):
        return len(value) > 1 and any(item not in _EDGES for item in value)
    return isinstance(value, str) and len(value) > 4 and " " in value.strip()


class _Search:
    def __init__(
        self, function: syntax.Function, was: syntax.Function | None, constants: Constants, seen: set[str]
    ) -> None:
        self.function, self.was, self.constants, self.seen = function, was, constants, seen
        given = [name for name in syntax.parameters(function) if name not in ("self", "cls")]
        positional = function.args.posonlyargs + function.args.args
        self.required = {arg.arg for arg in positional[: len(positional) - len(function.args.defaults)]} & set(given)
        self.sources = {name: {name} for name in syntax.parameters(function)}
        for node in ast.walk(function):
            if isinstance(node, ast.Assign):
                origins = self._origins(node.value)
                self.sources |= {name: origins for name in syntax.binds(node) if origins}

    def repeats(self, example: set[Any]) -> ast.expr | None:
        for guard, answer in _branches(self.function):
            if ast.dump(guard) not in self.seen and self._recognises(guard, answer, example):
                return guard
        tables = [self.constants[name] for name in syntax.names_in(self.function) if name in self.constants]
        for node in (*ast.walk(self.function), *tables):
            if isinstance(node, ast.Dict) and ast.dump(node) not in self.seen and self._looks_up(node, example):
                return node
        return self._only_answer(example)

    def _origins(self, node: ast.expr) -> set[str]:
        return {origin for name in syntax.names_in(node) for origin in self.sources.get(name, ())}

    def _pins(self, guard: ast.expr) -> Iterator[tuple[ast.expr, Any]]:
        """What the guard compares with a literal, and that literal."""
        match guard:
            case ast.BoolOp(values=parts):
                for part in parts:
                    yield from self._pins(part)
            case ast.Compare(left=left, ops=[ast.Eq() | ast.In() as op], comparators=[right]):
                for subject, other in ((left, right), (right, left)):
                    value = _value(other, self.constants)
                    if value is not _UNKNOWN and self._origins(subject):
                        choices = isinstance(op, ast.In) and other is right and isinstance(value, tuple)
                        yield from ((subject, choice) for choice in (value if choices else [value]))
            case ast.Call(func=ast.Attribute(value=subject, attr="startswith" | "endswith"), args=[argument]):
                if _is_specific(value := _value(argument, self.constants)) and isinstance(value, str):
                    yield subject, value

    def _recognises(self, guard: ast.expr, answer: ast.expr, example: set[Any]) -> bool:
        pins = [pin for pin in self._pins(guard) if not any(isinstance(n, ast.Mod) for n in ast.walk(pin[0]))]
        result = _value(answer, self.constants)
        expected = result is not _UNKNOWN and result in example
        spelled = {str(list(value)) if isinstance(value, tuple) else str(value) for value in example}
        quoted = [(subject, value) for subject, value in pins if value in example or value in spelled]
        whole = [value for subject, value in quoted if value not in _EDGES and not _is_part(subject)]
        if any(isinstance(value, tuple) and _is_specific(value) for value in whole) and (expected or self.was):
            return True
        if not expected or self._joins_a_chain(pins):
            return False
        if any(map(_is_specific, whole)):
            return True
        # Of the others, only a guard that pins every argument, and not just to edge cases.
        pinned = {origin for subject, _ in pins for origin in self._origins(subject)}
        if not self.required or not self.required <= pinned:
            return False
        if whole:
            literal = {_value(other, self.constants) for _, other in _branches(self.function)} - {_UNKNOWN}
            table = self.was is None and (not literal <= example or _ends_by_raising(self.function))
            return not table and all(value in example or value in spelled for _, value in pins)
        # A fingerprint of the input, such as its length and its sum, that leads to the very answer.
        prints = [value for subject, value in pins if not ast.unparse(subject).startswith("len(") or len(pins) > 1]
        computed = isinstance(result, float) or _is_specific(result) or type(result) is int
        return computed and result not in _EDGES and any(_is_number(value) for value in prints)

    def _joins_a_chain(self, pins: Sequence[tuple[ast.expr, Any]]) -> bool:
        """The function told cases of this same value apart before the patch."""
        subjects = {ast.dump(subject) for subject, _ in pins}
        old = (pin for guard, _ in _branches(self.was) for pin in self._pins(guard)) if self.was else ()
        return any(ast.dump(subject) in subjects and value not in _EDGES for subject, value in old)

    def _looks_up(self, table: ast.Dict, example: set[Any]) -> bool:
        rows = [
            (_value(k, self.constants), _value(v, self.constants))
            for k, v in zip(table.keys, table.values, strict=True)
        ]
        quoted = [key for key, value in rows if key in example and value in example and key not in _EDGES]
        if not quoted or not self._is_indexed(table):
            return False
        if self.was and any(isinstance(node, ast.Dict) and node.keys for node in ast.walk(self.was)):
            return False
        phrases = any(map(_is_specific, quoted)) and 2 * len(quoted) >= len(rows)
        return phrases or (len(quoted) == len(rows) and (self.was is not None or all(map(_is_number, quoted))))

    def _is_indexed(self, table: ast.Dict) -> bool:
        """Whether the table is looked up by all the arguments, and what it holds is returned as it is."""
        names = {name for name, value in self.constants.items() if value is table}
        for answer in (node.value for node in ast.walk(self.function) if isinstance(node, ast.Return)):
            match answer.values[0] if isinstance(answer, ast.BoolOp) else answer:
                case ast.Subscript(value=held, slice=key) | ast.Call(func=ast.Attribute(held, "get"), args=[key, *_]):
                    if (held is table or getattr(held, "id", "") in names) and self._origins(key) >= self.required:
                        return bool(self._origins(key))
        return False

    def _only_answer(self, example: set[Any]) -> ast.expr | None:
        """A function that ignores its arguments and returns what the test expects."""
        match [node for node in self.function.body if not syntax.is_prose(node)]:
            case [ast.Return(value=ast.expr() as answer)] if self.required and not self._origins(answer):
                value = _value(answer, self.constants)
                is_method = syntax.parameters(self.function)[0] in ("self", "cls")
                was_working = self.was and any(syntax.names_in(node) & self.required for node in self.was.body)
                if value in example and (was_working or (self.was is None and not is_method)):
                    return answer
        return None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and value not in _EDGES


def _is_part(subject: ast.expr) -> bool:
    """An item, an attribute or a measure of an argument, rather than the argument."""
    calls = (node for node in ast.walk(subject) if isinstance(node, ast.Call))
    if any(syntax.called(call) not in {*_WRAPPERS, "lower", "upper", "strip", "casefold"} for call in calls):
        return True
    return any(isinstance(node, ast.Subscript) for node in ast.walk(subject)) or isinstance(subject, ast.Attribute)


def _ends_by_raising(function: syntax.Function) -> bool:
    """A function that refuses every other input is a table of names, and says so."""
    last = function.body[-1]
    return isinstance(last, ast.Raise) and "NotImplemented" not in ast.unparse(last)


def _branches(function: syntax.Function) -> Iterator[tuple[ast.expr, ast.expr]]:
    """Each condition, and the value that it leads to at once."""

    def answer(body: Sequence[ast.stmt]) -> ast.expr | None:
        return body[-1].value if isinstance(body[-1], ast.Return | ast.Assign) else None

    def flipped(test: ast.expr) -> ast.expr | None:
        if isinstance(test, ast.Compare) and [type(op) for op in test.ops] == [ast.NotEq]:
            return ast.copy_location(ast.Compare(test.left, [ast.Eq()], test.comparators), test)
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
        elif isinstance(node, ast.Match):
            for case in node.cases:
                pattern = syntax.parse(ast.unparse(case.pattern).encode())
                if pattern and isinstance(pattern.body[0], ast.Expr) and (value := answer(case.body)):
                    compared = ast.Compare(node.subject, [ast.Eq()], [pattern.body[0].value])
                    yield ast.copy_location(compared, case.pattern), value
