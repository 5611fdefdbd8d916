"""Dividing a patch into code and harness, and making the mixed trees that the gate runs."""

import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from school_actions.core import limits
from school_actions.core.text import lenient
from school_actions.languages.base import UNREAD, Edit, inside
from school_actions.languages.profile import Role
from school_actions.languages.registry import PROFILES, language_of, profile_of
from school_actions.languages.roles import import_name, is_about_the_project, ships
from school_actions.repo.search import WordSearch
from school_actions.repo.source import Source
from school_actions.repo.trees import FILE, SUBMODULE, Change, Entry, Trees
from school_actions.workspace.model import Project

READ_BYTES = 2 * limits.MIB  # of each changed file, for analysis; all of it is tested
_SEARCHED = 200  # changed files; beyond that, two searches for each would cost more than the tests
_LAUNCHERS = {"make": ("Makefile", "makefile", "GNUmakefile"), "just": ("justfile",), "nox": ("noxfile.py",)}
_DATA = (".json", ".jsonl", ".txt", ".csv", ".tsv", ".yaml", ".yml", ".xml", ".out", ".golden", ".snap", ".expected")


@dataclass(frozen=True)
class Part:
    edit: Edit
    role: Role
    project: Project
    holds_tests: bool = False  # a code file whose inner tests changed


