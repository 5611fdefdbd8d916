"""Dividing a patch into code and harness, and making the mixed trees that the gate runs."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from school_actions.core import limits
from school_actions.languages.base import UNREAD, Edit, Language, Role, inside, is_about_the_project
from school_actions.languages.registry import language_of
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

    `base`     the base's code and harness
    `written`  the candidate's code and harness
    `guarded`  the candidate's code under the base's harness
    `before`   the base's code under the candidate's harness

    Docs are the candidate's in all but the first, so that no test of their text is taken for a witness.
    """

    def __init__(self, trees: Trees, base: str, tree: str, changes: Sequence[Change], projects: Sequence[Project]):
        self.trees, self.base, self.written = trees, trees.tree_of(base), trees.tree_of(tree)
        self.changes = {change.path: change for change in changes}
        self.projects = projects
        self.parts: list[Part] = []
        paths = list(trees.entries(base))
        old_harness: dict[str, Entry | bytes | None] = {}
        old_code: dict[str, Entry | bytes | None] = {}
        for edit in self._read(changes):
            project = self._owner(edit.path)
            language, old = language_of(project), self.changes[edit.path].old
            role = self._role(edit, project, language, paths)
            holds_tests = False
            if role == "code":
                old_code[edit.path] = old
                if edit.new is not None and (guarded := language.graft(edit.path, edit.new, edit.old)) != edit.new:
                    old_harness[edit.path], holds_tests = self._entry(edit.path, guarded), True
                if edit.old and edit.new and (before := language.graft(edit.path, edit.old, edit.new)) != edit.old:
                    old_code[edit.path], holds_tests = self._entry(edit.path, before), True
            elif role != "docs":
                old_harness[edit.path] = old
            self.parts.append(Part(edit, role, project, holds_tests))
        self.guarded = self._compose(old_harness)
        self.before = self._compose(old_code)

    def edits(self, *roles: Role, project: Project | None = None) -> list[Edit]:
        return [p.edit for p in self.parts if p.role in roles and project in (None, p.project)]

    def overlay(self, files: Mapping[str, bytes | None]) -> str:
        """The candidate with some files replaced."""
        return self._compose({path: self._entry(path, data) for path, data in files.items()})

    def lines_in_code(self, word: str, project: Project) -> int:
        return sum(lines for path, lines in self._grep(self.written, word).items() if self._is(path, project, "code"))

    def tests_naming(self, word: str, project: Project) -> list[str]:
        return [path for path in self._grep(self.written, word) if self._is(path, project, "test")]

    def base_names(self, word: str, project: Project) -> bool:
        """Whether the base's code, or what its tests share, holds this word."""
        return any(self._is(path, project, "code", "support") for path in self._grep(self.base, word))

    def shares(self, edit: Edit, project: Project) -> bool:
        """Whether other tests may import this test file, so that its change reaches them."""
        stem = PurePosixPath(edit.path).stem
        others = self._grep(self.written, stem) if edit.old is not None else {}
        return any(path != edit.path and self._is(path, project, "test", "support") for path in others)

    def _role(self, edit: Edit, project: Project, language: Language, paths: Sequence[str]) -> Role:
        role = language.role(edit, project, paths)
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
        if not any(self._is(found, project, "test", "support") for found in self._grep(self.written, path.name)):
            return False
        return not self.lines_in_code(path.stem, project) and not (
            path.parent.name and self.lines_in_code(path.parent.name, project)
        )

    def _is(self, path: str, project: Project, *roles: Role) -> bool:
        language = language_of(project)
        return language.is_source(path) and language.role(Edit(path, b"", b""), project, ()) in roles

    def _grep(self, tree: str, word: str) -> dict[str, int]:
        rows = self.trees.git.attempt("grep", "-czIwF", "-e", word, tree).stdout
        return {os.fsdecode(name): int(lines) for name, lines in re.findall(rb"[0-9a-f]+:([^\0]*)\0(\d+)\n", rows)}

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
