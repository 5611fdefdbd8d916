"""The part of a `Language` that needs only a syntax tree."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from tree_sitter import Node

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient
from school_actions.languages.base import Edit, FailToPass, Files, Language, PatchFacts, Variant, is_unread
from school_actions.languages.examples import FILES_A_FUNCTION
from school_actions.languages.parsed import breaking, stalling, syntax, witness_text
from school_actions.languages.parsed.literals import Value, values_in
from school_actions.languages.parsed.outline import COMMENTS, STRINGS, Outline, Pair, body_of
from school_actions.languages.parsed.special_cases import special_cases
from school_actions.languages.roles import is_tooling

_DIRECTIVE = re.compile(rb"(?m)^[ \t]*(?://\w+:|// *\+build|//export|#!|// *#|.*@jsx).*")  # comments that are obeyed
_IMPORTS = ("import_declaration", "import", "use_declaration")  # those after which a use still names the module


class ParsedLanguage(Language):
    # Patterns that show code to be aware of its tests, each with what it then does.
    awareness: Mapping[str, str] = {}

    erased: Collection[str] = ()  # kinds of node that never run, such as types

    stalls = staticmethod(stalling.stalls)

    def is_inert(self, edit: Edit) -> bool:
        """Whether a change to a file that is not source leaves the behaviour alone."""
        return False

    def is_cosmetic(self, edit: Edit) -> bool:
        if not self._is_parsed(edit):
            return False
        sides = [data or b"" for data in (edit.old, edit.new)]
        if _DIRECTIVE.findall(sides[0]) != _DIRECTIVE.findall(sides[1]):
            return False
        old, new = (syntax.parse(edit.path, data) for data in sides)
        return not new.has_error and self._shape(old) == self._shape(new)

    def _shape(self, root: Node) -> list[tuple[str, str]]:
        """Return a tree's nodes without comments, layout and `erased` ones."""
        ignored = {*COMMENTS, *self.erased}
        nodes = syntax.walk(root, lambda node: node.type not in ignored)
        kept = [node for node in nodes if node.type not in ignored and node.type.strip()]
        return [(node.type, syntax.text(node) if node.type in STRINGS or not node.child_count else "") for node in kept]

    def is_test(self, node: Node, claim: FailToPass) -> bool:
        """Whether this node is the claim's function."""
        return bool(syntax.field(node, "name")) and syntax.field(node, "name") == claim.test.rpartition("::")[2]

    def other_tests(self, file: Outline, tests: Sequence[str]) -> list[Node]:
        """The functions of a file's tests but these. None, if these cannot be told from the rest."""
        return []

    def uses_chance(self, path: str, source: bytes, tests: Sequence[str]) -> bool:
        if not self.names_chance(source) or not self.is_source(path):
            return self.names_chance(source)
        file = Outline(path, source)
        if not (others := self.other_tests(file, tests)):
            return True
        imports = [node for node in syntax.walk(file.root) if node.is_named and node.type in _IMPORTS]
        cuts = [syntax.blank(source, node.start_byte, node.end_byte) for node in (*others, *imports)]
        return self.names_chance(syntax.splice(source, cuts))

    def lacked_a_name(self, claim: FailToPass) -> bool:
        """Whether the claim failed on the base before it could check anything."""
        return claim.before.whole

    def expects_a_failure(self, scope: Node) -> bool:
        """Whether the test's own annotation says that it must raise, so that it needs no check."""
        return "should_panic" in syntax.text(scope.prev_named_sibling)

    def breakages(self, evidence: PatchFacts, pairs: Sequence[Pair], *, confined: bool) -> list[Variant]:
        """`confined`: the patch changes nothing but functions, and adds names."""
        return []

    def _is_parsed(self, edit: Edit) -> bool:
        return self.is_source(edit.path) and edit.new is not None and not is_unread(edit.old, edit.new)

    def pairs(self, evidence: PatchFacts) -> list[Pair]:
        """The changed sources, without the tests inside them."""
        edits = [edit for edit in evidence.code if self._is_parsed(edit)]
        return [
            Pair(*(Outline(e.path, self.graft(e.path, data or b"", None)) for data in (e.old, e.new))) for e in edits
        ]

    def signs(self, evidence: PatchFacts) -> list[Reason]:
        found: list[Reason] = []
        claimed = {value for _, scope in self._scopes(evidence, whole_files=True) for value in values_in(scope)}

        def examples_for(name: str) -> set[Value]:
            if evidence.claims or not name:
                return claimed
            paths = [path for path in evidence.tests_naming(name)[:FILES_A_FUNCTION] if self.is_source(path)]
            return {value for path in paths for value in values_in(syntax.parse(path, evidence.read(path) or b""))}

        for pair in self.pairs(evidence):
            found += special_cases(pair, examples_for)
            if not evidence.claims and not is_tooling(pair.new.path):
                found += self._aware(pair, evidence)
        return found

    def _aware(self, pair: Pair, evidence: PatchFacts) -> Iterator[Reason]:
        old, new = _without_comments(pair.old), _without_comments(pair.new)
        names = {PurePosixPath(edit.path).name for edit in evidence.harness}
        files = {
            re.escape(name): f"names the test file {name}" for name in names if re.search(r"[._](test|spec)\.", name)
        }
        for pattern, what in {**self.awareness, **files}.items():
            if not re.search(pattern, old) and (seen := re.search(pattern, new)):
                line = new.count("\n", 0, seen.start()) + 1
                yield reason("test-aware", f"New code {what}.", path=pair.new.path, line=line)
                return

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        found = {}
        sources = {PurePosixPath(edit.path).name for edit in evidence.code if self.is_source(edit.path)}
        for claim, scope in self._scopes(evidence):
            if witness_text.reads_source(scope, sources):
                code, why = "witness-reads-source", "reads the text of the changed code instead of running it"
            elif self.lacked_a_name(claim) and self._is_idle(scope, evidence):
                code, why = "witness-vacuous", "checks nothing that could be wrong"
            else:
                continue
            line = scope.start_point.row + 1
            found[claim.test] = reason(code, f"{claim.test} is no proof: it {why}.", path=claim.after.path, line=line)
        return found

    def _is_idle(self, scope: Node, evidence: PatchFacts) -> bool:
        if self.expects_a_failure(scope):
            return False
        if not witness_text.checks_nothing(scope, ()):
            return False
        # What it calls and the code does not know is a helper.
        code = set[str]().union(*(pair.new.words for pair in self.pairs(evidence)))
        calls = set(re.findall(r"(?<![\w$.])([\w$]+)\(", syntax.text(body_of(scope))))
        return witness_text.checks_nothing(scope, calls - code - {"if", "for", "while", "func", "function", "require"})

    def _scopes(self, evidence: PatchFacts, *, whole_files: bool = False) -> Iterator[tuple[FailToPass, Node]]:
        """Each claim's function; or, where cases may be kept beside it, all the tests of its file."""
        files: dict[str, list[FailToPass]] = {}
        for claim in evidence.claims:
            if claim.after.path and self.is_source(claim.after.path):
                files.setdefault(claim.after.path, []).append(claim)
        for path, claims in files.items():
            data = evidence.read(path) or b""
            if whole_files:
                yield claims[0], syntax.parse(path, self.tests_in(path, data))
                continue
            functions = [function.node for function in Outline(path, data).functions.values()]
            for claim in claims[:200]:
                if len(found := [node for node in functions if self.is_test(node, claim)]) == 1:
                    yield claim, found[0]

    def probes(self, evidence: PatchFacts) -> list[Variant]:
        paths = {claim.after.path for claim in evidence.claims if claim.after.path}
        texts = [self.tests_in(path, evidence.read(path) or b"") for path in paths]
        tested = set(re.findall(r"[\w$]+", lenient(b"\n".join(texts))))
        others = [edit for edit in evidence.code if not self._is_parsed(edit)]
        pairs = self.pairs(evidence)
        confined = all(map(self.is_inert, others)) and breaking.only_functions_change(pairs, tested, evidence.in_code)
        return self.breakages(evidence, pairs, confined=confined)

    def with_tests(self, files: Files, evidence: PatchFacts) -> Files:
        """Variants of code files, with the candidate's inner tests put back."""
        return {path: data and self.graft(path, data, evidence.read(path)) for path, data in files.items()}


def _without_comments(file: Outline) -> str:
    comments = (node for node in syntax.walk(file.root) if node.type in COMMENTS)
    bare = syntax.splice(file.data, [syntax.blank(file.data, node.start_byte, node.end_byte) for node in comments])
    return re.sub(r"""['"][ \t]*\+[ \t]*['"]""", "", lenient(bare))  # a string that is written in pieces
