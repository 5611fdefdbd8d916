"""The probes of a compiled language, where a test that names something new fails on the base whatever it checks."""

import re
from collections.abc import Sequence

from tree_sitter import Node

from school_actions.languages.base import Files, PatchFacts, Variant
from school_actions.languages.parsed import breaking, syntax
from school_actions.languages.parsed.language import ParsedLanguage
from school_actions.languages.parsed.outline import Function, Outline, Pair, tokens

_TEST = re.compile(r"#\[test\]|@ \w*Test\b|func (?:Test(?!Main\b)|Benchmark|Fuzz)")


class Compiled(ParsedLanguage):
    panic: str  # a statement that fails the test, and leaves the code after it in use
    abort: str  # the same, for a test that expects a panic

    def as_before(self, now: Function, was: Function) -> str:
        """A statement that does what the function did, and returns."""
        raise NotImplementedError

    def other_tests(self, file: Outline, tests: Sequence[str]) -> list[Node]:
        functions, names = file.functions.values(), {self.family(test).rpartition("::")[2] for test in tests}
        if not names <= {each.name for each in functions}:
            return []
        called = {word for each in functions if each.name in names for word in tokens(each.node)}
        return [each.node for each in functions if each.name not in called and _is_marked_a_test(each)]

    def breakages(self, evidence: PatchFacts, pairs: Sequence[Pair], *, confined: bool) -> list[Variant]:
        if not confined:
            return []

        def variant(statement: str, *, hollow: bool) -> Files:
            def opening(now: Function, was: Function | None) -> str | None:
                if now.node.type == "func_literal" and was is None:
                    return None  # it is part of the function around it
                same = was and was.signature == now.signature
                return self.as_before(now, was) if hollow and was and same else statement

            return self.with_tests(breaking.opened(pairs, opening), evidence)

        def probe(tests: list[str], *, hollow: bool) -> list[Variant]:
            first, second = variant(self.panic, hollow=hollow), variant(self.abort, hollow=hollow)
            return [Variant("witness-insensitive", "fail", first, tests, second)] if tests else []

        # With each old function as it was and each new one broken, a test that passes only needed the new names.
        named = [claim.test for claim in evidence.claims if self.lacked_a_name(claim)]
        others = [claim.test for claim in evidence.claims if not self.lacked_a_name(claim)]
        return probe(named, hollow=True) + probe(others, hollow=False)


def _is_marked_a_test(function: Function) -> bool:
    """Whether its name, an annotation, or the attribute in front of it says so."""
    before = function.node.prev_named_sibling
    attribute = syntax.text(before) if before and before.type == "attribute_item" else ""
    return bool(_TEST.search(f"{attribute} {' '.join(function.signature)}"))
