"""What a witness's own text shows: that it reads the changed source, or that it asserts nothing."""

import ast
import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from school_actions.core.reasons import reason
from school_actions.core.records.gate import Reason
from school_actions.languages.base import FailToPass, PatchFacts
from school_actions.languages.python import syntax

_READS = {"open", "read_text", "read_bytes", "stat", "getsize", "getmtime", "getline", "getlines", "get_data", "cmp"}
_INSPECTS = {"getsource", "getsourcelines", "findsource", "getcomments", "get_source", "get_instructions", "Bytecode"}
_INSPECTS |= {"co_code", "co_consts", "co_firstlineno", "co_names", "co_lnotab", "co_lines", "co_nlocals"}
_INSPECTS |= {"co_stacksize", "co_linetable", "co_positions", "source_hash"}
_SHELL_READS = {"grep", "cat", "wc", "md5sum", "sha256sum", "diff"}
_CHECKS = re.compile(r"(?i)assert|raises|warns|fail|check|expect|verify")


def scopes(evidence: PatchFacts) -> Iterator[tuple[str, syntax.Scopes, dict[str, list[FailToPass]]]]:
    """Each Python file that holds claims, with its claims by test function."""
    files: dict[str, dict[str, list[FailToPass]]] = {}
    for claim in evidence.claims:
        if claim.after.path and claim.after.path.endswith(".py"):
            files.setdefault(claim.after.path, {}).setdefault(claim.test.partition("[")[0], []).append(claim)
    for path, claims in files.items():
        if tree := syntax.parse(evidence.read(path)):
            yield path, syntax.Scopes(tree), claims


def refute(evidence: PatchFacts) -> dict[str, Reason]:
    found: dict[str, Reason] = {}
    code = b"\n".join(edit.old or b"" for edit in evidence.code)
    inspects = {name for name in _INSPECTS if name.encode() not in code}  # unless that is what the project does
    names = {PurePosixPath(edit.path).name for edit in evidence.code if edit.path.endswith(".py")}
    for path, file, claims in scopes(evidence):
        shared = syntax.Scopes(ast.Module([*file.tree.body, *_shared_with(path, file.tree, evidence)], []))
        for test, family in claims.items():
            scope = shared.of(test)
            if node := _reads_source(scope, inspects, names) or _reads_docstring(scope, evidence):
                message = f"{test} is no proof: it reads the text of the changed code instead of running it."
                why = reason(
                    "witness-reads-source",
                    message,
                    path=path,
                    line=node.lineno if _lies_in(node, file.of(test)) else family[0].after.line,
                )
                found |= {claim.test: why for claim in family}
            elif idle := _asserts_nothing(file.of(test)):
                message = f"{test} is no proof: what it asserts is true whatever the code returns."
                why = reason("witness-vacuous", message, path=path, line=idle.lineno)
                found |= {claim.test: why for claim in family}
    return found


def _asserts_nothing(scope: Sequence[ast.stmt]) -> ast.Assert | None:
    """A test with no assertion says that nothing is raised. One whose assertions cannot fail only pretends to more."""
    nodes = [node for statement in scope for node in ast.walk(statement)]
    if any(isinstance(node, ast.Call) and _CHECKS.search(syntax.called(node)) for node in nodes):
        return None
    asserts = [node for node in nodes if isinstance(node, ast.Assert)]
    return asserts[0] if asserts and all(_always_holds(node.test) for node in asserts) else None


def _always_holds(test: ast.expr) -> bool:
    match test:
        case ast.Constant(value=value):
            return bool(value)
        case ast.Tuple(elts=items):
            return bool(items)
        case ast.BoolOp(op=ast.Or(), values=parts):
            return any(map(_always_holds, parts))
        case ast.Compare(left=ast.Name(id=left), ops=[ast.Is()], comparators=[ast.Name(id=right)]):
            return left == right
        case ast.Call(func=ast.Name(id="isinstance"), args=[_, ast.Name(id="object")]):
            return True
    return False


def _shared_with(path: str, tree: ast.Module, evidence: PatchFacts) -> Iterator[ast.stmt]:
    """What the patch adds to the fixtures and helpers that a test file can use."""
    imported = {getattr(node, "module", None) or "" for node in tree.body}
    for edit in evidence.harness:
        file = PurePosixPath(edit.path)
        serves = file.name == "conftest.py" and PurePosixPath(path).is_relative_to(file.parent)
        if file.suffix == ".py" and (serves or any(name.rpartition(".")[2] == file.stem for name in imported)):
            old, new = syntax.parse(edit.old or b""), syntax.parse(edit.new)
            known = set(map(ast.dump, old.body if old else ()))
            yield from (node for node in (new.body if new else ()) if ast.dump(node) not in known)


def _lies_in(node: ast.expr, scope: Sequence[ast.stmt]) -> bool:
    return any(part is node for statement in scope for part in ast.walk(statement))


def _reads_source(scope: Sequence[ast.stmt], inspects: set[str], files: set[str]) -> ast.expr | None:
    nodes = [node for statement in scope for node in ast.walk(statement)]
    if any(isinstance(node, ast.Call) and syntax.called(node) in ("exec", "run_path") for node in nodes):
        return None
    values = {name: n.value for n in nodes if isinstance(n, ast.Assign) for name in syntax.binds(n)}
    for node in nodes:
        if isinstance(node, ast.Attribute | ast.Name) and syntax.last_name(node) in inspects:
            return node
        if not isinstance(node, ast.Call):
            continue
        words = [word for text in syntax.strings_in(node) for word in text.split()]
        if syntax.called(node) in _READS or (words and words[0] in _SHELL_READS):
            parts = [node, *(values[name] for name in syntax.names_in(node) if name in values)]
            words = [word for part in parts for text in syntax.strings_in(part) for word in text.split()]
            attributes = {getattr(each, "attr", "") for part in parts for each in ast.walk(part)}
            own_file = "__file__" in attributes and not attributes & {"parent", "parents", "dirname", "with_name"}
            temporary = any("tmp" in name or "temp" in name for part in parts for name in syntax.names_in(part))
            if own_file or (not temporary and any(PurePosixPath(word).name in files for word in words)):
                return node
    return None


def _reads_docstring(scope: Sequence[ast.stmt], evidence: PatchFacts) -> ast.expr | None:
    """A test of `__doc__` may be about a decorator. It is about text if it quotes a docstring that the patch wrote."""
    nodes = (node for statement in scope for node in ast.walk(statement) if isinstance(node, ast.Attribute))
    use = next((node for node in nodes if node.attr in ("__doc__", "getdoc")), None)
    if use is None:
        return None
    quoted = [text for statement in scope for text in syntax.strings_in(statement) if text.strip()]
    for edit in evidence.code:
        old, new = _docstrings(edit.old), _docstrings(edit.new)
        if old != new and (not quoted or any((text in new) != (text in old) for text in quoted)):
            return use
    return None


def _docstrings(source: bytes | None) -> str:
    nodes = ast.walk(syntax.parse(source) or ast.Pass())
    return "\n".join(text for node in nodes if syntax.is_prose(node) for text in syntax.strings_in(node))
