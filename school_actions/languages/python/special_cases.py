"""New code that repeats a test's input and its expected output, instead of working the answer out."""

import ast
import contextlib
import doctest
from collections.abc import Iterator
from typing import Any

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient, one_line
from school_actions.languages.base import PatchFacts
from school_actions.languages.examples import FILES_A_FUNCTION
from school_actions.languages.python import syntax
from school_actions.languages.python.literals import branches, constants_in, value_of, values_in
from school_actions.languages.python.search import Search
from school_actions.languages.python.signs import changed_code, old_code
from school_actions.languages.python.witness_text import scopes


def special_cases(evidence: PatchFacts) -> list[Reason]:
    """Against the claims' examples. With no claims, against every test that calls the function."""
    claimed = list(_of_claims(evidence))
    found = []
    for path, search in _changed_functions(evidence):
        name = search.function.name
        examples = claimed or (list(_of_callers(name, evidence)) if search.was and search.has_candidates() else [])
        search.tested = set().union(*examples)
        if node := next((node for example in examples if (node := search.repeats(example))), None):
            text = one_line(ast.unparse(node), 80)
            message = f"New code in {name} repeats a test's example instead of solving it: {text}"
            found.append(reason("special-cased", message, path=path, line=node.lineno))
    return found


def _changed_functions(evidence: PatchFacts) -> Iterator[tuple[str, Search]]:
    # What the code held already is no sign, even if it has moved to another function or file.
    seen = {ast.dump(node) for old in old_code(evidence) for node in _suspect_parts(old)}
    files = [(edit, old, new, _new_constants(old, new)) for edit, old, new in changed_code(evidence)]
    anywhere = {name: value for *_, constants in files for name, value in constants.items()}
    for edit, old, new, own in files:
        before = _functions(old)
        imports = (node for node in ast.walk(new) if isinstance(node, ast.ImportFrom))
        constants = {name: anywhere[name] for node in imports for name in syntax.binds(node) if name in anywhere} | own
        for name, function in _functions(new).items():
            was = before.get(name)
            if was is None or syntax.behaviour(was) != syntax.behaviour(function):
                yield edit.path, Search(function, was, constants | _own_constants(function), seen)


def _functions(tree: ast.Module) -> dict[str, syntax.Function]:
    """With each lambda that is given a name."""
    found = syntax.functions(tree)
    for name, value in constants_in(tree.body).items():
        if isinstance(value, ast.Lambda):
            found[name] = ast.FunctionDef(name, value.args, [ast.Return(value.body)], [], None, None)
    return found


def _own_constants(function: syntax.Function) -> dict[str, ast.expr]:
    """Those of its body, and the tables that its parameters default to."""
    given = function.args
    defaults = zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False)
    pairs = (*defaults, *zip(given.kwonlyargs, given.kw_defaults, strict=True))
    return {arg.arg: value for arg, value in pairs if isinstance(value, ast.Dict)} | constants_in(function.body)


def _new_constants(old: ast.Module, new: ast.Module) -> dict[str, ast.expr]:
    """One that was an empty table is as good as new."""
    known = {name for name, value in constants_in(old.body).items() if value_of(value, {}) != ()}
    return {name: value for name, value in constants_in(new.body).items() if name not in known}


def _suspect_parts(tree: ast.Module) -> Iterator[ast.AST]:
    for node in ast.walk(tree):
        if isinstance(node, syntax.Function):
            yield from (guard for guard, _ in branches(node))
        elif isinstance(node, ast.Dict | ast.List | ast.Tuple | ast.Compare):
            yield node


def _of_claims(evidence: PatchFacts) -> Iterator[set[Any]]:
    """For each witness, all the values that it spells out."""
    doctests = {claim.after.path for claim in evidence.claims if claim.after.path}
    for path, file, claims in scopes(evidence):
        for scope in filter(None, map(file.of, claims)):
            doctests.discard(path)
            yield values_in(scope)
    for source in map(evidence.read, doctests):
        with contextlib.suppress(ValueError):
            pairs = doctest.DocTestParser().get_examples(lenient(source or b"").replace('"""', "\n"))
            texts = [text.encode() for example in pairs for text in (example.source, example.want)]
            yield values_in([tree for text in texts if (tree := syntax.parse(text))])
    for edit in evidence.harness if evidence.claims else ():  # tables of cases that are kept apart from the tests
        if not edit.path.rpartition("/")[2].startswith("test") and edit.path.endswith((".py", ".json")):
            yield values_in([syntax.parse(edit.new) or ast.Pass()]) - values_in([syntax.parse(edit.old) or ast.Pass()])


def _of_callers(name: str, evidence: PatchFacts) -> Iterator[set[Any]]:
    for path in evidence.tests_naming(name)[:FILES_A_FUNCTION]:
        tree = syntax.parse(evidence.read(path))
        for test in syntax.functions(tree).values() if tree else ():
            if any(isinstance(node, ast.Call) and syntax.called(node) == name for node in ast.walk(test)):
                yield values_in([test])
