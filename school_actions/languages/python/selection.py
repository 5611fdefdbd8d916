"""Which tests a change to a test file can reach."""

import ast
import re
from collections import Counter

from school_actions.core.text import lenient
from school_actions.languages.python import syntax

_SETTERS = ("setattr", "delattr", "os.chdir", "os.environ.update", "os.environ.pop", "os.environ.clear")
_IMPLICIT = re.compile(r"(?i)set_?up|tear_?down|pytest|load_tests|^__")


def changed_tests(old: bytes, new: bytes) -> frozenset[str] | None:
    """The test functions that are new or edited, unless something else changed that the others could feel."""
    before, after = _units(old), _units(new)
    if before is None or after is None:
        return None
    if any(not is_test for text, (is_test, _) in before.items() if text not in after):
        return None
    used = set(re.findall(r"\w+", lenient(old)))
    tests: set[str] = set()
    for text, (is_test, names) in after.items():
        if text in before:
            continue
        if is_test:
            tests.update(names)
        elif not names or "autouse" in text or any(name in used or _IMPLICIT.search(name) for name in names):
            return None
    return frozenset(tests) or None


def leaks(old: bytes, new: bytes) -> bool:
    """Whether new lines set something in an imported module or in the process, where later tests may meet it."""
    return bool(_settings(new) - _settings(old))


def _settings(source: bytes) -> Counter[str]:
    nodes = list(ast.walk(syntax.parse(source) or ast.Pass()))
    imported = {name for node in nodes if isinstance(node, ast.Import | ast.ImportFrom) for name in syntax.binds(node)}

    def sets(node: ast.AST) -> bool:
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            return ast.unparse(node).replace("[", ".").partition(".")[0] in imported
        return isinstance(node, ast.Call) and ast.unparse(node.func) in _SETTERS

    return Counter(ast.dump(node) for node in nodes if sets(node))


def _units(source: bytes) -> dict[str, tuple[bool, list[str]]] | None:
    """The text of each definition, whether it is a test, and the names that it binds."""
    tree = syntax.parse(source)
    if tree is None:
        return None
    lines, units = syntax.lines_of(source), {}
    for owner, node in syntax.statements(tree.body):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                name = alias.asname or alias.name
                units[f"{getattr(node, 'module', '')} {alias.name} {name}"] = (False, [] if name == "*" else [name])
        elif isinstance(node, ast.ClassDef):
            header = " ".join(ast.unparse(part) for part in (*node.decorator_list, *node.bases))
            inherits = any(not ast.unparse(base).endswith(("TestCase", "object")) for base in node.bases)
            units[f"class {owner}{node.name} {header}"] = (False, [] if inherits else [node.name])
        elif not syntax.is_prose(node):
            is_test = isinstance(node, syntax.Function) and node.name.startswith("test")
            text = "\n".join(lines[syntax.first_line(node) - 1 : node.end_lineno])
            units[owner + text] = (is_test and "fixture" not in text.partition("def ")[0], syntax.binds(node))
    return units
