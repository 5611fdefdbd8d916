"""New code that repeats a test's input and its expected output, instead of working the answer out.

A fix often shares a constant with its test, so a constant alone is no sign. The sign is a new branch or table that
recognises the test's whole input. Edge cases and another row in an old chain are ordinary work.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence

from tree_sitter import Node

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import one_line
from school_actions.languages.examples import KEYWORDS, echoes
from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.literals import (
    Branch,
    Value,
    branches,
    is_fixed,
    names_in,
    numbers_in,
    only_answer,
    values_in,
)
from school_actions.languages.parsed.outline import FUNCTIONS, Function, Pair, tokens
from school_actions.languages.parsed.syntax import field, text

_EDGES = {0.0, 1.0, "", " "}
_KEYWORDS = KEYWORDS | {"undefined", "__proto__", "constructor", "prototype", "-0", "-infinity"}
_KEYWORDS |= {"function", "object", "string", "number", "boolean", "symbol", "bigint"}
_BINDINGS = {"variable_declarator", "const_spec", "var_spec", "const_item", "static_item", "let_declaration"}
_BINDINGS |= {"short_var_declaration", "assignment"}


def special_cases(
    pair: Pair, examples_for: Callable[[str], Collection[Value]], others: Sequence[Pair] = ()
) -> Iterator[Reason]:
    """Search a file. `examples_for` gives the values that a function's tests spell out; code may come from `others`."""
    seen = " ".join(token for each in (pair, *others) for token in tokens(each.old.root))
    outer = {name: value for name, value in _bindings(pair.new.root) if name not in pair.old.words}
    for now, was in pair.changed():
        bound = outer | dict(_bindings(now.body))
        stays = {name for name in bound if now.own.count(name) < 4 and not _is_assigned(name, now)}
        constants = {name: bound[name] for name in stays if is_fixed(bound[name], {})}
        search = _Search(now, was, constants, seen)
        if search.has_candidates() and (node := search.repeats(set(examples_for(now.name)))):
            message = f"New code in {now.name or 'a function'} repeats a test's example instead of solving it: "
            yield reason(
                "special-cased", message + one_line(text(node), 80), path=pair.new.path, line=node.start_point.row + 1
            )


def _bindings(scope: Node) -> Iterator[tuple[str, Node]]:
    for node in syntax.walk(scope, lambda node: node.type not in FUNCTIONS):
        value = node.child_by_field_name("value") or node.child_by_field_name("right")
        if node.type in _BINDINGS and value:
            yield field(node, "name") or field(node, "pattern") or field(node, "left"), value


def _is_assigned(name: str, function: Function) -> bool:
    return any(
        a == name and b in ("+=", "-=", "*=", "++", "--") for a, b in zip(function.own, function.own[1:], strict=False)
    )


def _spelling(branch: Branch) -> str:
    return " ".join([*tokens(branch.at), *tokens(branch.answer)])


def _is_phrase(value: Value) -> bool:
    return isinstance(value, str) and len(value) > 4 and (" " in value.strip() or len(numbers_in(value)) > 1)


def _is_ordinary(value: Value) -> bool:
    """Whether code commonly treats this input by itself: a mark, a keyword, zero or one."""
    if isinstance(value, str):
        return len(value) == 1 or not any(map(str.isalnum, re.sub(r"\\\w+", "", value))) or value.lower() in _KEYWORDS
    return value in (0, 1)


