"""What a witness's own text shows: that it reads the changed source, or that it checks nothing."""

import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from school_actions.languages.parsed import syntax
from school_actions.languages.parsed.literals import values_in
from school_actions.languages.parsed.outline import body_of, tokens
from school_actions.languages.parsed.syntax import field, text

_READS = {"readFileSync", "readFile", "ReadFile", "ParseFile", "read_to_string", "include_str", "include_bytes"}
_READS |= {"readString", "readAllLines", "readAllBytes", "readText", "readLines"}
_CHECKS = re.compile(
    r"(?i)assert|expect|should|require\.|\bmust|unwrap|panic|throw|unreachable|\?\s*[;.)]|\bdone\(\w|reject"
    r"|\b\w+\.(?:errorf?|fatalf?|fail\w*|ok|not\w*|is\w*|true|false|\w*equals?|same|match\w*|has\w*|type)\("
    r"|\((?:t|tb|b)\s*[,)]|// *(?:unordered )?output:"
)
_ALWAYS = re.compile(r"(?:\w+\.)?(?:assert!?|assertTrue|ok)\((?:true|1)(?:,[^()]*)?\)|expect\((\w+)\)\.to\w+\(\1\)")


def reads_source(test: Node, sources: Collection[str]) -> bool:
    """`sources` are the names of the changed source files."""
    named = {value.rpartition("/")[2] for value in values_in(test) if isinstance(value, str)}
    return bool(_READS.intersection(tokens(test)) and named.intersection(sources))


def checks_nothing(test: Node, helpers: Collection[str]) -> bool:
    """Whether no check is left once those that cannot fail are taken out. A helper may hold checks of its own."""
    body = body_of(test) or test
    edits = [(node.start_byte - body.start_byte, node.end_byte - body.start_byte, b"") for node in _idle(body)]
    left = syntax.splice(body.text or b"", edits).decode(errors="replace")
    calls = set(re.findall(r"([\w$]+)!?\(", left))
    return not _CHECKS.search(_ALWAYS.sub("", left)) and not calls.intersection(helpers)


def _idle(body: Node) -> Iterator[Node]:
    """The checks that compare a thing with itself."""
    for node in syntax.walk(body):
        if node.type == "if_statement" and (guard := node.child_by_field_name("condition")):
            if field(guard, "operator") == "!=" and field(guard, "left") == field(guard, "right"):
                yield node
        elif node.type in ("call_expression", "macro_invocation", "method_invocation"):
            call = re.fullmatch(r"(?s)(?:[\w.]*(?:[eE]quals?|_eq!)\((.*)\)|expect\((.*)\)\.to\w+\((.*)\))", text(node))
            both = "".join((call[1] or f"{call[2]},{call[3]}").split()) if call else ""
            if both and both[: len(both) // 2 + 1] == both[len(both) // 2 + 1 :] + ",":
                yield node
