"""The probes of a compiled language, where a test that names something new fails on the base whatever it checks."""

from collections.abc import Sequence

from school_actions.languages.base import Files, PatchFacts, Variant
from school_actions.languages.parsed import breaking
from school_actions.languages.parsed.language import ParsedLanguage
from school_actions.languages.parsed.outline import Function, Pair


class Compiled(ParsedLanguage):
    panic: str  # a statement that fails the test, and leaves the code after it in use
    abort: str  # the same, for a test that expects a panic

    def as_before(self, now: Function, was: Function) -> str:
        """A statement that does what the function did, and returns."""
        raise NotImplementedError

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
