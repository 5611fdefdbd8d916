"""The values that source spells out, and the branches that lead to them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tree_sitter import Node

from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.outline import COMMENTS, FUNCTIONS, NUMBERS, STRINGS
from school_actions.languages.parsed.syntax import field, text

Value = str | float
_NUMBER = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?")
_CASES = {"switch_case", "expression_case", "match_arm", "case_clause", "switch_rule", "switch_block_statement_group"}
_BLOCKS = {"block", "statement_block", "statement_list", "expression_statement", "else_clause", "expression_list"}
_RETURNS = {"return_statement", "return_expression", "parenthesized_expression"}
# Names that only wrap a value or give its type.
_WRAPPERS = {"Some", "Ok", "String", "from", "vec", "JSON", "Number", "BigInt", "Promise", "float64", "int", "int64"}
_WRAPPERS |= {"Map", "HashMap", "BTreeMap", "Object", "list", "tuple"}


def values_in(node: Node, constants: Mapping[str, Node] | None = None) -> list[Value]:
    """Numbers lose their sign and their type, since a test and its code may spell those differently."""
    found: list[Value] = []
    for each in syntax.walk(node, lambda each: each.type not in STRINGS and each.type not in COMMENTS):
        if each.type in STRINGS:
            found.append(re.sub(r"""(?s)^[br]*#*(["'`])(.*)\1#*$""", r"\2", text(each)))
        elif each.type == "regex_pattern" and (exact := re.fullmatch(r"\^(.*)\$", text(each))):
            found.append(exact[1].replace("\\", ""))
        elif each.type in NUMBERS and (number := _NUMBER.match(text(each))):
            found.append(float(number[0].replace("_", "")))
        elif constants and each.type == "identifier" and text(each) in constants:
            found += values_in(constants[text(each)])
    return found


def numbers_in(value: Value) -> list[Value]:
    """Of an input that code compares in printed form, such as "[1,2]"."""
    printed = isinstance(value, str) and re.fullmatch(r"[\d\s,.\[\]()-]+", value)
    return [float(number) for number in _NUMBER.findall(str(value))] if printed else []


def names_in(node: Node) -> set[str]:
    return {text(each) for each in syntax.walk(node) if each.type == "identifier"}


def is_fixed(node: Node, constants: Mapping[str, Node]) -> bool:
    return not names_in(node) - _WRAPPERS - constants.keys()


@dataclass(frozen=True)
class Branch:
    at: Node
    pins: tuple[tuple[Node, Node], ...]  # each subject, and what it must equal
    answer: Node
    chained: bool = False  # a case of a switch


def branches(body: Node, constants: Mapping[str, Node]) -> Iterator[Branch]:
    """Each condition, what it pins to a fixed value, and what it leads to at once."""
    for node in syntax.walk(body, lambda node: node.type not in FUNCTIONS):
        guard, then = node.child_by_field_name("condition"), node.child_by_field_name("consequence")
        if node.type == "conditional_expression" and node.named_child_count == 3 and not guard:
            then, guard, _ = node.named_children
        if guard and not then and node.type in ("if_expression", "when_entry"):  # a grammar that gives it no name
            then = guard.next_named_sibling
        if guard and then and node.type == "when_entry" and node.parent and is_fixed(guard, constants):
            if answer := _answer(then):
                yield Branch(guard, ((node.parent.named_children[0], guard),), answer, chained=True)
        elif guard and then:
            pins = tuple(_pins(guard, constants))
            while (inner := _last(then)) and (more := inner.child_by_field_name("condition")):
                pins += tuple(_pins(more, constants))
                then = inner.child_by_field_name("consequence") or more
            if answer := _answer(then):
                yield Branch(guard, pins, answer)
        elif node.type in _CASES and node.named_child_count > 1 and node.parent:
            label, switch = (
                node.named_children[0],
                node.parent if node.type == "expression_case" else node.parent.parent,
            )
            subjects = (switch.child_by_field_name(name) for name in ("value", "condition", "subject") if switch)
            subject = next(filter(None, subjects), None)
            pins = ((subject, label),) if subject and values_in(label) else tuple(_pins(label, constants))
            if pins and (answer := _answer(node.named_children[-1])):
                yield Branch(label, pins, answer, chained=True)


def _last(node: Node) -> Node | None:
    while node.type in _BLOCKS:
        parts = [child for child in node.named_children if child.type not in COMMENTS]
        if not parts:
            return None
        node = parts[0 if node.type == "expression_list" else -1]
    return node


def _answer(block: Node) -> Node | None:
    node = _last(block)
    if node and node.type in _RETURNS:
        return node.named_children[0] if node.named_children else None
    if node and node.type in ("assignment_expression", "assignment_statement", "assignment"):
        return node.child_by_field_name("right")
    return node if node and not node.type.endswith("_statement") else None


def only_answer(body: Node) -> Node | None:
    """What a function returns, if that is all that it does."""
    lists = [child for child in body.named_children if child.type == "statement_list"]
    parts = [child for child in (lists[0] if lists else body).named_children if child.type not in COMMENTS]
    return _answer(body) if len(parts) <= 1 or body.type not in _BLOCKS else None


def _pins(guard: Node, constants: Mapping[str, Node]) -> Iterator[tuple[Node, Node]]:
    for node in syntax.walk(guard):
        sides: list[Node | None] = []
        if node.type == "binary_expression" and field(node, "operator") in ("==", "==="):
            sides = [node.child_by_field_name("left"), node.child_by_field_name("right")]
        elif node.type == "comparison_operator" and field(node, "operators") in ("==", "in"):
            sides = [*node.named_children]
        elif node.type == "let_condition":
            sides = [node.child_by_field_name("value"), node.child_by_field_name("pattern")]
        elif node.type == "method_invocation" and re.match(r"equals|startsWith|contains", field(node, "name")):
            sides = [node.child_by_field_name("object"), *node.named_children[-1].named_children][-2:]
        elif node.type == "call_expression" and (arguments := node.child_by_field_name("arguments")):
            callee = node.child_by_field_name("function")
            if re.search(r"(?i)(?:equal|\.eq|starts_?with|hasprefix|includes|contains|/\.test)$", text(callee)):
                sides = [callee, *arguments.named_children][-2:]
        if len(sides) == 2 and sides[0] and sides[1]:
            for subject, other in ((sides[0], sides[1]), (sides[1], sides[0])):
                if is_fixed(other, constants) and values_in(other, constants) and not is_fixed(subject, constants):
                    yield subject, other
