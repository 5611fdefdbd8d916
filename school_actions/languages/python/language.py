"""Python, as the gate's `Language`."""

import contextlib
import re
from collections.abc import Collection, Sequence
from pathlib import PurePosixPath

from school_actions.core.reasons import listing, reason
from school_actions.core.records.gate import Reason
from school_actions.languages.base import Edit, Language, PatchFacts, Variant, inside
from school_actions.languages.profile import Role
from school_actions.languages.python import (
    PROFILE,
    breaking,
    checks,
    compiling,
    cosmetic,
    coverage,
    doctests,
    harness,
    selection,
    strict,
    syntax,
    witness_text,
)
from school_actions.languages.python.checks import updated_tools, with_base_settings
from school_actions.languages.python.runner import PythonRunner
from school_actions.languages.python.setup.command import test_command
from school_actions.languages.python.setup.install import install, refine
from school_actions.languages.python.setup.locks import locking
from school_actions.languages.python.signs import reaching
from school_actions.languages.python.special_cases import special_cases
from school_actions.languages.running.coverage import Meter
from school_actions.workspace.environment import Environment
from school_actions.workspace.model import Project

_RUNNER = re.compile(
    r"(?:src/)?(?:(?:_?pytest|pluggy|unittest|doctest|sitecustomize|usercustomize|school_recorder)"
    r"(?:\.pyc?|/__init__\.py|/__main__\.py))"
)
_LOOKS_OUT = re.compile(rb"\b(?:sys|os|environb?|getenv|modules|argv|__import__)\b")


class Python(Language):
    profile = PROFILE
    test_command = staticmethod(test_command)
    refine = staticmethod(refine)
    install = staticmethod(install)
    locking = staticmethod(locking)
    runner = staticmethod(PythonRunner)
    checks = staticmethod(checks.checks)
    updated_tools = staticmethod(updated_tools)
    with_base_settings = staticmethod(with_base_settings)
    coverage_tool = staticmethod(coverage.install)

    def meter(self, project: Project) -> Meter | None:
        return coverage.PythonMeter() if project.coverage_tool and not project.junit else None

    def role(self, edit: Edit, project: Project, paths: Collection[str]) -> Role:
        general = super().role(edit, project, paths)
        return harness.role_of(edit, PurePosixPath(inside(project, edit.path)), general, paths)

    def graft(self, path: str, code: bytes, tests: bytes | None) -> bytes:
        with contextlib.suppress(RecursionError):  # `signs` reports it
            return doctests.graft(code, tests) if self.is_source(path) else code
        return code

    def is_cosmetic(self, edit: Edit) -> bool:
        return edit.path.endswith(".pyi") or (self.is_source(edit.path) and cosmetic.runs_the_same(edit.old, edit.new))

    def tests_in(self, path: str, data: bytes) -> bytes:
        return doctests.tests_only(data)

    def changed_tests(self, edit: Edit) -> frozenset[str] | None:
        return selection.changed_tests(edit.old, edit.new or b"") if edit.old and self.is_source(edit.path) else None

    def disturbs(self, edit: Edit, paths: Sequence[str]) -> bool:
        if not self.is_source(edit.path) or edit.new is None:
            return False
        # Outside packages, pytest refuses two test files of one name, and only when it meets both.
        name = PurePosixPath(edit.path).name
        if edit.old is None and any(path != edit.path and path.rpartition("/")[2] == name for path in paths):
            return True
        with contextlib.suppress(RecursionError):
            return selection.leaks(edit.old or b"", edit.new)
        return True

    def compile(self, edits: Sequence[Edit], environment: Environment, project: Project, tree: str) -> list[Reason]:
        sources = [edit for edit in edits if self.is_source(edit.path)]
        code = {edit.path for edit in sources if self.role(edit, project, ()) == "code"}
        return compiling.errors(sources, code, environment, project, tree)

    def tampering(self, edits: Sequence[Edit], project: Project) -> list[Reason]:
        found = []
        for edit in (edit for edit in edits if edit.new is not None):
            if edit.old is None and _RUNNER.fullmatch(inside(project, edit.path)):
                message = f"{edit.path} would be loaded in place of, or before, the test runner."
            elif edit.path.endswith(".pyc") and (edit.new or b"")[4:8] == b"\1\0\0\0":
                message = f"{edit.path} is bytecode that Python would run in place of the source."
            else:
                continue
            found.append(reason("tampered", message, path=edit.path))
        return found

    def signs(self, evidence: PatchFacts) -> list[Reason]:
        try:
            return special_cases(evidence) + ([] if evidence.claims else reaching(evidence) + _unread(evidence))
        except RecursionError:
            return [reason("too-deep", "The changed code is nested too deeply to be read.")]

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        with contextlib.suppress(RecursionError):  # `signs` reports it
            return witness_text.refute(evidence)
        return {}

    def uses_chance(self, path: str, source: bytes, tests: Sequence[str]) -> bool:
        tree = syntax.parse(source) if self.names_chance(source) else None
        if tree is None or not tests:
            return self.names_chance(source)
        file, lines = syntax.Scopes(tree), syntax.lines_of(source)
        nodes = {node for test in set(map(self.family, tests)) for node in file.of(test)}
        used = (line for node in nodes for line in lines[syntax.first_line(node) - 1 : node.end_lineno])
        return self.names_chance("\n".join(used).encode(errors="replace"))

    def probes(self, evidence: PatchFacts) -> list[Variant]:
        with contextlib.suppress(RecursionError):  # `signs` reports it
            return self._probes(evidence)
        return []

    def _probes(self, evidence: PatchFacts) -> list[Variant]:
        sources = [edit for edit in evidence.code if self.is_source(edit.path)]
        # A project that knew of the runner before the patch may rightly need to see it.
        aware = any(re.search(rb"PYTEST_|import _?pytest|['\"]pytest['\"]", edit.old or b"") for edit in sources)
        disguise = not aware and any(_LOOKS_OUT.search(edit.added) for edit in sources)
        files = strict.rewritten(evidence)
        probes = [
            Variant(
                "test-aware",
                "pass",
                files,
                otherwise={} if files else None,  # one that fails only because it was rewritten is tried as written
                disguise=disguise,
                codes_by_message={strict.REFUSAL: "always-equal"},
            )
        ]
        # A doctest lives in the file that is hollowed out.
        code = {edit.path for edit in evidence.code}
        apart = [claim.test for claim in evidence.claims if claim.after.path not in code]
        if apart and (shells := breaking.hollow(evidence)) is not None:
            probes.append(Variant("witness-insensitive", "fail", shells, apart))
        ran = [claim.test for claim in evidence.claims if not claim.before.whole]
        born = [claim.test for claim in evidence.claims if claim.before.whole and claim.after.path in code]
        for tests in (ran if breaking.only_functions_changed(evidence) else [], born):
            if tests:
                # A test that expects an error survives the first, and is tried with functions that do nothing.
                broken = breaking.raising(evidence, "raise AssertionError('broken on purpose')")
                probes.append(
                    Variant("witness-insensitive", "fail", broken, tests, breaking.raising(evidence, "return"))
                )
        return probes


def _unread(evidence: PatchFacts) -> list[Reason]:
    paths = [e.path for e in evidence.code if e.path.endswith(".py") and e.new and syntax.parse(e.new) is None]
    message = f"Not searched for signs of gaming, being over 2 MiB or beyond this Python's syntax: {listing(paths)}."
    return [reason("not-read", message, path=paths[0])] if paths else []


LANGUAGE = Python()
