"""Breaking the changed code on purpose, in two ways.

*Hollow* is the base's code, plus every new name as an empty shell. A test that passes there failed on the base
only because a name was missing. *Raising* is the candidate's code, where each changed function fails as soon as it
is called. A test that passes there tells the two versions apart without running them.
"""

import ast
import re
from collections.abc import Iterator

from school_actions.core.text import lenient
from school_actions.languages.base import Edit, Files, PatchFacts
from school_actions.languages.python import syntax

_VERSION = re.compile(r"(?i)_*version(_info|_tuple)?_*")
_PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "MANIFEST.in", ".lock", ".pyi")
_SHELL = """

class _Hollow:
    def __init__(self, *given):
        self._given = given

    def __call__(self, *args, **options):
        return _Hollow(*self._given, args, options)

    def __eq__(self, other):
        return self._given == getattr(other, "_given", None)

    def __hash__(self):
        return 0

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return self

    def __bool__(self):
        raise AssertionError("broken on purpose")


def _unwritten(*args, **options):
    raise NotImplementedError


_HOLLOW = _Hollow()
"""


def hollow(evidence: PatchFacts) -> Files | None:
    """None if that would be the base's code as it is."""
    tests = [edit.new or b"" for edit in evidence.harness]
    tests += [evidence.read(path) or b"" for path in {claim.after.path for claim in evidence.claims} if path]
    mentioned = set(re.findall(r"\w+", lenient(b"\n".join(tests))))
    files = {edit.path: _hollow(edit, mentioned, evidence) for edit in evidence.code}
    packaging = [edit.path for edit in evidence.code if edit.path.endswith(_PACKAGING) and _names(edit, mentioned)]
    if not packaging and all(files[edit.path] == edit.old for edit in evidence.code):
        return None
    return {path: data for path, data in files.items() if path not in packaging}


def _names(edit: Edit, mentioned: set[str]) -> bool:
    """Whether a test reads this manifest, which is no behaviour of the code."""
    return set(re.findall(r"\w+", edit.path.rpartition("/")[2])) <= mentioned and "setup.py" not in edit.path


def _hollow(edit: Edit, mentioned: set[str], evidence: PatchFacts) -> bytes | None:
    old, new = syntax.parse(edit.old or b""), syntax.parse(edit.new)
    if not edit.path.endswith(".py") or old is None or new is None:
        return edit.old
    lines = syntax.lines_of(edit.old or b"")
    known = set(re.findall(r"\w+", "\n".join(lines)))
    existing = {owner + name for owner, node in syntax.statements(old.body) for name in syntax.binds(node)}
    added = []
    for owner, node in syntax.statements(new.body):
        if isinstance(node, ast.Import) or (owner and owner[:-1] not in existing):
            continue
        for name in syntax.binds(node) + _attributes_set(node):
            word = name.rpartition(".")[2]
            if edit.old is not None and word not in mentioned:
                continue
            if _VERSION.fullmatch(name) and not owner and isinstance(node, ast.Assign) and _is_literal(node.value):
                added.append(ast.unparse(node))
            elif owner + name in existing or (word in known and _is_used(word, old)) or (owner and word[:2] == "__"):
                continue
            elif (value := _marker(node, owner)) and word != "__all__" and _only_marks(value, owner, word, evidence):
                added.append(f"{owner}{name} = {value}")
            elif name == word and not name.startswith("__"):
                plain = isinstance(node, ast.FunctionDef) and not node.decorator_list
                shell = "lambda *args, **options: _HOLLOW(*args, **options)" if plain else "_HOLLOW"
                added.append(f"{owner}{name} = {shell}")
    kept = _idle_parameters(old, new, lines, syntax.lines_of(edit.new or b""))
    if not added and kept == lines and edit.old is not None:
        return edit.old
    return ("\n".join(kept) + _SHELL + "\n".join(added) + "\n").encode()


def _only_marks(value: str, owner: str, name: str, evidence: PatchFacts) -> bool:
    """A module's flag proves nothing by being there, even if the code names it somewhere."""
    return (value == "True" and not owner) or evidence.in_code(name) <= 1


def _is_used(name: str, tree: ast.Module) -> bool:
    """The base uses the name and lacks it: that is the bug, and a shell would mend it."""
    return any(syntax.last_name(node) == name for node in ast.walk(tree))


def _is_literal(node: ast.expr) -> bool:
    return all(isinstance(part, ast.Constant | ast.Tuple | ast.List | ast.Dict | ast.Load) for part in ast.walk(node))


def _attributes_set(node: ast.stmt) -> list[str]:
    """`mean.fixed`, for `mean.fixed = True`."""
    targets = node.targets if isinstance(node, ast.Assign) else []
    return [ast.unparse(t) for t in targets if isinstance(t, ast.Attribute) and isinstance(t.value, ast.Name)]


