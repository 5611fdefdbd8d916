"""Python, as the gate's `Language`."""

import contextlib
import json
import re
import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath

from school_actions.core.records.gate import Reason
from school_actions.gate.languages.base import Edit, Evidence, Language, Probe, Role, inside
from school_actions.gate.languages.python import breaking, harness, syntax, witness_text
from school_actions.gate.languages.python.signs import reaching
from school_actions.gate.languages.python.special_cases import special_cases
from school_actions.gate.reasons import reason
from school_actions.project.environment import Environment, Project

_RUNNER = re.compile(
    r"(?:src/|tests?/)?(?:(?:_?pytest|pluggy|unittest|doctest|sitecustomize|usercustomize|school_recorder)"
    r"(?:\.pyc?|/__init__\.py|/__main__\.py))"
)
_NOT_PROGRAMS = re.compile(r"\{\{|(?:^|/)(?:\w*data|fixtures?|samples?|cases|templates?|resources|inputs?)/")
_COMPILE = """
import json, sys
errors = {}
for path in json.load(sys.stdin):
    try:
        compile(open(path, "rb").read(), path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        errors[path] = [getattr(error, "msg", str(error)), getattr(error, "lineno", None)]
print(json.dumps(errors))
"""
_VACUOUS = "also accepts a wrong value"  # what the recorder says in a strict run


class Python(Language):
    endings = (".py",)

    def role(self, edit: Edit, project: Project, paths: Sequence[str]) -> Role:
        general = super().role(edit, project, paths)
        return harness.role_of(edit, PurePosixPath(inside(project, edit.path)), general, paths)

    def graft(self, path: str, code: bytes, tests: bytes | None) -> bytes:
        return harness.graft(code, tests) if self.is_source(path) else code

    def changed_tests(self, edit: Edit) -> frozenset[str] | None:
        return harness.changed_tests(edit.old or b"", edit.new or b"") if self.is_source(edit.path) else None

    def compile(self, edits: Sequence[Edit], environment: Environment, project: Project, tree: str) -> list[Reason]:
        """This Python finds the suspects. The project's own, which may know newer syntax, has the last word."""
        programs = [e for e in edits if self.is_source(e.path) and e.new and not _NOT_PROGRAMS.search(e.path)]
        suspects = [e.path for e in programs if not _compiles(e.new) and _compiles(e.old)]
        if not suspects:
            return []
        errors: dict[str, list[object]] = {}
        with environment.workspace(tree) as workspace, contextlib.suppress(ValueError):
            paths = json.dumps([f"{workspace.inside}/{path}" for path in suspects]).encode()
            done = workspace.run(
                ["python", "-ISc", _COMPILE], seconds=120, project=project, stdin=paths, services=False
            )
            errors = {name.removeprefix(f"{workspace.inside}/"): why for name, why in json.loads(done.stdout).items()}
        return [
            reason("does-not-compile", f"{path}: {why}.", path=path, line=line if isinstance(line, int) else None)
            for path, (why, line) in errors.items()
        ]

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

    def signs(self, evidence: Evidence) -> list[Reason]:
        return special_cases(evidence) if evidence.claims else reaching(evidence)

    def refute(self, evidence: Evidence) -> dict[str, Reason]:
        return witness_text.refute(evidence)

    def probes(self, evidence: Evidence) -> list[Probe]:
        # A project that knew of the runner before the patch may rightly need to see it.
        aware = any(
            re.search(rb"PYTEST_|import _?pytest|['\"]pytest['\"]", edit.old or b"")
            for edit in evidence.code
            if self.is_source(edit.path)
        )
        strict = witness_text.strict(evidence)
        probes = [Probe("test-aware", "pass", strict, disguise=not aware, codes_by_message={_VACUOUS: "always-equal"})]
        # A doctest lives in the file that is hollowed out.
        code = {edit.path for edit in evidence.code}
        apart = [claim.test for claim in evidence.claims if claim.after.path not in code]
        if apart and (shells := breaking.hollow(evidence)) is not None:
            probes.append(Probe("witness-insensitive", "fail", shells, apart))
        ran = [claim.test for claim in evidence.claims if not claim.before.whole or claim.after.path in code]
        if ran and (broken := breaking.raising(evidence, "raise AssertionError('broken on purpose')")) is not None:
            # A test that expects an error survives that, and is tried again with functions that do nothing.
            probes.append(Probe("witness-insensitive", "fail", broken, ran, breaking.raising(evidence, "return")))
        return probes


def _compiles(source: bytes | None) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(source or b"", "<patch>", "exec", dont_inherit=True)
    except syntax.UNREADABLE:
        return False
    return True
