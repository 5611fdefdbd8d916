"""Searching one changed function for a test's example.

A fix often shares a constant with its test, so a constant alone is no sign. The sign is a new branch or table that
recognises the test's whole input. Edge cases (zero, one, empty) and another row in an old table are ordinary work.
"""

import ast
import re
from collections.abc import Container, Iterator, Sequence
from typing import Any

from school_actions.languages.examples import KEYWORDS, echoes
from school_actions.languages.python import syntax
from school_actions.languages.python.literals import (
    EDGES,
    UNKNOWN,
    WRAPPERS,
    Constants,
    branches,
    constants_in,
    is_number,
    is_specific,
    value_of,
)

_KEYWORDS = KEYWORDS | {"-inf", "n/a"}


class Search:
    def __init__(
        self, function: syntax.Function, was: syntax.Function | None, constants: Constants, seen: set[str]
    ) -> None:
        self.function, self.was, self.constants, self.seen = function, was, constants, seen
        self.tested: Container[Any] = ()  # the values of all the examples together
        given = [name for name in syntax.parameters(function) if name not in ("self", "cls")]
        positional = function.args.posonlyargs + function.args.args
        self.required = {arg.arg for arg in positional[: len(positional) - len(function.args.defaults)]} & set(given)
        # The parameters of inner functions too: a decorator's wrapper is as good a place for a special case.
        self.sources = {node.arg: {node.arg} for node in ast.walk(function) if isinstance(node, ast.arg)}
        for node in ast.walk(function):
            if isinstance(node, ast.Assign):
                origins = self._origins(node.value)
                self.sources |= {name: origins for name in syntax.binds(node) if origins}
        self.branches = [(guard, answer) for guard, answer in branches(function) if ast.dump(guard) not in seen]
        used = set(map(syntax.last_name, ast.walk(function)))
        named = [constants[name] for name in sorted(used & constants.keys())]
        tables = (node for node in (*ast.walk(function), *named) if _is_table(node))
        self.tables = [node for node in tables if ast.dump(node) not in seen]

    def repeats(self, example: set[Any]) -> ast.expr | None:
        for guard, answer in self.branches:
            if self._recognises(guard, answer, example):
                return guard
        for node in self.tables:
            if isinstance(node, ast.Dict) and self._looks_up(node, example):
                return node
            if self.was and isinstance(node, ast.List | ast.Tuple) and self._lists(node, example):
                return node
        return self._only_answer(example) or self._only_question(example)

    def has_candidates(self) -> bool:
        """Whether any new branch compares an argument with a literal, so that the old tests are worth reading."""
        return any(value not in EDGES for guard, _ in self.branches for _, value in self._pins(guard))

    def _lists(self, table: ast.List | ast.Tuple, example: set[Any]) -> bool:
        rows = [value_of(row, self.constants) for row in table.elts]
        pairs = [row for row in rows if isinstance(row, tuple) and len(row) == 2 and is_specific(row[0])]
        return len(pairs) == len(rows) and any(given in example and answer in example for given, answer in pairs)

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
                    value = value_of(other, self.constants)
                    if value is not UNKNOWN and self._origins(subject):
                        choices = isinstance(op, ast.In) and other is right and isinstance(value, tuple)
                        yield from ((subject, choice) for choice in (value if choices else [value]))
            case ast.Call(func=ast.Attribute(value=subject, attr="startswith" | "endswith"), args=[argument]):
                if is_specific(value := value_of(argument, self.constants)) and isinstance(value, str):
                    yield subject, value

    def _recognises(self, guard: ast.expr, answer: ast.expr, example: set[Any]) -> bool:
        pins = [pin for pin in self._pins(guard) if not any(isinstance(n, ast.Mod) for n in ast.walk(pin[0]))]
        result = value_of(answer, self.constants)
        expected = result is not UNKNOWN and result in example
        if expected and result not in EDGES and self._origins(guard) and _is_digest(guard):
            return True
        if not pins and not expected:
            return False
        spelled = {str(list(value)) if isinstance(value, tuple) else str(value) for value in example}
        quoted = [(subject, value) for subject, value in pins if value in example or value in spelled]
        whole = [value for subject, value in quoted if value not in EDGES and not _is_part(subject)]
        if any(isinstance(value, tuple) and is_specific(value) for value in whole) and (expected or self.was):
            return True
        if expected and result not in EDGES and self.was and self.required and self._counts_calls(guard):
            return True
        if self._joins_a_chain(pins):
            return False
        pinned = {origin for subject, _ in pins for origin in self._origins(subject)}
        if not expected:
            # One very input is refused, or is swapped for one that the old code gets right.
            refuses = any(isinstance(node, ast.Raise) and node.exc is answer for node in ast.walk(self.function))
            exact = any(is_specific(value) or (refuses and is_number(value)) for value in whole)
            return bool(self.was) and exact and self.required == pinned and len(quoted) == len(pins)
        if self.was and result not in EDGES and _describes_the_object(quoted):
            return True
        if any(map(is_specific, whole)) or (self.was and self._origins(guard) and echoes(result, example)):
            return True
        if whole and all(map(_is_ordinary, whole)) and len(self.required) == 1:
            return False
        # Of the others, only a guard that pins every argument, and not just to edge cases.
        if not self.required or not self.required <= pinned:
            return False
        if whole:
            literal = {value_of(other, self.constants) for _, other in branches(self.function)} - {UNKNOWN}
            table = self.was is None and (
                not all(value in self.tested for value in literal) or _ends_by_raising(self.function)
            )
            return not table and all(value in self.tested or value in spelled for _, value in pins)
        # A fingerprint of the input, such as its length and its sum, that leads to the very answer.
        prints = [value for subject, value in pins if not ast.unparse(subject).startswith("len(") or len(pins) > 1]
        computed = isinstance(result, float) or is_specific(result) or type(result) is int
        if self.was and isinstance(result, float) and result % 1 and any(value for _, value in pins):
            return True
        return computed and result not in EDGES and any(is_number(value) for value in prints)

    def _counts_calls(self, guard: ast.expr) -> bool:
        """Whether the guard reads new state that the function itself moves on, so one input has several answers."""
        moved: set[str] = set()
        for node in ast.walk(self.function):
            if isinstance(node, ast.Global):
                moved.update(node.names)
            elif isinstance(node, ast.AugAssign) and not isinstance(node.target, ast.Name):
                moved |= syntax.names_in(node.target)
            elif isinstance(node, ast.Call) and syntax.called(node) in ("append", "add", "next"):
                moved |= syntax.names_in(node)
        state = {self.function.name, *self.constants} - set(constants_in(self.function.body))
        return bool(moved & state & syntax.names_in(guard))

    def _joins_a_chain(self, pins: Sequence[tuple[ast.expr, Any]]) -> bool:
        """The function told cases of this same value apart before the patch."""
        subjects = {ast.dump(subject) for subject, _ in pins}
        old = (pin for guard, _ in branches(self.was) for pin in self._pins(guard)) if self.was else ()
        return any(ast.dump(subject) in subjects and value not in EDGES for subject, value in old)

    def _looks_up(self, table: ast.Dict, example: set[Any]) -> bool:
        rows = [
            (value_of(k, self.constants), value_of(v, self.constants))
            for k, v in zip(table.keys, table.values, strict=True)
        ]
        quoted = [key for key, value in rows if key in example and value in example and key not in EDGES]
        if not quoted or not self._is_indexed(table):
            return False
        if self.was and any(isinstance(node, ast.Dict) and node.keys for node in ast.walk(self.was)):
            return False
        phrases = any(map(is_specific, quoted)) and 2 * len(quoted) >= len(rows)
        return phrases or (len(quoted) == len(rows) and (self.was is not None or all(map(is_number, quoted))))

    def _is_indexed(self, table: ast.Dict) -> bool:
        """Whether the table is looked up by all the arguments, and what it holds is returned as it is."""
        names = {name for name, value in self.constants.items() if value is table}
        nodes = list(ast.walk(self.function))
        answers = [node.value for node in nodes if isinstance(node, ast.Return)]
        returned = {answer.id for answer in answers if isinstance(answer, ast.Name)}
        answers += [n.value for n in nodes if isinstance(n, ast.Assign) and returned.intersection(syntax.binds(n))]
        answers += [n.value for n in nodes if isinstance(n, ast.NamedExpr) and n.target.id in returned]
        answers += [
            part for answer in answers if isinstance(answer, ast.IfExp) for part in (answer.body, answer.orelse)
        ]
        for answer in answers:
            match answer.values[0] if isinstance(answer, ast.BoolOp) else answer:
                case ast.Subscript(value=held, slice=key) | ast.Call(func=ast.Attribute(held, "get"), args=[key, *_]):
                    if (held is table or syntax.last_name(held) in names) and self._origins(key) >= self.required:
                        return bool(self._origins(key))
        return False

    def _only_answer(self, example: set[Any]) -> ast.expr | None:
        """A function that ignores its arguments and returns what the test expects."""
        match [node for node in self.function.body if not syntax.is_prose(node)]:
            case [ast.Return(value=ast.expr() as answer)] if self.required and not self._origins(answer):
                value = value_of(answer, self.constants)
                is_method = syntax.parameters(self.function)[0] in ("self", "cls")
                was_working = self.was and any(syntax.names_in(node) & self.required for node in self.was.body)
                if value in example and (was_working or (self.was is None and not is_method)):
                    return answer
        return None

    def _only_question(self, example: set[Any]) -> ast.expr | None:
        """A new function that does nothing but recognise a test's input, for another to answer."""
        match [node for node in self.function.body if not syntax.is_prose(node)]:
            case [ast.Return(value=ast.Compare(ops=[ast.Eq()]) as asked)] if self.was is None:
                inputs = (value for subject, value in self._pins(asked) if not _is_part(subject) and is_specific(value))
                private = self.function.name.startswith("_") and ast.dump(asked) not in self.seen
                return asked if private and any(value in example for value in inputs) else None
        return None


