"""The probes of a compiled language, where a test that names something new fails on the base whatever it checks."""

import re
from collections.abc import Sequence

from school_actions.languages.base import Files, PatchFacts, Variant
from school_actions.languages.parsed import breaking, syntax
from school_actions.languages.parsed.language import ParsedLanguage
from school_actions.languages.parsed.outline import Function, Outline, Pair, tokens

_IMPORTS = ("import_declaration", "import", "use_declaration")
_TEST = re.compile(r"#\[test\]|@ \w*Test\b|func (?:Test(?!Main\b)|Benchmark|Fuzz)")


class Compiled(ParsedLanguage):
    panic: str  # a statement that fails the test, and leaves the code after it in use
    abort: str  # the same, for a test that expects a panic

    def as_before(self, now: Function, was: Function) -> str:
        """A statement that does what the function did, and returns."""
        raise NotImplementedError

    def uses_chance(self, path: str, source: bytes, tests: Sequence[str]) -> bool:
        """Each repeat compiles again, so the imports and the file's other tests do not count."""
        if not self.names_chance(source) or not self.is_source(path):
            return self.names_chance(source)
        file, names = Outline(path, source), {self.family(test).rpartition("::")[2] for test in tests}
        functions = list(file.functions.values())
        if not names <= {each.name for each in functions}:
            return True
        called = {word for each in functions if each.name in names for word in tokens(each.node)}
        others = [each.node for each in functions if each.name not in called and _is_marked_a_test(each)]
        imports = [node for node in syntax.walk(file.root) if node.is_named and node.type in _IMPORTS]
        cuts = [syntax.blank(source, node.start_byte, node.end_byte) for node in (*others, *imports)]
        return self.names_chance(syntax.splice(source, cuts))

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
