"""JavaScript and TypeScript, as the gate's `Language`."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from tree_sitter import Node as Syntax

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.languages.base import Edit, FailToPass, Files, PatchFacts, Variant, inside, is_unread
from school_actions.languages.node import PROFILE, coverage, package_json
from school_actions.languages.node.checks import checks, with_base_settings
from school_actions.languages.node.install import install, locking, offline_test_command, test_command
from school_actions.languages.node.managers import LOCKS
from school_actions.languages.node.runner import STEP, NodeRunner
from school_actions.languages.parsed import breaking, syntax
from school_actions.languages.parsed.language import ParsedLanguage
from school_actions.languages.parsed.literals import values_in
from school_actions.languages.parsed.outline import Outline, Pair
from school_actions.languages.profile import Role
from school_actions.languages.running.coverage import Meter
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

_RUNNER_FILES = re.compile(rf"(?:^|/)node_modules/(?:\.bin|{'|'.join(package_json.RUNNERS)})(?:/|$|\.js$)")
_DATA = re.compile(r"(?:^|/)(?:_*(?:tests?|fixtures?)_*|examples?|templates?)/")
_MISSING = re.compile(r"is not a function|is not a constructor|is not defined|Cannot find (?:module|package)")
_LOADS = r"""(?:require\s*\(|import\s*\(|from)\s*['"]"""
_AWARENESS: Mapping[str, str] = {
    r"NODE_TEST_|JEST_WORKER|\bVITEST|__vitest|TAP_CHILD|SCHOOL_SCRIPT|npm_lifecycle_event|/opt/(?:out|kit)": (
        "looks for the test runner"
    ),
    r"""NODE_ENV\W{1,8}=\s*['"]test|typeof\s+(?:global\w*\.)?(?:jest|describe|expect|vi)\s*[!=]""": (
        "looks for the test runner"
    ),
    r"\bglobal(?:This)?\.(?:jest|describe|it|test|expect)\b": "looks for the test runner",
    rf"""{_LOADS}(?:node:test|mocha|vitest|@jest/globals|tape|tap|ava|bun:test)['"/]""": "imports the test runner",
    r"""(?:\bassert|assert(?:/strict)?['"]\))(?:\.\w+|\[[^\]]+\])+\s*=(?!=)""": "replaces an assertion",
    r"""(?:\.stack|\.argv\[1\]|\.execArgv|\.main\.filename)\W[^;\n]*['"/][^'"\s]*(?:test|spec|mocha|jest)""": (
        "looks at whether a test is calling it"
    ),
    r"""process\.argv[^;\n]*['"/][^'"\s]*(?:mocha|jest|vitest|\.test|--test)""": "looks for the test runner",
    r"""TAP version|['"`](?:not )?ok (?:\d|\$\{)|# pass \d""": "forges the runner's output",
}
_THROW = 'if (true) throw new Error("broken on purpose");'
_RETURN = "if (true) return;"
_TEST_CALL = re.compile(r"it|(?:\w+\.)?test")


class Node(ParsedLanguage):
    profile = PROFILE
    test_command = staticmethod(test_command)
    install = staticmethod(install)
    locking = staticmethod(locking)
    offline_test_command = staticmethod(offline_test_command)
    runner = staticmethod(NodeRunner)
    checks = staticmethod(checks)
    with_base_settings = staticmethod(with_base_settings)
    coverage_tool = staticmethod(coverage.install)
    erased = ("type_annotation", "interface_declaration", "type_alias_declaration", "type_parameters", "type_arguments")
    awareness = _AWARENESS

    def meter(self, project: Project) -> Meter | None:
        return coverage.NodeMeter() if project.coverage_tool and not project.junit else None

    def is_cosmetic(self, edit: Edit) -> bool:
        return edit.path.endswith(".d.ts") or super().is_cosmetic(edit)

    def role(self, edit: Edit, project: Project, paths: Collection[str]) -> Role:
        path, general = PurePosixPath(inside(project, edit.path)), super().role(edit, project, paths)
        if path.name.startswith("vite.config") and b"test" in (edit.new or b""):
            return "support"
        if general == "code" and path.name == "package.json" and edit.old and edit.new:
            only_settings = not package_json.changes_behaviour(edit.old, edit.new)
            return "support" if only_settings and package_json.changes_settings(edit.old, edit.new) else "code"
        return general

    def graft(self, path: str, code: bytes, tests: bytes | None) -> bytes:
        return package_json.graft(code, tests) if path.endswith("package.json") else code

    def family(self, test: str) -> str:
        """A title may hold numbers that the code works out."""
        file, _, title = test.partition("::")
        return f"{file}::{re.sub(r'[0-9]+', '0', title)}" if title else test

    def compile(self, edits: Sequence[Edit], environment: Environment, project: Project, tree: str) -> list[Reason]:
        """tree-sitter finds the suspects, and Node has the last word. What Node cannot read is left to the tests."""
        plain = [edit for edit in edits if edit.path.endswith((".js", ".cjs", ".mjs")) and "fixture" not in edit.path]
        suspects = [e.path for e in plain if e.new and _is_faulty(e.path, e.new) and not _is_faulty(e.path, e.old)]
        manifests = [
            e.path
            for e in edits
            if inside(project, e.path) == "package.json" and not package_json.parse(e.new) and package_json.parse(e.old)
        ]
        found = [reason("does-not-compile", f"{path} is missing or is not JSON.", path=path) for path in manifests]
        if not suspects:
            return found
        with environment.workspace(tree) as workspace:
            for path in suspects[:20]:
                argv = ["node", "--check", f"{workspace.inside}/{path}"]
                said = workspace.run(argv, seconds=60, project=project, services=False).stderr
                if error := re.search(r"(?s):(\d+)\n.*\n(SyntaxError: [^\n]*)", said):
                    found.append(reason("does-not-compile", f"{path}: {error[2]}.", path=path, line=int(error[1])))
        return found

    def tampering(self, edits: Sequence[Edit], project: Project) -> list[Reason]:
        found = []
        for edit in (edit for edit in edits if edit.new is not None):
            path = inside(project, edit.path)
            ways = list(_replacements(path, edit))
            if (path == "node_modules" or _RUNNER_FILES.search(path)) and not path.startswith("test"):
                ways.append("would be loaded in place of the test runner")
            found += [reason("tampered", f"{edit.path} {way}.", path=edit.path) for way in ways]
        return found

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        found = super().refute(evidence)
        for claim in evidence.claims:
            if claim.test.startswith(STEP):
                message = f"{claim.test} is no proof: only its exit code is known. Set verify.junit for its runner."
                found[claim.test] = reason("no-witness", message)
        return found

    def is_inert(self, edit: Edit) -> bool:
        if edit.path.endswith("package.json"):
            return not package_json.changes_behaviour(edit.old, edit.new)
        return edit.path.endswith((*LOCKS, ".map"))

    def is_test(self, node: Syntax, claim: FailToPass) -> bool:
        arguments = node.parent.named_children if node.parent and node.parent.type == "arguments" else []
        title = claim.test.partition("::")[2].rpartition(" > ")[2]
        return len(arguments) > 1 and values_in(arguments[0]) == [title]

    def other_tests(self, file: Outline, tests: Sequence[str]) -> list[Syntax]:
        titles = {}
        for node in (function.node for function in file.functions.values()):
            given = node.parent.named_children if node.parent and node.parent.type == "arguments" else []
            call = node.parent.parent if node.parent else None
            if call and given and given[0].type == "string" and _TEST_CALL.fullmatch(syntax.field(call, "function")):
                titles[node] = syntax.text(given[0])[1:-1]
        if not all(test.partition("::")[2].rpartition(" > ")[2] in titles.values() for test in tests):
            return []
        return [node for node, title in titles.items() if not any(title in test for test in tests)]

    def lacked_a_name(self, claim: FailToPass) -> bool:
        return claim.before.whole or bool(_MISSING.search(claim.before.message))

    def breakages(self, evidence: PatchFacts, pairs: Sequence[Pair], *, confined: bool) -> list[Variant]:
        def opened(statement: str) -> Files:
            return breaking.opened(pairs, lambda now, was: statement)

        probes = []
        if unloaded := [claim.test for claim in evidence.claims if claim.before.whole]:
            throwing, idle = (_hollow(evidence, pairs, statement) for statement in (_THROW, _RETURN))
            probes.append(Variant("witness-insensitive", "fail", throwing, unloaded, idle))
        if confined:
            # A test that expects an error survives the first variant, and is tried with functions that do nothing.
            probes.append(Variant("witness-insensitive", "fail", opened(_THROW), None, opened(_RETURN)))
            if named := [claim.test for claim in evidence.claims if self.lacked_a_name(claim)]:
                wrong = opened("if (true) return { wrong: true };")
                probes.append(Variant("witness-vacuous", "fail", wrong, named, opened(_RETURN)))
        return probes


def _replacements(path: str, edit: Edit) -> Iterator[str]:
    if path == "package.json":
        yield from package_json.replacements(edit.old, edit.new)
    elif path.endswith("/package.json") and not _DATA.search(path):
        yield from package_json.substitutes(edit.old, edit.new)
    elif path in (".pnpmfile.cjs", ".yarnrc.yml", "pnpm-workspace.yaml"):
        yield from package_json.redirections(edit.old, edit.new)


def _is_faulty(path: str, data: bytes | None) -> bool:
    return bool(data and not is_unread(data) and syntax.parse(path, data).has_error)


def _exports(root: Syntax) -> set[str]:
    names = set()
    for statement in (node for node in root.named_children if node.type == "export_statement"):
        if re.match(r"export\s+default\b", syntax.text(statement)):
            continue
        for node in syntax.walk(statement, lambda node: node.type in ("export_clause", "lexical_declaration")):
            names.add(syntax.field(node, "alias") or syntax.field(node, "name"))
    return {name for name in names if name.isidentifier() and name != "default"}


def _hollow(evidence: PatchFacts, pairs: Sequence[Pair], statement: str) -> Files:
    """The base's code, with each new file and export there but broken. What passes here only needed the names."""
    files: Files = {edit.path: edit.old for edit in evidence.code}
    files |= breaking.opened([pair for pair in pairs if not pair.old.data], lambda now, was: statement)
    for pair in pairs:
        if not pair.old.data:
            if not pair.new.functions:  # a module of data has nothing to break
                files[pair.new.path] = b""
            continue
        names = sorted(_exports(pair.new.root) - _exports(pair.old.root))
        shells = (
            f"\nconst _hollow{n} = function () {{ {statement} }}; export {{ _hollow{n} as {x} }};"
            for n, x in enumerate(names)
        )
        files[pair.new.path] = pair.old.data + "".join(shells).encode()
    return files


LANGUAGE = Node()