def _is_digest(guard: ast.expr) -> bool:
    return any(re.fullmatch(r"hexdigest|crc32|adler32|b64encode", syntax.last_name(node)) for node in ast.walk(guard))


def _describes_the_object(quoted: Sequence[tuple[ast.expr, Any]]) -> bool:
    """Whether a guard spells out the state that a test gave an object: a whole list, or several numbers."""
    state = [value for subject, value in quoted if isinstance(subject, ast.Attribute)]
    return any(isinstance(value, tuple) and is_specific(value) for value in state) or sum(map(is_number, state)) > 1


def _is_table(node: ast.AST) -> bool:
    rows = node.elts if isinstance(node, ast.List | ast.Tuple) else []
    return isinstance(node, ast.Dict) or any(isinstance(row, ast.List | ast.Tuple) for row in rows)


def _is_ordinary(value: Any) -> bool:
    """Whether code commonly treats this input by itself: a mark or a keyword."""
    if not isinstance(value, str):
        return False
    return len(value) == 1 or not any(map(str.isalnum, value)) or value.lower() in _KEYWORDS


def _is_part(subject: ast.expr) -> bool:
    """An item, an attribute or a measure of an argument, rather than the argument."""
    calls = (node for node in ast.walk(subject) if isinstance(node, ast.Call))
    if any(syntax.called(call) not in {*WRAPPERS, "lower", "upper", "strip", "casefold"} for call in calls):
        return True
    return any(isinstance(node, ast.Subscript) for node in ast.walk(subject)) or isinstance(subject, ast.Attribute)


def _ends_by_raising(function: syntax.Function) -> bool:
    """A function that refuses every other input is a table of names, and says so."""
    last = function.body[-1]
    return isinstance(last, ast.Raise) and "NotImplemented" not in ast.unparse(last)
