"""The test sources of a copy: finding their classes, planting a test, and cutting out what does not compile."""

import posixpath
import re
from collections.abc import Collection, Iterator

from tree_sitter import Node

from school_actions.core.text import lenient
from school_actions.languages.jvm import PROFILE
from school_actions.languages.parsed import syntax
from school_actions.languages.roles import role_in
from school_actions.languages.running import edits
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

_PACKAGE = re.compile(r"(?m)^\s*package\s+([\w.]+)")
_KOTLIN_CLASS = re.compile(r"(?m)^(?:\w+ +)*(?:class|object) +(\w+)")
_ANNOTATION = re.compile(
    r"import (org\.junit\.jupiter\.api|org\.junit|org\.testng\.annotations|kotlin\.test)\.(?:Test\b|\*)"
)
_PLANTED = {
    ".java": '{package}\npublic class {name} {{\n  @{framework}.Test\n  public void test() {{\n'
    '    throw new AssertionError("must fail");\n  }}\n}}\n',
    ".kt": '{package}\nclass {name} {{\n  @{framework}.Test\n  fun test() {{\n'
    '    if ("must fail".isNotEmpty()) throw AssertionError("must fail")\n  }}\n}}\n',
}  # fmt: skip
_BODIES = ("class_body", "interface_body", "enum_body_declarations")
_IMPORTS = ("import_declaration", "import")
# Without such a member the other tests would still compile, and fail for no fault of the code.
_SHARED = re.compile(
    r"@(?:[\w.]+\.)?(?:Before|After|Rule|ClassRule|RegisterExtension|Parameters)|\bsetUp\(|^(?:static|init)?\s*\{"
)


def package_of(source: str) -> str:
    found = _PACKAGE.search(source)
    return found[1] if found else ""


class TestSources:
    __test__ = False

    def __init__(self, workspace: Workspace, project: Project) -> None:
        self.workspace = workspace
        self.texts: dict[str, str] = {}
        self.classes: dict[str, list[str]] = {}  # the files of each class, by its full name; modules may share one
        prefix = f"{project.path}/" if project.path else ""
        for path in edits.tracked(workspace, project):
            if path.endswith(PROFILE.endings) and role_in(PROFILE, path.removeprefix(prefix)) in ("test", "support"):
                self.texts[path] = lenient(edits.read(workspace, path) or b"")
                for name in self.classes_in(path):
                    self.classes.setdefault(name, []).append(path)

    def classes_in(self, path: str) -> list[str]:
        text, (stem, ending) = self.texts[path], posixpath.splitext(posixpath.basename(path))
        package = package_of(text)
        names = _KOTLIN_CLASS.findall(text) if ending == ".kt" else [stem]
        return [f"{package}.{name}".lstrip(".") for name in names]

    def file_of(self, name: str, module: str) -> str | None:
        paths = self.classes.get(name.partition("$")[0], [])
        return max(
            paths, key=lambda path: len(posixpath.commonprefix([path, f"{module}/src/".lstrip("/")])), default=None
        )

    def plant(self, name: str) -> list[str]:
        """Write a test that must fail into each module, in the framework of its neighbour. Returns the files."""
        planted: dict[str, str] = {}
        for path, text in self.texts.items():
            module, ending = path.partition("src/test/")[0], posixpath.splitext(path)[1]
            if module not in planted and re.fullmatch(PROFILE.collected, path) and (used := _ANNOTATION.search(text)):
                package = package_of(text)
                line = f"package {package};" if package else ""
                planted[module] = posixpath.join(posixpath.dirname(path), name + ending)
                source = _PLANTED[ending].format(package=line, name=name, framework=used[1])
                edits.write(self.workspace, planted[module], source.encode())
        return list(planted.values())

    def cut_out(self, path: str, lines: Collection[int]) -> None:
        """Remove the members and imports on these lines, counted from 1, or else the whole file."""
        data = edits.read(self.workspace, path) or b""
        root = syntax.parse(path, data)
        members = [next(_members_at(root, line - 1), None) for line in lines]
        faulty = [node for node in members if node and not _is_shared(node)]
        cut = syntax.splice(data, {syntax.blank(data, node.start_byte, node.end_byte) for node in faulty})
        edits.write(self.workspace, path, cut if len(faulty) == len(members) and cut != data else None)


def _members_at(node: Node, row: int) -> Iterator[Node]:
    """Yield the declarations that hold a row, innermost first. A function's own classes are part of it."""
    for child in node.named_children:
        if child.start_point.row <= row <= child.end_point.row and "comment" not in child.type:
            if child.type in _BODIES or child.type in ("class_declaration", "object_declaration", "companion_object"):
                yield from _members_at(child, row)
            if node.type in _BODIES or child.type in _IMPORTS or (node.parent is None and "function" in child.type):
                yield child


def _is_shared(member: Node) -> bool:
    return "constructor" in member.type or bool(_SHARED.search(syntax.text(member)))
