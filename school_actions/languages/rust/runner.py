"""`cargo test`: unit, integration and doc tests."""

import io
import posixpath
import re
import shlex
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from tree_sitter import Node

from school_actions.core.text import lenient
from school_actions.languages.parsed import syntax
from school_actions.languages.running import base, compiled, edits, recorded
from school_actions.languages.running.base import MESSAGE_CHARACTERS, Picks, Plan, Result, Status, TestRun
from school_actions.languages.rust import TEST_FILE, rust_items
from school_actions.repo.source import dig
from school_actions.workspace.model import Project
from school_actions.workspace.workspace import Workspace

DOC_HOLDER = "school_doc_"  # starts the name of a module that only carries another version's doc tests

_MOST_NAMED = 500  # on one command line
_ROOT = re.compile(r"(?:^|/)(?:src/(?:lib|main|bin/[^/]+)|(?<!src/)tests/[^/]+(?:/main)?)\.rs$")
_STATUS: dict[str, Status] = {"ok": "passed", "FAILED": "failed", "ignored": "skipped"}
_RESULT = re.compile(r"test (.+?)(?: - (?:should panic|compile fail|compile))? \.\.\. (ok|FAILED|ignored)\b")
_DOC_TEST = re.compile(r"(\S+) - (.*?) ?\(line (\d+)\)")
_CARGO_TEST = """for word; do shift; case $word in
-q|--quiet|--nocapture|--no-capture|--no-fail-fast) ;; *) set -- "$@" "$word" ;; esac; done
CARGO_TERM_COLOR=never CARGO_TERM_QUIET=false cargo test --no-fail-fast --message-format=json "$@" {}"""


class RustRunner:
    can_list = False
    picks: Picks = ("tests",)

    def run(self, workspace: Workspace, project: Project, plan: Plan) -> TestRun:
        planted, files = base.planted_name(), set(edits.tracked(workspace, project))
        for path in filter(_ROOT.search, files):
            if (data := edits.read(workspace, path)) is not None:
                edits.write(workspace, path, data + f"\n#[test]\nfn {planted}() {{ assert_eq!(1, 2); }}\n".encode())
        cut_out: dict[str, Result] = {}
        with recorded.open_kit(workspace, project, plan) as tools:
            for _ in range(compiled.ROUNDS):
                last = compiled.run_round(tools, "cargo", _CARGO_TEST.format(_selection(project, plan, planted)))
                log = _Log(workspace.inside, project.path, files)
                log.read(last.log)
                if last.fault or not _cut_out(workspace, log.errors, cut_out):
                    break
        output = last.output("".join(log.said))
        if last.fault:
            base.take_planted(log.results, planted, required=False)
            return TestRun(log.results, last.fault.problem, output, last.fault.ending)
        if not log.built:
            return base.DOES_NOT_COMPILE.run(output)
        results = log.finish()
        ran = any(result.status == "passed" and "::doc " not in test for test, result in results.items())
        whole = not any(result.whole for result in results.values()) and not project.configured
        tampered = base.take_planted(results, planted, required=ran and whole and any(map(_ROOT.search, files)))
        return TestRun(results | cut_out, None, output, tampered=tampered, other_step_failed=not last.ok)


def _selection(project: Project, plan: Plan, planted: str) -> str:
    """Compiling costs most, and is the same for any choice; so only named tests are picked."""
    tests = plan.tests or ()
    if project.configured or not 0 < len(tests) <= _MOST_NAMED or any("::doc " in t or "::" not in t for t in tests):
        return ""
    return "--tests -- " + shlex.join([planted, *(test.partition("::")[2] for test in tests)])