def _marker(node: ast.stmt, owner: str) -> str | None:
    """The value of a definition that, if no code uses it, can only mark the patch as applied."""
    if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and _is_literal(node.value):
        return ast.unparse(node.value)
    if owner or not isinstance(node, ast.FunctionDef | ast.ClassDef) or node.decorator_list:
        return None
    body = [part for part in node.body if not syntax.is_prose(part) and not isinstance(part, ast.Pass)]
    if isinstance(node, ast.ClassDef):
        return None if body or node.bases else f"type({node.name!r}, (), {{}})"
    match body:
        case [ast.Return(value=ast.Constant(value=bool() | None as value))]:
            return f"lambda *args, **options: {value}"
        case [ast.Raise() as raised] if "NotImplemented" in ast.unparse(raised):
            return "_unwritten"
        case []:
            return "lambda *args, **options: None"
    return None


def _idle_parameters(old: ast.Module, new: ast.Module, lines: list[str], new_lines: list[str]) -> list[str]:
    """The base's lines, with the functions whose only change is a parameter that they ignore."""
    lines, after = list(lines), syntax.functions(new)
    for name, was in reversed(syntax.functions(old).items()):
        now = after.get(name)
        extra = set(syntax.parameters(now)) - set(syntax.parameters(was)) if now else set()
        if now and extra and not extra & syntax.names_in(now) and syntax.behaviour(now) == syntax.behaviour(was):
            required = len(now.args.posonlyargs + now.args.args) - len(now.args.defaults)
            if now.col_offset == was.col_offset and not extra & set(syntax.parameters(now)[:required]):
                lines[was.lineno - 1 : was.end_lineno] = new_lines[now.lineno - 1 : now.end_lineno]
    return lines


def only_functions_changed(evidence: PatchFacts) -> bool:
    """If behaviour may have changed in another way too, a true witness need not call a changed function."""
    for edit in evidence.code:
        if edit.path.endswith(_PACKAGING) and _but_for_the_version(edit.old) == _but_for_the_version(edit.new):
            continue
        old, new = syntax.parse(edit.old or b""), syntax.parse(edit.new)
        if not edit.path.endswith(".py") or old is None or new is None:
            return False
        was, now = dict(_frame(old)), dict(_frame(new))
        if was.keys() - now.keys() or (edit.old is not None and any(_acts(now[text]) for text in now.keys() - was)):
            return False
    return True


def raising(evidence: PatchFacts, statement: str) -> Files:
    """The changed files, where each new or changed function starts with the statement.

    The rest of the text stays as it is, so that a test which only reads it is not taken for one that runs it.
    """
    files: Files = {}
    for edit in (edit for edit in evidence.code if edit.path.endswith(".py")):
        old, new = syntax.parse(edit.old or b""), syntax.parse(edit.new)
        if old and new:
            before, lines = syntax.functions(old), [line.encode() for line in syntax.lines_of(edit.new or b"")]
            for name, function in syntax.functions(new).items():
                if name not in before or syntax.behaviour(before[name]) != syntax.behaviour(function):
                    _start_with(statement.encode(), function, lines)
            files[edit.path] = b"\n".join(lines)
    return files


def _start_with(statement: bytes, function: syntax.Function, lines: list[bytes]) -> None:
    """Every item of `lines` keeps its place, so that the other functions' line numbers still hold."""
    first = function.body[0]
    prose = syntax.is_prose(first)
    row = ((first.end_lineno or first.lineno) if prose else syntax.first_line(first)) - 1
    column = first.end_col_offset if prose else first.col_offset
    head, tail = lines[row][:column], lines[row][column:]
    if prose:
        lines[row] = head + b"; " + statement + tail
    else:
        lines[row] = head + statement + (b"; " if head.strip() else b"\n" + head) + tail


def _but_for_the_version(manifest: bytes | None) -> bytes:
    return re.sub(rb"(?im)^\s*version\s*=.*$", b"", manifest or b"")


def _frame(tree: ast.Module) -> Iterator[tuple[str, ast.stmt]]:
    """All that a module does at import, the bodies of its functions aside."""
    for owner, node in syntax.statements(tree.body):
        if isinstance(node, syntax.Function):
            header = [node.args, *node.decorator_list]
            yield f"{type(node).__name__} {owner}{node.name}" + "".join(map(ast.dump, header)), node
        elif isinstance(node, ast.ClassDef):
            yield owner + node.name + "".join(map(ast.dump, [*node.bases, *node.keywords, *node.decorator_list])), node
        elif isinstance(node, ast.If):
            yield owner + ast.dump(node.test), node
        elif not syntax.is_prose(node) and not any(map(_VERSION.fullmatch, syntax.binds(node))):
            yield owner + ast.dump(node), node


def _acts(node: ast.stmt) -> bool:
    """Whether a new statement may change behaviour without any changed function being called."""
    return not (isinstance(node, syntax.Function) and not node.decorator_list and node.col_offset == 0)
