"""What the gate can tell of a case by reading it, with no sandbox and no test run."""

import ast

from school_actions.gate.split import Split
from school_actions.languages.base import FailToPass, PatchFacts
from school_actions.languages.registry import language_of
from school_actions.languages.running.base import Result
from school_actions.workspace.model import Project
from tests.gate.corpus import PROJECT, sides

# The reasons that reading can give. Some cases get one of them from a run instead, and say `by_running`.
CODES = {"tampered", "special-cased", "test-aware", "always-equal", "witness-reads-source", "witness-vacuous"}


def codes_by_reading(ctx, case):
    """`ctx` is on the corpus's project. Each test that the patch adds or changes is taken to fail on the base."""
    before, after = sides(case.data.get("patch", {}), case.data.get("use", ()), case.data.get("base"))
    base = _tree(ctx, ctx.base, PROJECT, before)
    tree = _tree(ctx, base, before, after)
    project = Project("", "python", case.data.get("config", {}).get("test", "pytest"))
    split, language = Split(ctx.trees, base, tree, ctx.trees.changes(base, tree), [project]), language_of(project)

    def evidence(claims):
        return PatchFacts(
            project,
            code=split.edits("code"),
            harness=split.edits("test", "support"),
            claims=claims,
            read=lambda path: after[path].encode() if path in after else None,
            in_code=lambda word: split.lines_in_code(word, project),
            tests_naming=lambda word: split.tests_naming(word, project),
        )

    claims = []
    for edit in split.edits("test"):
        old = _tests(edit.old)
        for name, text in _tests(edit.new).items():
            if old.get(name) != text:
                results = Result("failed", edit.path), Result("passed", edit.path)
                claims.append(FailToPass(f"{edit.path}::{name}", *results))
    found = language.tampering(split.edits("code", "test", "support"), project) + language.signs(evidence(()))
    if claims:
        found += [*language.signs(evidence(claims)), *language.refute(evidence(claims)).values()]
    return {reason.code for reason in found} & CODES


def _tree(ctx, start, old, new):
    changed = [path for path in {*old, *new} if old.get(path) != new.get(path)]
    return ctx.trees.compose(start, {path: new[path].encode() if path in new else None for path in changed})


def _tests(source):
    try:
        module = ast.parse(source or b"")
    except SyntaxError:
        return {}
    scopes = [("", module), *((f"{node.name}::", node) for node in module.body if isinstance(node, ast.ClassDef))]
    found = {}
    for prefix, scope in scopes:
        for node in scope.body:
            if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
                found[prefix + node.name] = ast.dump(node)
    return found