@dataclass
class _Log:
    inside: str
    folder: str
    files: Collection[str]
    built: bool = False
    said: list[str] = field(default_factory=list)
    errors: list[tuple[str, int, int, str]] = field(default_factory=list)  # file, first and last byte, message
    results: dict[str, Result] = field(default_factory=dict)
    _roots: dict[str, str] = field(default_factory=dict)  # each test program's first source file
    _root: str | None = None
    _open: bool = False  # whether a test program has begun and not given its summary
    _ids: dict[str, str] = field(default_factory=dict)  # by the name that the current program prints
    _docs: dict[str, list[tuple[int, str]]] = field(default_factory=dict)
    _explaining: str | None = None

    def read(self, log: bytes) -> None:
        for raw in io.BytesIO(log):
            line = lenient(raw)
            if line.startswith('{"reason"') and (event := compiled.event(line)):
                self._from_cargo(event)
                continue
            self.said.append(line)
            if started := re.match(r"\s+(?:Running .*\((.*)\)$|Doc-tests )", line):
                self._close()
                self._root, self._ids = self._roots.get(posixpath.basename(started[1] or "")), {}
            elif re.match(r"running \d+ tests?$", line):
                self._open = True
            elif line.startswith("test result: "):
                self._open, self._explaining = False, None
            elif result := _RESULT.match(line):
                self._take(result[1], _STATUS[result[2]])
            elif heading := re.match(r"---- (.+) stdout ----|failures:", line):
                self._explaining = self._ids.get(heading[1])
            elif self._explaining and len((old := self.results[self._explaining]).message) < MESSAGE_CHARACTERS:
                said = re.sub(r"^thread '.*' (?:\(\d+\) )?", "", line)
                self.results[self._explaining] = replace(old, message=(old.message + said).lstrip())

    def _from_cargo(self, event: dict[str, Any]) -> None:
        if event["reason"] == "build-finished":
            self.built = event.get("success") is True
        elif event.get("executable"):
            source = str(dig(event, "target", "src_path")).removeprefix(f"{self.inside}/")
            self._roots[posixpath.basename(str(event["executable"]))] = source
        elif dig(event, "message", "level") == "error":
            rendered = str(dig(event, "message", "rendered"))
            self.said.append(rendered)
            spans = dig(event, "message", "spans")
            for span in (each for each in spans if dig(each, "is_primary")) if isinstance(spans, list) else ():
                while dig(span, "expansion", "span"):  # out of the macro, to where it was called
                    span = span["expansion"]["span"]
                start, end = dig(span, "byte_start"), dig(span, "byte_end")
                if isinstance(start, int) and isinstance(end, int):
                    self.errors.append((self._path(str(dig(span, "file_name"))), start, end, rendered))

    def _path(self, name: str) -> str:
        """Cargo names files from the root of its workspace, which may lie above the project."""
        name = name.removeprefix(f"{self.inside}/")
        near = posixpath.normpath(posixpath.join(self.folder, name))
        return near if near in self.files else posixpath.normpath(name)

    def _take(self, name: str, status: Status) -> None:
        if doc := _DOC_TEST.fullmatch(name):
            path, item = self._path(doc[1]), re.sub(rf"{DOC_HOLDER}\d+::|<.*>", "", doc[2])
            test = f"{path}::doc {item}".rstrip(" ") + ("" if item else " of the crate")
            self._docs.setdefault(test, []).append((int(doc[3]), f"{test}@{doc[3]}"))
            test += f"@{doc[3]}"
        else:
            test, path = f"{self._root}::{name}", self._file_of(name)
        self._ids[name] = test
        base.record(self.results, test, Result(status, path))

    def _file_of(self, name: str) -> str:
        root, modules = self._root or "", name.split("::")[:-1]
        for depth in range(len(modules), 0, -1):
            stem = posixpath.join(posixpath.dirname(root), *modules[:depth])
            if found := next((path for path in (f"{stem}.rs", f"{stem}/mod.rs") if path in self.files), None):
                return found
        return root

    def _close(self) -> None:
        if self._open and self._root:
            covers = posixpath.dirname(self._root) if self._root.endswith(("/lib.rs", "/main.rs")) else self._root
            message = "The test program ended before its tests were over.\n" + "".join(self.said[-12:])
            self.results[self._root] = base.unloadable(covers, message)
        self._open, self._explaining = False, None

    def finish(self) -> dict[str, Result]:
        """Doc tests are numbered within their item, since any edit moves their lines."""
        self._close()
        for test, found in self._docs.items():
            for number, (line, key) in enumerate(sorted(set(found)), 1):
                self.results[f"{test} #{number}"] = replace(self.results.pop(key), line=line)
        return self.results


def _cut_out(workspace: Workspace, errors: list[tuple[str, int, int, str]], noted: dict[str, Result]) -> bool:
    """Remove the test code that does not compile. False if there is none, or if other code does not compile."""
    files = {path: edits.read(workspace, path) or b"" for path, *_ in errors if path.endswith(".rs")}
    trees = {path: syntax.parse(path, data) for path, data in files.items()}
    cuts: dict[str, list[syntax.Splice]] = {}
    for path, start, end, message in errors:
        span = next(_faulty(trees[path], start, end, bool(TEST_FILE.search(path))), None) if path in trees else None
        if span is None:
            return False
        cuts.setdefault(path, []).append(syntax.blank(files[path], *span))
        noted.setdefault(path, base.unloadable(path, message))
    for path, blanks in cuts.items():
        edits.write(workspace, path, syntax.splice(files[path], blanks))
    return bool(cuts)


def _faulty(parent: Node, start: int, end: int, in_tests: bool) -> Iterator[tuple[int, int]]:
    """The least that can go, around a fault in test code."""
    for item in (item for item in rust_items.items(parent) if item.start <= start < item.node.end_byte):
        if item.body and item.body.start_byte < start:
            yield from _faulty(item.body, start, end, in_tests or item.for_tests)
        elif in_tests or item.for_tests:
            lists = [node for node in syntax.walk(item.node) if node.type == "use_list"]
            names = [name for each in lists for name in each.named_children if name.start_byte <= start < name.end_byte]
            if names and item.node.type == "use_declaration":
                comma = names[-1].next_sibling
                yield names[-1].start_byte, (comma if comma and comma.type == "," else names[-1]).end_byte
            yield item.start, item.node.end_byte