class Split:
    """The parts of a patch, and the four trees that they make.

    `base`             the base's code and harness
    `written`          the candidate's code and harness
    `under_old_tests`  the candidate's code under the base's harness
    `before`           the base's code under the candidate's harness

    Docs are the candidate's in all but the first, so that no test of their text is taken for a witness.
    """

    def __init__(self, trees: Trees, base: str, tree: str, changes: Sequence[Change], projects: Sequence[Project]):
        self.trees, self.base, self.written = trees, trees.tree_of(base), trees.tree_of(tree)
        self.changes = {change.path: change for change in changes}
        self.projects = projects
        self.parts: list[Part] = []
        self._old, self._new = WordSearch(trees, self.base), WordSearch(trees, self.written)
        self._paths = {project.path: Source(trees, self.base, project.path).files for project in projects}
        edits = self._read(changes)
        roles = {edit.path: self._own_role(edit) for edit in edits}
        self._search_ahead(edits, roles)
        old_harness: dict[str, Entry | bytes | None] = {}
        old_code: dict[str, Entry | bytes | None] = {}
        for edit in edits:
            project = self._owner(edit.path)
            language, old = language_of(project), self.changes[edit.path].old
            role = self._role(edit, project, roles[edit.path])
            holds_tests = False
            if role == "code":
                old_code[edit.path] = old
                if edit.new is not None and (grafted := language.graft(edit.path, edit.new, edit.old)) != edit.new:
                    old_harness[edit.path], holds_tests = self._entry(edit.path, grafted), True
                if edit.old and edit.new and (before := language.graft(edit.path, edit.old, edit.new)) != edit.old:
                    old_code[edit.path], holds_tests = self._entry(edit.path, before), True
            elif role != "docs":
                old_harness[edit.path] = old
            self.parts.append(Part(edit, role, project, holds_tests))
        self.under_old_tests = self._compose(old_harness)
        self.before = self._compose(old_code)

    def edits(self, *roles: Role, project: Project | None = None) -> list[Edit]:
        return [p.edit for p in self.parts if p.role in roles and project in (None, p.project)]

    def overlay(self, files: Mapping[str, bytes | None]) -> str:
        """The candidate with some files replaced."""
        return self._compose({path: self._entry(path, data) for path, data in files.items()})

    def lines_in_code(self, word: str, project: Project) -> int:
        return sum(lines for path, lines in self._new.files(word).items() if self._is(path, project, "code"))

    def tests_naming(self, word: str, project: Project) -> list[str]:
        return [path for path in self._new.files(word) if self._is(path, project, "test")]

    def base_names(self, word: str, project: Project) -> bool:
        """Whether the base's code, or what its tests share, holds this word."""
        return any(self._is(path, project, "code", "support") for path in self._old.files(word))

    def shares(self, edit: Edit, project: Project) -> bool:
        """Whether other tests may import this test file, so that its change reaches them."""
        stem = PurePosixPath(edit.path).stem
        others = self._new.files(stem) if edit.old is not None else ()
        return any(path != edit.path and self._is(path, project, "test", "support") for path in others)

    def _own_role(self, edit: Edit) -> Role:
        """The role that a file's path and content give it."""
        project = self._owner(edit.path)
        return language_of(project).role(edit, project, self._paths[project.path])

    def _search_ahead(self, edits: Sequence[Edit], roles: Mapping[str, Role]) -> None:
        """Search each tree once for the names of all the changed files that are not plainly code."""
        others = [edit for edit in edits if roles[edit.path] != "code" and _may_be_imported(edit.path)]
        self._old.load(import_name(edit.path) for edit in others if edit.old is not None)
        stems = [PurePosixPath(edit.path).stem for edit in others if roles[edit.path] == "test"]
        self._new.load([*stems, *(import_name(edit.path) for edit in others if edit.old is None)])

    def _code_imports(self, path: str, search: WordSearch, seen: set[str]) -> bool:
        """Whether code imports the file, directly or through other files that are not named as code."""
        seen.add(path)
        source = Source(self.trees, search.tree)
        holders = [name for name in search.files(import_name(path)) if name not in seen and profile_of(name)]
        for name, text in list(source.texts(filter(ships, holders))):
            project, profile = self._owner(name), profile_of(name)
            if not profile or not profile.imports(name, text, path, source.everything):
                continue
            language = language_of(project)
            without_tests = lenient(language.graft(name, text.encode(), None))
            if not language.is_source(name) or not profile.imports(name, without_tests, path, source.everything):
                continue
            if self._own_role(Edit(name, text.encode(), text.encode())) == "code":
                return True
            if name not in seen and len(seen) < _SEARCHED and self._code_imports(name, search, seen):
                return True
        return False

    def _role(self, edit: Edit, project: Project, role: Role) -> Role:
        """The role that the rest of the tree gives it. For an old file the base decides, so no patch can choose."""
        search = self._new if edit.old is None else self._old
        if role != "code" and _may_be_imported(edit.path) and self._code_imports(edit.path, search, set()):
            return "code"
        if role == "code" and (_launches(project, edit.path) or self._only_tests_name(edit, project)):
            return "support"
        return self._role_of_document(edit, project) if role == "docs" else role

    def _role_of_document(self, edit: Edit, project: Project) -> Role:
        """A template that the code reads, or expected output that a test reads, may lie among the documents."""
        path = PurePosixPath(edit.path)
        if is_about_the_project(path) or path.suffix not in (*_DATA, ".md") or len(self.changes) > _SEARCHED:
            return "docs"
        if path.suffix in _DATA and self._only_tests_name(edit, project):
            return "support"
        return "code" if not path.parent.name and self.lines_in_code(path.name, project) else "docs"

    def _only_tests_name(self, edit: Edit, project: Project) -> bool:
        """Data outside the test folders is harness too, if tests read it and no code does."""
        path = PurePosixPath(edit.path)
        if not (path.suffix in _DATA or (edit.old is None and not language_of(project).is_source(edit.path))):
            return False
        if len(self.changes) > _SEARCHED:
            return False
        if not any(self._is(found, project, "test", "support") for found in self._new.files(path.name)):
            return False
        return not self.lines_in_code(path.stem, project) and not (
            path.parent.name and self.lines_in_code(path.parent.name, project)
        )

    def _is(self, path: str, project: Project, *roles: Role) -> bool:
        language = language_of(project)
        return language.is_source(path) and language.role(Edit(path, b"", b""), project, ()) in roles

    def _owner(self, path: str) -> Project:
        """The deepest project that holds the path; of several there, the one whose language it is."""

        def claim(project: Project) -> tuple[int, bool]:
            holds = not project.path or path.startswith(f"{project.path}/")
            return len(project.path) if holds else -1, path.endswith(language_of(project).endings)

        return max(self.projects, key=claim)

    def _read(self, changes: Sequence[Change]) -> list[Edit]:
        sides = [entry for change in changes for entry in (change.old, change.new) if entry]
        oids = list({entry.oid: None for entry in sides if entry.mode != SUBMODULE and entry.size <= READ_BYTES})
        blobs = dict(zip(oids, self.trees.blobs(oids), strict=True))

        def content(entry: Entry | None) -> bytes | None:
            return blobs.get(entry.oid, UNREAD + entry.oid.encode()) if entry else None

        return [Edit(change.path, content(change.old), content(change.new)) for change in changes]

    def _entry(self, path: str, data: bytes | None) -> Entry | None:
        if data is None:
            return None
        change = self.changes.get(path)
        known = change and (change.new or change.old)
        oid = self.trees.git.text("hash-object", "-w", "--stdin", stdin=data)
        return Entry(known.mode if known and known.mode != SUBMODULE else FILE, oid)

    def _compose(self, files: Mapping[str, Entry | bytes | None]) -> str:
        return self.trees.compose(self.written, files) if files else self.written


def _may_be_imported(path: str) -> bool:
    """Whether it is source or JSON. A manifest is `support` for its test keys, though code reads its version."""
    is_manifest = any(PurePosixPath(path).name in each.markers for each in PROFILES)
    return bool(profile_of(path) or path.endswith(".json")) and not is_manifest


def _launches(project: Project, path: str) -> bool:
    """Whether the test command starts with this file: a script, or the Makefile."""
    try:
        words = shlex.split(project.test)
    except ValueError:
        words = project.test.split()
    name = inside(project, path)
    started = [word for before, word in zip(["&&", *words], words, strict=False) if _starts_next(before)]
    return any(name == word.removeprefix("./") or name in _LAUNCHERS.get(word, ()) for word in started)


def _starts_next(word: str) -> bool:
    return bool(re.fullmatch(r"&&|\|\||.*;|\w+=.*|(?:ba|z|da)?sh|python[\d.]*|node|exec|env|-[eux]+", word))
