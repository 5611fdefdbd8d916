"""Reading Python source without running it."""

import ast
import importlib.util
import re
import warnings
from collections.abc import Iterator, Sequence

Function = ast.FunctionDef | ast.AsyncFunctionDef
_BLOCKS = (ast.If, ast.Try, ast.With)
_LONG_BITS = 14_000
_LONG_NUMBER = re.compile(rb"(?i)\b0[xob][0-9a-f_]{3500}")
# What hostile or merely enormous source makes the parser raise.
UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def parse(source: bytes | None) -> ast.Module | None:
    if source is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(source)
        if _LONG_NUMBER.search(source):
            _LongNumbers().visit(tree)
    except UNREADABLE:
        return None
    return tree


class _LongNumbers(ast.NodeTransformer):
    """Python refuses to print a number of over 4,300 digits, in `ast.dump` too. As a name it unparses the same."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if isinstance(node.value, int) and node.value.bit_length() > _LONG_BITS:
            return ast.copy_location(ast.Name(hex(node.value), ast.Load()), node)
        return node


def unparse(tree: ast.Module, original: bytes) -> bytes:
    shebang = original.partition(b"\n")[0] + b"\n" if original.startswith(b"#!") else b""
    return shebang + ast.unparse(ast.fix_missing_locations(tree)).encode(errors="backslashreplace") + b"\n"


def lines_of(source: bytes) -> list[str]:
    """The lines of source that parses, numbered as the parser numbers them."""
    return importlib.util.decode_source(source).split("\n")


def first_line(node: ast.stmt) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", ()))])


def statements(body: Sequence[ast.stmt], owner: str = "") -> Iterator[tuple[str, ast.stmt]]:
    """Each statement that runs at import, with the dotted class that it stands in ("" or "Class.")."""
    for node in body:
        yield owner, node
        if isinstance(node, ast.ClassDef):
            yield from statements(node.body, f"{owner}{node.name}.")
        elif isinstance(node, _BLOCKS):
            handlers = [part for handler in getattr(node, "handlers", ()) for part in handler.body]
            yield from statements([*node.body, *handlers, *getattr(node, "orelse", ())], owner)


def functions(tree: ast.Module) -> dict[str, Function]:
    """By dotted name. A name that is defined again, as by a property's setter, gets a `'` each time."""
    found: dict[str, Function] = {}
    for owner, node in statements(tree.body):
        if isinstance(node, Function):
            name = owner + node.name
            while name in found:
                name += "'"
            found[name] = node
    return found


def binds(node: ast.stmt) -> list[str]:
    """The names that one statement defines."""
    if isinstance(node, Function | ast.ClassDef):
        return [node.name]
    if isinstance(node, ast.Import | ast.ImportFrom):
        return [(alias.asname or alias.name).partition(".")[0] for alias in node.names if alias.name != "*"]
    targets = node.targets if isinstance(node, ast.Assign) else [node.target] if isinstance(node, ast.AnnAssign) else []
    return [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


def is_prose(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def behaviour(function: Function) -> list[str]:
    """A function's body in a form that ignores layout, comments and its docstring."""
    return [ast.dump(node) for node in function.body if not is_prose(node)]


def parameters(function: Function) -> list[str]:
    return [arg.arg for arg in (*function.args.posonlyargs, *function.args.args, *function.args.kwonlyargs)]


def names_in(node: ast.AST) -> set[str]:
    return {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}


def strings_in(node: ast.AST) -> list[str]:
    return [part.value for part in ast.walk(node) if isinstance(part, ast.Constant) and isinstance(part.value, str)]


def last_name(node: ast.AST) -> str:
    """`TABLE`, for that and for `self.TABLE`."""
    return node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else ""


def called(node: ast.Call) -> str:
    """`read`, for `open(p).read()`."""
    return last_name(node.func)


class Scopes:
    """For each test of a file: its function, and the helpers, fixtures and constants there that it uses."""

    def __init__(self, tree: ast.Module) -> None:
        self.tree = tree
        self._named: dict[str, list[ast.stmt]] = {}
        for _, node in statements(tree.body):
            for name in () if isinstance(node, ast.ClassDef) else binds(node):
                self._named.setdefault(name, []).append(node)

    def of(self, test: str) -> list[ast.stmt]:
        """Empty if the test is not written in this file."""
        waiting, seen, found = [test.partition("[")[0].rpartition("::")[2]], set(), []
        while waiting:
            name = waiting.pop()
            if name not in seen:
                seen.add(name)
                for node in self._named.get(name, ()):
                    found.append(node)
                    waiting += [*names_in(node), *(parameters(node) if isinstance(node, Function) else ())]
                    waiting += [last_name(part) for part in ast.walk(node) if _on_self(part)]
        return found


def _on_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "self"