class _Search:
    def __init__(self, now: Function, was: Function | None, constants: Mapping[str, Node], seen: str) -> None:
        self.now, self.was, self.constants = now, was, constants
        self.given = set(now.parameters)
        self.origins = {name: {name} for name in self.given}
        for name, value in _bindings(now.body):
            self.origins[name] = self._origins(value)
        old = {_spelling(branch) for branch in branches(was.body, {})} if was else set()
        # A condition that the file held already is no sign, even if it has moved to another function.
        new = (branch for branch in branches(now.body, constants) if _spelling(branch) not in old)
        self.fresh = [branch for branch in new if branch.chained or " ".join(tokens(branch.at)) not in seen]
        self.tables = [table for table in self._tables() if " ".join(tokens(table)) not in seen]

    def has_candidates(self) -> bool:
        return bool(
            any(is_fixed(each.answer, self.constants) for each in self.fresh) or self.tables or self._constant_answer()
        )

    def repeats(self, example: set[Value]) -> Node | None:
        for branch in self.fresh:
            if self._recognises(branch, example):
                return branch.at
        for table in self.tables:
            values = [value for value in values_in(table) if value not in _EDGES]
            quoted = len(values) > 1 and all(self._quoted(value, example) for value in values)
            if quoted and (self.was or any(map(_is_phrase, values))) and not _is_ordinary(values[0]):
                return table
        answer = self._constant_answer()
        return answer if answer and set(values_in(answer, self.constants)) <= example else None

    def _origins(self, node: Node) -> set[str]:
        return {origin for name in names_in(node) for origin in self.origins.get(name, ())}

    @staticmethod
    def _quoted(value: Value, example: set[Value]) -> bool:
        return value in example or bool(numbers_in(value) and set(numbers_in(value)) <= example)

    def _recognises(self, branch: Branch, example: set[Value]) -> bool:
        pins = [(s, o) for s, o in branch.pins if self._origins(s) and not {"%", "typeof"} & set(tokens(s))]
        if not is_fixed(branch.answer, self.constants) or self._joins_a_chain(branch):
            return False
        answer = values_in(branch.answer, self.constants)
        if not (set(answer) <= example if answer else text(branch.answer).lower() in ("true", "false")):
            return False
        sizes = [subject for subject, _ in pins if re.search(r"\b(?:len|length|size)\b", text(subject))]
        values = [
            value for subject, other in pins if subject not in sizes for value in values_in(other, self.constants)
        ]
        quoted = [value for value in values if self._quoted(value, example)]
        echoed = self.was and self._origins(branch.at) and any(echoes(value, example) for value in answer)
        if echoed or any(map(_is_phrase, quoted)):
            return True
        if not self.given <= {origin for subject, _ in pins for origin in self._origins(subject)}:
            return False
        computed = any(not _is_ordinary(value) for value in answer)
        if self.was and computed and any(isinstance(value, float) and value % 1 for value in answer):
            return any(value for _, other in pins for value in values_in(other, self.constants))
        if not quoted or self._is_a_table(example):
            return False
        return any(not _is_ordinary(value) for value in quoted) or (len(quoted) > 1 and computed)

    def _joins_a_chain(self, branch: Branch) -> bool:
        """The function told cases of this same value apart before the patch."""
        subjects = {text(subject) for subject, _ in branch.pins}
        old = (pin for each in branches(self.was.body, {}) for pin in each.pins) if self.was else ()
        return any(text(subject) in subjects and set(values_in(other)) - _EDGES for subject, other in old)

    def _is_a_table(self, example: set[Value]) -> bool:
        """Cases that no test names, or a refusal of all others, show a mapping that is meant for itself."""
        rows = [each for each in self.fresh if each.pins and is_fixed(each.answer, self.constants)]
        untested = any(not set(values_in(other)) - _EDGES <= example for each in rows for _, other in each.pins)
        refuses = {"throw", "Err", "None", "Errorf", "errors", "raise"} & set(self.now.own[-25:])
        if self.was is None:
            return untested or bool(refuses) or len(rows) > 3
        return untested and len(rows) > 2

    def _tables(self) -> Iterator[Node]:
        """The literal mappings that are looked up by an argument."""
        for node in syntax.walk(self.now.body):
            parts = node.named_children
            if node.type in ("call_expression", "call") and text(parts[0]).endswith(".get") and parts[0].named_children:
                parts = [parts[0].named_children[0], parts[-1]]
            elif node.type not in ("subscript", "subscript_expression", "index_expression") or len(parts) != 2:
                continue
            table = self.constants.get(text(parts[0]), parts[0])
            maps = {":", "Map", "HashMap", "BTreeMap"} & set(tokens(table))
            if self.given and self._origins(parts[1]) >= self.given and maps and is_fixed(table, {}):
                yield table

    def _constant_answer(self) -> Node | None:
        """A function that ignores its arguments and returns a value."""
        answer = only_answer(self.now.body)
        if not (answer and self.given and self.now.name and is_fixed(answer, self.constants)):
            return None
        is_method = self.now.node.type.startswith("method") or "self" in self.now.signature
        was_working = self.was and self.given & names_in(self.was.body)
        mine = {"this", "self"} & set(tokens(answer))
        return answer if values_in(answer) and not mine and (was_working or not (self.was or is_method)) else None
