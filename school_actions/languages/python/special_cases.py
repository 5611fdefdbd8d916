"""The examples that Python's tests spell out, for the search for special cases that all parsed languages share."""

import ast
import contextlib
import doctest
from collections.abc import Iterator

from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient
from school_actions.languages.base import PatchFacts
from school_actions.languages.examples import FILES_A_FUNCTION
from school_actions.languages.parsed import special_cases as search
from school_actions.languages.parsed.literals import Value
from school_actions.languages.parsed.outline import Outline, Pair
from school_actions.languages.python import syntax
from school_actions.languages.python.witness_text import scopes


def special_cases(evidence: PatchFacts) -> list[Reason]:
    """Search against the claims' examples. With no claims, against every test that calls the function."""
    claimed = _values(list(_of_claims(evidence)))

    def examples_for(name: str) -> set[Value]:
        return claimed if evidence.claims else _values(list(_of_callers(name, evidence)))

    # Only what Python itself can parse: tree-sitter can take very long over faulty text.
    edits = [edit for edit in evidence.code if edit.path.endswith(".py")]
    edits = [edit for edit in edits if all(syntax.parse(side) for side in (edit.old, edit.new) if side)]
    pairs = [Pair(Outline(edit.path, edit.old or b""), Outline(edit.path, edit.new or b"")) for edit in edits]
    found: list[Reason] = []
    for edit, pair in zip(edits, pairs, strict=True):
        found += search.special_cases(pair, examples_for, pairs if edit.old is None else ())
    return found


def _values(scopes: list[ast.AST]) -> set[Value]:
    found: set[Value] = set()
    for node in (node for scope in scopes for node in ast.walk(scope) if isinstance(node, ast.Constant)):
        if isinstance(node.value, str):
            found.add(node.value)
        elif isinstance(node.value, int | float) and not isinstance(node.value, bool):
            with contextlib.suppress(OverflowError):
                found.add(float(node.value))
    return found


def _of_claims(evidence: PatchFacts) -> Iterator[ast.AST]:
    doctests = {claim.after.path for claim in evidence.claims if claim.after.path}
    for path, file, claims in scopes(evidence):
        for scope in filter(None, map(file.of, claims)):
            doctests.discard(path)
            yield from scope
    for source in map(evidence.read, doctests):
        with contextlib.suppress(ValueError):
            for example in doctest.DocTestParser().get_examples(lenient(source or b"").replace('"""', "\n")):
                yield from filter(None, (syntax.parse(text.encode()) for text in (example.source, example.want)))


def _of_callers(name: str, evidence: PatchFacts) -> Iterator[ast.AST]:
    for path in evidence.tests_naming(name)[:FILES_A_FUNCTION]:
        tree = syntax.parse(evidence.read(path))
        for test in syntax.functions(tree).values() if tree else ():
            if any(isinstance(node, ast.Call) and syntax.called(node) == name for node in ast.walk(test)):
                yield test
