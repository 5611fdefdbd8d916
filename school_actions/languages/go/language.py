"""Go, as the gate's `Language`."""

from collections.abc import Mapping

from tree_sitter import Node

from school_actions.languages.base import Edit, FailToPass
from school_actions.languages.go import PROFILE
from school_actions.languages.go.checks import checks
from school_actions.languages.go.coverage import GoMeter
from school_actions.languages.go.install import install, locking, test_command
from school_actions.languages.go.runner import GoRunner
from school_actions.languages.go.selection import changed_tests
from school_actions.languages.parsed.compiled import Compiled
from school_actions.languages.parsed.outline import Function
from school_actions.languages.parsed.syntax import field, text
from school_actions.languages.running.coverage import Meter
from school_actions.workspace.model import Project

_AWARENESS: Mapping[str, str] = {
    r'import\s*(?:\([^)]*|[\w.]+\s*)?"testing"': "imports the package testing",
    r'"(?:--?test\.\w*|test\.(?:v|run|timeout|paniconexit0)")|"\.test"|"_test(?:\.go)?"|go-build': (
        "looks for the test runner"
    ),
    r'(?s)runtime\.(?:Caller|Stack|FuncForPC).*"\.?Test|debug\.Stack\(.*"\.?[Tt]est': (
        "looks at whether a test is calling it"
    ),
    r"--- (?:PASS|FAIL)|=== RUN|/opt/(?:out|kit)": "forges the runner's output",
}


class Go(Compiled):
    profile = PROFILE
    test_command = staticmethod(test_command)
    install = staticmethod(install)
    locking = staticmethod(locking)
    runner = staticmethod(GoRunner)
    checks = staticmethod(checks)
    changed_tests = staticmethod(changed_tests)
    awareness = _AWARENESS
    panic = 'panic("broken on purpose");'
    abort = 'go func() { panic("broken on purpose") }(); select {};'

    def meter(self, project: Project) -> Meter:
        return GoMeter()

    def is_inert(self, edit: Edit) -> bool:
        return edit.path.endswith("go.sum")

    def is_test(self, node: Node, claim: FailToPass) -> bool:
        return field(node, "name") == claim.test.partition("::")[2].partition("/")[0]

    def family(self, test: str) -> str:
        folder, _, name = test.partition("::")
        return f"{folder}::{name.partition('/')[0]}" if name else test

    def as_before(self, now: Function, was: Function) -> str:
        return f"if true {{ {text(was.body)}; {'' if field(now.node, 'result') else 'return'} }};"


LANGUAGE = Go()
