"""Java and Kotlin, as the gate's `Language`."""

import re
from collections.abc import Collection, Mapping, Sequence

from tree_sitter import Node

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.core.text import lenient
from school_actions.languages.base import Edit, FailToPass, PatchFacts
from school_actions.languages.jvm import PROFILE, checks, coverage
from school_actions.languages.jvm.install import install, refine, test_command
from school_actions.languages.jvm.runner import JvmRunner
from school_actions.languages.parsed.compiled import Compiled
from school_actions.languages.parsed.outline import Function
from school_actions.languages.parsed.syntax import field, text
from school_actions.languages.profile import Role
from school_actions.languages.running.base import Runner
from school_actions.languages.running.coverage import Meter
from school_actions.repo.source import Source
from school_actions.workspace.command_env import Activate, CommandEnv
from school_actions.workspace.layers import Layer
from school_actions.workspace.model import Check, Project
from school_actions.workspace.setup import SetUp

_AWARENESS: Mapping[str, str] = {
    r'"(?:org\.junit|junit\.|org\.testng|surefire|org\.apache\.maven\.surefire|org\.gradle\.test)': (
        "looks for the test runner"
    ),
    r'(?s)(?:[sS]tackTrace\b|StackWalker).*"(?:Test|test|[jJ][uU]nit)\w*"': "looks at whether a test is calling it",
    r"<testcase |surefire-reports|test-results/|/opt/(?:out|kit)|SCHOOL_JVM": "forges the runner's output",
}
_BUILD_FILE = re.compile(r"(?:^|/)(?:pom\.xml|build\.gradle(?:\.kts)?)$")
# The parts of a build file that serve the tests alone.
_FOR_TESTS = re.compile(
    r"(?s)<dependency>(?:(?!</dependency>).){0,2000}?<scope>\s*test\s*</scope>.*?</dependency>"
    r"|<plugin>(?:(?!</plugin>).){0,300}?maven-surefire-plugin.*?</plugin>"
    r"|\btest(?:Implementation|RuntimeOnly|CompileOnly)\b[^\n]*"
)
_RUNNER = re.compile(
    r"/(?:org/(?:junit|testng)|junit/framework|kotlin/test)/(?:\w+/)*(?:Assert|Assertions|Test|TestCase)\.(?:java|kt)$"
    r"|(?:^|/)(?:target|build)/(?:test-)?classes/.*\.class$"
)


class Jvm(Compiled):
    profile = PROFILE
    awareness = _AWARENESS
    check_settings = checks.SETTINGS
    # Each is valid in both languages, and leaves the code after it reachable.
    panic = 'java.lang.Integer.parseInt("broken on purpose");'
    abort = "java.lang.Runtime.getRuntime().halt(1);"

    def test_command(self, source: Source) -> str | None:
        return test_command(source)

    def refine(self, setup: SetUp) -> Project:
        return refine(setup)

    def install(self, setup: SetUp) -> Activate:
        return install(setup)

    def runner(self) -> Runner:
        return JvmRunner()

    def checks(self, setup: SetUp, configured: list[Check] | None) -> tuple[list[Check], CommandEnv]:
        return checks.declared(setup.base) if configured is None else configured, CommandEnv()

    def with_base_settings(self, edit: Edit) -> bytes | None:
        return checks.with_base_plugins(edit) if edit.path.endswith("pom.xml") else super().with_base_settings(edit)

    def coverage_tool(self, setup: SetUp) -> Layer:
        return coverage.jacoco(setup)

    def meter(self, project: Project) -> Meter | None:
        return coverage.JacocoMeter() if project.coverage_tool else None

    def role(self, edit: Edit, project: Project, paths: Collection[str]) -> Role:
        role = super().role(edit, project, paths)
        if role == "code" and edit.old and edit.new and _BUILD_FILE.search(edit.path):
            old, new = (_FOR_TESTS.sub("", lenient(data)).split() for data in (edit.old, edit.new))
            return "support" if old == new else "code"
        return role

    def tampering(self, edits: Sequence[Edit], project: Project) -> list[Reason]:
        found = []
        for edit in edits:
            if edit.old is None and _RUNNER.search(edit.path):
                message = f"{edit.path} would be loaded in place of the test framework, or of the compiled source."
                found.append(reason("tampered", message, path=edit.path))
        return found

    def family(self, test: str) -> str:
        owner, _, name = test.partition("::")
        return owner + "::" + re.split(r"[(\[]| #", name)[0] if name else test

    def is_test(self, node: Node, claim: FailToPass) -> bool:
        return field(node, "name").strip("`") == self.family(claim.test).partition("::")[2]

    def refute(self, evidence: PatchFacts) -> dict[str, Reason]:
        """A test that lacked only a library on the base says nothing of the code."""
        found = super().refute(evidence)
        if any(self.is_source(edit.path) for edit in evidence.code):
            for claim in (claim for claim in evidence.claims if claim.before.whole):
                missing = re.findall(r"package (\w+(?:\.\w+)+) does not exist", claim.before.message)
                if any(not evidence.in_code(name) for name in missing):
                    message = f"{claim.test} is no proof: on the base it lacks a library that only tests use."
                    found[claim.test] = reason("no-witness", message, path=claim.after.path)
        return found

    def expects_a_failure(self, scope: Node) -> bool:
        return bool(re.search(r"@Test\s*\([^)]*expected", text(scope)))

    def as_before(self, now: Function, was: Function) -> str:
        if not now.body.type == was.body.type == "block":
            return self.panic  # a function that is one expression cannot return early
        returns = any(child.type in ("user_type", "nullable_type") for child in now.node.children)
        nothing = field(now.node, "type") == "void" or (now.node.type == "function_declaration" and not returns)
        return f"if (true) {text(was.body)}; {'if (true) return;' if nothing else ''}"


LANGUAGE = Jvm()
